// Where one run's time went: waiting, starting Pods, and work.
import { html, useMemo, useState } from "../vendor/preact.js";
import { duration, stamp } from "../lib/format.js";
import { view } from "../lib/http.js";
import { moveFocus } from "../lib/keys.js";
import { useLive, useNow } from "../lib/live.js";
import { go, here, route, select } from "../lib/route.js";
import { chief, countsOf, describe, ICONS, stateName } from "../lib/states.js";
import { useTree } from "../lib/tree.js";
import { useWindow } from "../lib/viewport.js";
import { Check } from "../parts/controls.js";
import { Pending } from "../parts/display.js";
import { Icon, Mark } from "../parts/icon.js";
import { FoldAll, NoRuns, RowName, RunPicker } from "./shared.js";

const PHASES = { waiting: "Waiting", starting: "Pod start", working: "Work" };
const STEPS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400,
];
const TICKS = 7;

const percent = (share) => `${100 * share}%`;
const tickLabel = (seconds) =>
  seconds ? duration(seconds).replace(/\.0 | 0+ \w$/g, (zeros) => (zeros === ".0 " ? " " : "")) : "0";

/** Spans of one kind that overlap, or lie less than `gap` apart, become one. */
function merge(spans, gap) {
  const merged = [];
  for (const kind of Map.groupBy(spans, (span) => `${span.phase} ${span.state}`).values()) {
    let last;
    for (const span of kind.toSorted((a, b) => a.start - b.start)) {
      if (last && span.start <= last.end + gap)
        Object.assign(last, { end: Math.max(last.end, span.end), number: null });
      else merged.push((last = { ...span }));
    }
  }
  const layer = (span) => Object.keys(PHASES).indexOf(span.phase) + (span.state === "failed");
  return merged.sort((a, b) => layer(a) - layer(b));
}

function Track({ spans, axis }) {
  const bars = merge(spans, axis.length / 2000);
  const start = Math.min(...bars.map((bar) => bar.start));
  const end = Math.max(...bars.map((bar) => bar.end));
  const at = (time) => percent((time - axis.start) / axis.length);
  return html`
    <div class="track">
      ${bars.map(({ phase, start, end, state, number }) => {
        const share = (end - start) / axis.length;
        const outcome = state ? `, ${stateName(state).toLowerCase()}` : "";
        const label = `${PHASES[phase]}${number ? `, try ${number}` : ""}: ${duration(end - start)}${outcome}`;
        return html`
          <i
            class=${phase}
            role="img"
            aria-label=${label}
            title=${label}
            data-state=${state}
            style=${{ left: at(start), width: percent(share) }}
          >
            ${state && state !== "success" && html`<${Icon} of=${ICONS[state]} />`}
          </i>
        `;
      })}
      ${bars.length > 0 && html`<small style=${{ left: at(end) }}>${duration(end - start)}</small>`}
    </div>
  `;
}

/** The server's rows by task id, with what still goes on ending now. */
function byTask(rows, since, now) {
  const instances = rows.map(([task, index, label, state, spans]) => ({
    task,
    index,
    label,
    state: state ?? "none",
    spans: spans
      .map(([phase, start, end, number, state]) => ({ phase, start, end: end ?? Math.max(now, start), number, state }))
      .filter((span) => span.start >= since),
  }));
  return Map.groupBy(
    instances.sort((a, b) => a.index - b.index),
    (instance) => instance.task,
  );
}

function axisOf(spans) {
  const start = spans.reduce((least, span) => Math.min(least, span.start), Infinity);
  const length = spans.reduce((most, span) => Math.max(most, span.end - start), 0.05);
  const step = STEPS.find((step) => length / step <= TICKS) ?? Math.ceil(length / TICKS / 86400) * 86400;
  return { start, length, step, ticks: Array.from({ length: Math.floor(length / step) + 1 }, (_, at) => at * step) };
}

