// Tasks down, runs across.
import { ChevronLeft, ChevronRight } from "../vendor/icons.js";
import { html, useLayoutEffect, useMemo } from "../vendor/preact.js";
import { duration, seconds, shortStamp } from "../lib/format.js";
import { view } from "../lib/http.js";
import { moveFocus } from "../lib/keys.js";
import { useLive } from "../lib/live.js";
import { go, here, route, select } from "../lib/route.js";
import { chief, countsOf, describe, stateName } from "../lib/states.js";
import { useTree } from "../lib/tree.js";
import { useWindow } from "../lib/viewport.js";
import { Button, pageOffset, Select } from "../parts/controls.js";
import { Empty, Pending } from "../parts/display.js";
import { Legend, Mark } from "../parts/icon.js";
import { FoldAll, NoRuns, RowName } from "./shared.js";

const STATES = { "": "All runs", failed: "Failed", running: "Running", queued: "Queued", success: "Success" };
const LIMITS = { 10: "10 runs", 25: "25 runs", 50: "50 runs", 100: "100 runs" };
const LABEL_EVERY = 5;
const BAR = 58; // Pixels for the longest run.

/** With the tasks that only older runs have. */
function withOldTasks(structure, runs) {
  const ids = new Set(runs.flatMap((run) => Object.values(run.tasks).flatMap(Object.keys)));
  const old = ids.difference(new Set(structure.tasks.map((task) => task.id)));
  return old.size ? { ...structure, tasks: [...structure.tasks, ...[...old].map((id) => ({ id }))] } : structure;
}

function Heads({ runs, query }) {
  const longest = Math.max(0.001, ...runs.map((run) => seconds(run)));
  return html`
    <div class="head" data-row>
      <div class="name">
        <span>${runs.length ? duration(longest) : ""}</span>
        <span>Run</span>
      </div>
      ${runs.map((run, at) => {
        const current = run.run_id === query.run;
        const took = run.end_date && run.start_date ? `, ${duration(seconds(run))}` : "";
        const label = `${run.run_id}: ${stateName(run.state)}${took}`;
        return html`
          <a
            key=${run.run_id}
            class="cell ${current ? "current" : ""}"
            data-cell
            data-state=${run.state}
            href=${select(run.run_id)}
            title=${label}
            aria-label=${label}
            aria-current=${current && !query.task ? "true" : null}
            tabindex=${at === runs.length - 1 ? 0 : -1}
          >
            ${at % LABEL_EVERY === 0 && html`<time>${shortStamp(run.logical_date)}</time>`}
            <i style=${{ height: `${(BAR * seconds(run)) / longest}px` }}></i>
            <${Mark} state=${run.state} />
          </a>
        `;
      })}
    </div>
  `;
}

function Cell({ row, run, query, tree }) {
  const counts = countsOf(run, row.taskIds);
  const state = chief(counts);
  const kind = `cell ${run.run_id === query.run ? "current" : ""}`;
  if (!state || tree.open.has(row.key)) return html`<span class=${kind} data-cell tabindex="-1"></span>`;
  // A folded group leads to the task in it that most needs a look.
  const task = row.taskIds.find((id) => Object.hasOwn(run.tasks[state], id));
  const label = `${row.id} in ${run.run_id}: ${describe(counts)}`;
  const current = run.run_id === query.run && task === query.task ? "true" : null;
  return html`
    <a
      class=${kind}
      data-cell
      tabindex="-1"
      href=${select(run.run_id, task)}
      title=${label}
      aria-label=${label}
      aria-current=${current}
    >
      <${Mark} state=${state} />
    </a>
  `;
}

function Sheet({ tree, runs, query, children }) {
  const { rows, scroller, padding } = useWindow(
    tree.rows,
    tree.rows.findIndex((row) => row.task && row.id === query.task),
  );
  // The newest runs are on the right, and stay in sight when the panel takes their place.
  useLayoutEffect(() => {
    const chosen =
      scroller.ref.current.querySelector(".head .current") ??
      scroller.ref.current.querySelector(".head .cell:last-child");
    chosen?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [query.run, query.panel]);
  const runId = query.run ?? runs.at(-1)?.run_id;
  return html`
    <div class="scroller" ...${scroller}>
      <div class="sheet grid" role="group" aria-label="Tasks by run. Arrow keys move." onKeyDown=${moveFocus}>
        ${runs.length > 0 && html`<${Heads} runs=${runs} query=${query} />`}
        <div class="body" style=${padding}>
          ${rows.map(
            (row) => html`
              <div key=${row.key} data-row class=${row.task && row.id === query.task ? "current" : null}>
                <${RowName}
                  row=${row}
                  tabindex=${runs.length ? -1 : 0}
                  href=${runId && select(runId, row.id)}
                  open=${tree.open.has(row.key)}
                  onToggle=${row.children && (() => tree.toggle(row.key))}
                />
                ${runs.map((run) => Cell({ row, run, query, tree }))}
              </div>
            `,
          )}
        </div>
      </div>
      ${children}
    </div>
  `;
}

export function Grid({ dag, structure }) {
  const { query } = route.get();
  const state = Object.hasOwn(STATES, query.state) ? query.state : "";
  const limit = Object.hasOwn(LIMITS, query.runs) ? Number(query.runs) : structure.tasks.length > 1000 ? 10 : 25;
  const offset = pageOffset();
  const { data, error } = useLive(view("grid", { dag_id: dag.dag_id, state, offset, limit }), { keep: true });
  const tree = useTree(
    useMemo(() => withOldTasks(structure, data?.runs ?? []), [structure, data]),
    query.task,
  );
  if (!data) return html`<${Pending} error=${error} />`;
  const { runs } = data;
  const move = (by) => () => go(here({ offset: Math.max(0, offset + by) || null }));
  return html`
    <div class="toolbar row">
      <${Select}
        label="State of the runs"
        value=${state}
        options=${STATES}
        onChange=${(value) => go(here({ state: value, offset: null }))}
      />
      <${Select}
        label="Number of runs"
        value=${limit}
        options=${LIMITS}
        onChange=${(value) => go(here({ runs: value }))}
      />
      <${Button} icon=${ChevronLeft} label="Older runs" disabled=${!data.has_older} onClick=${move(limit)} />
      <${Button} icon=${ChevronRight} label="Newer runs" disabled=${!offset} onClick=${move(-limit)} />
      <div class="end"><${FoldAll} tree=${tree} /></div>
    </div>
    <${Sheet} tree=${tree} runs=${runs} query=${query}>
      ${!runs.length && (dag.latest_run_id ? html`<${Empty} title="No run matches" />` : html`<${NoRuns} />`)}
    <//>
    ${
      runs.length > 0 &&
      html`
        <div class="statusbar">
          <${Legend} states=${runs.flatMap((run) => [run.state, ...Object.keys(run.tasks)])} />
        </div>
      `
    }
  `;
}
