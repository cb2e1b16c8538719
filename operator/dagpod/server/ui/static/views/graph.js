// The DAG as boxes and arrows, in the states of one run. It scrolls, can be dragged, and zooms.
import { ChevronDown, ChevronRight, Minus, Plus, Scan } from "../vendor/icons.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { plural } from "../lib/format.js";
import { route, select } from "../lib/route.js";
import { chief, countsOf, describe, stateName, total } from "../lib/states.js";
import { useTree } from "../lib/tree.js";
import { useSize } from "../lib/viewport.js";
import { Button } from "../parts/controls.js";
import { Duration, Empty } from "../parts/display.js";
import { Icon, Mark } from "../parts/icon.js";
import { arrange, isLarge } from "./layout.js";
import { FoldAll, RunPicker } from "./shared.js";

const MARGIN = 60;
const READABLE = 0.7; // A graph opens no smaller than this, and scrolls instead.

const px = (sizes) => Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));
const place = ({ left, top, width, height }) => px({ left, top, width, height });

function caption(box, counts, span) {
  const state = chief(counts);
  if (!state) return box.task ? (box.task.operator ?? box.task.kind) : plural(box.taskIds.length, "task");
  if (total(counts) > 1)
    return counts[state] < total(counts)
      ? `${counts[state]} of ${total(counts)} ${stateName(state).toLowerCase()}`
      : describe(counts);
  const timed = ["success", "failed", "running"].includes(state) && span?.start_date;
  return [stateName(state), timed && html` · <${Duration} of=${span} />`];
}

function Box({ box, run, span, tree, current }) {
  const toggle = () => tree.toggle(box.key);
  if (tree.open.has(box.key)) {
    return html`
      <div class="group" style=${place(box)}>
        <button aria-expanded="true" onClick=${toggle}>
          <${Icon} of=${ChevronDown} />
          <span class="clip">${box.label}</span>
        </button>
      </div>
    `;
  }
  const counts = run ? countsOf(run, box.taskIds) : {};
  const state = chief(counts);
  const { operator, kind, trigger_rule: rule, role } = box.task ?? {};
  const props = {
    class: `box ${box.children || box.mapped ? "many" : ""}`,
    style: place(box),
    "data-state": state ?? "none",
    title: [box.id, box.tooltip, operator ?? kind, role, rule !== "all_success" && rule, describe(counts)]
      .filter(Boolean)
      .join("\n"),
  };
  const inside = html`
    ${state && html`<${Mark} state=${state} />`}
    <div>
      <strong class="clip">${box.label}${box.mapped ? " [ ]" : ""}</strong>
      <small class="clip">${caption(box, counts, span)}</small>
    </div>
  `;
  return box.children
    ? html`
        <button ...${props} aria-expanded="false" onClick=${toggle}>
          ${inside}
          <${Icon} of=${ChevronRight} />
        </button>
      `
    : html`
        <a
          ...${props}
          href=${run && select(run.run_id, box.id)}
          draggable=${false}
          aria-current=${current ? "true" : null}
        >
          ${inside}
        </a>
      `;
}

const Edges = ({ edges, near }) => html`
  <svg width="1" height="1" aria-hidden="true">
    <marker
      id="arrow"
      viewBox="0 0 8 8"
      refX="7"
      refY="4"
      markerWidth="8"
      markerHeight="8"
      markerUnits="userSpaceOnUse"
    >
      <path d="M0 0 8 4 0 8z" />
    </marker>
    ${edges.map(
      ({ from, to, path }) => html`
        <path class="edge ${from === near || to === near ? "near" : ""}" d=${path} marker-end="url(#arrow)" />
      `,
    )}
    ${edges.map(({ label, x, y }) => label && html`<text x=${x} y=${y}>${label}</text>`)}
  </svg>
`;

function drag(event) {
  if (event.buttons === 1 && event.pointerType === "mouse")
    event.currentTarget.scrollBy(-event.movementX, -event.movementY);
}

export function Graph({ dag, structure, run }) {
  const { task } = route.get().query;
  const tree = useTree(structure, task);
  const centre = useMemo(() => isLarge(tree), [tree.rows]) ? task : null;
  const plan = useMemo(() => arrange(tree, centre), [tree.rows, centre]);
  const spans = useMemo(() => new Map(run?.spans.map((span) => [span.task_id, span])), [run]);
  const canvas = useRef(null);
  const room = useSize(canvas);
  const [chosenScale, setScale] = useState(null);
  const fit = Math.max(0.05, Math.min(1, (room.width - MARGIN) / plan.width, (room.height - MARGIN) / plan.height));
  const scale = chosenScale ?? Math.max(READABLE, fit);
  const zoom = (factor) => setScale(Math.min(2, Math.max(0.05, scale * factor)));
  const pinch = (event) => event.ctrlKey && (event.preventDefault(), zoom(event.deltaY < 0 ? 1.08 : 1 / 1.08));
  useLayoutEffect(() => {
    const box = canvas.current.querySelector(".box[aria-current]") ?? canvas.current.querySelector(".box");
    if (chosenScale === null) box?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [task, room.width, task && plan]);

  return html`
    <div class="toolbar row">
      ${run && html`<${RunPicker} dag=${dag} run=${run} />`}
      <div class="row end">
        <${FoldAll} tree=${tree} />
        <${Button} icon=${Minus} label="Zoom out" shortcut="-" onClick=${() => zoom(0.8)} />
        <${Button} icon=${Plus} label="Zoom in" shortcut="+" onClick=${() => zoom(1.25)} />
        <${Button} icon=${Scan} label="Fit" shortcut="0" onClick=${() => setScale(fit)} />
      </div>
    </div>
    <div class="scroller canvas" ref=${canvas} onPointerMove=${drag} onWheel=${pinch}>
      ${
        !plan.boxes.length
          ? html`<${Empty} title="This DAG has no tasks" />`
          : html`
              <div style=${px({ width: plan.width * scale, height: plan.height * scale })}>
                <div class="graph" style=${{ scale: String(scale) }}>
                  <${Edges} edges=${plan.edges} near="task ${task}" />
                  ${plan.boxes.map(
                    (box) => html`
                      <${Box}
                        key=${box.key}
                        box=${box}
                        run=${run}
                        span=${spans.get(box.id)}
                        tree=${tree}
                        current=${box.id === task}
                      />
                    `,
                  )}
                </div>
              </div>
            `
      }
    </div>
    ${
      plan.hidden > 0 &&
      html`
        <p class="statusbar muted">
          ${plural(plan.hidden, "more task")} are too far off to draw. Choose a task, here or in the Grid, to see those
          around it.
        </p>
      `
    }
  `;
}