function Chart({ dag, structure, run, data }) {
  const { query } = route.get();
  const tree = useTree(structure, query.task);
  const [unfolded, setUnfolded] = useState(new Set());
  const now = Math.floor(useNow(!run.end_date) / 1000);
  const began = Date.parse(run.start_date) / 1000;
  const tasks = useMemo(
    () => byTask(data, query.since ? began : 0, now),
    [data, query.since, began, !run.end_date && now],
  );
  const wasCleared = data.some(([, , , , spans]) => spans[0]?.[1] < began);
  const spansOf = (ids) => ids.flatMap((id) => tasks.get(id) ?? []).flatMap((instance) => instance.spans);
  const axis = useMemo(() => axisOf(spansOf([...tasks.keys()])), [tasks]);
  const below = (row) =>
    (tasks.get(row.id) ?? []).map((one) => ({
      key: `${row.key} ${one.index}`,
      id: row.id,
      label: one.label ?? `[${one.index}]`,
      depth: row.depth + 1,
      one,
    }));
  const all = tree.rows.flatMap((row) => [row, ...(unfolded.has(row.key) ? below(row) : [])]);
  const { rows, scroller, padding } = useWindow(
    all,
    all.findIndex((row) => row.task && row.id === query.task),
  );

  function Row(row) {
    const counts = row.one ? { [row.one.state]: 1 } : countsOf(run, row.taskIds);
    const open = tree.open.has(row.key) || unfolded.has(row.key);
    const toggle = row.children
      ? () => tree.toggle(row.key)
      : row.mapped && (() => setUnfolded(unfolded.symmetricDifference(new Set([row.key]))));
    const current = !row.children && row.id === query.task && String(row.one?.index) === String(query.index);
    return html`
      <div key=${row.key} data-row class=${current ? "current" : null}>
        <${RowName} row=${row} href=${select(run.run_id, row.id, row.one?.index)} open=${open} onToggle=${toggle}>
          ${
            chief(counts) &&
            html`
              <span role="img" aria-label=${describe(counts)} title=${describe(counts)}>
                <${Mark} state=${chief(counts)} />
              </span>
            `
          }
        <//>
        <${Track} spans=${open ? [] : (row.one?.spans ?? spansOf(row.taskIds))} axis=${axis} />
      </div>
    `;
  }

  return html`
    <div class="toolbar row">
      <${RunPicker} dag=${dag} run=${run} />
      <div class="row end">
        ${
          wasCleared &&
          html`
            <${Check}
              label="Only since the last clear"
              checked=${Boolean(query.since)}
              onChange=${(on) => go(here({ since: on ? "clear" : null }))}
            />
          `
        }
        <${FoldAll} tree=${tree} />
      </div>
    </div>
    <div class="scroller" ...${scroller}>
      <div class="sheet gantt" style=${{ "--step": percent(axis.step / axis.length) }} onKeyDown=${moveFocus}>
        <div class="head">
          <div class="name"><small>${isFinite(axis.start) && `From ${stamp(axis.start * 1000)}`}</small></div>
          <div class="track">
            ${axis.ticks.map(
              (tick) => html`<span style=${{ left: percent(tick / axis.length) }}>${tickLabel(tick)}</span>`,
            )}
          </div>
        </div>
        <div class="body" style=${padding}>${rows.map(Row)}</div>
      </div>
    </div>
    <ul class="statusbar legend" aria-label="Legend">
      ${Object.entries(PHASES).map(
        ([phase, name]) => html`
          <li>
            <i class=${phase}></i>
            ${name}
          </li>
        `,
      )}
    </ul>
  `;
}

export function Gantt(props) {
  const { dag, run } = props;
  const { data, error } = useLive(run && view("gantt", { dag_id: dag.dag_id, run_id: run.run_id }), { keep: true });
  if (!run) return html`<${NoRuns} />`;
  return data ? html`<${Chart} ...${props} data=${data} />` : html`<${Pending} error=${error} />`;
}
