// What the Grid, the Graph and the Gantt chart have in common.
import { ChevronDown, ChevronRight } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { stamp } from "../lib/format.js";
import { airflow } from "../lib/http.js";
import { SECOND, useLive } from "../lib/live.js";
import { go, here, route, select } from "../lib/route.js";
import { stateName } from "../lib/states.js";
import { Button, Select } from "../parts/controls.js";
import { Empty } from "../parts/display.js";
import { Badge, Icon } from "../parts/icon.js";

export const NoRuns = () => html`<${Empty} title="No runs yet">Trigger one, or wait for the schedule.<//>`;

export const FoldAll = ({ tree }) =>
  tree.groups.length > 0 && html`<${Button} onClick=${tree.toggleAll}>${tree.allOpen ? "Fold" : "Unfold"} groups<//>`;

/** The first cell of a row: a link to a task, or with `onToggle` a button that folds what lies below. */
export function RowName({ row, href, open, onToggle, tabindex, children }) {
  const label = html`
    <span class="clip">${row.label}</span>
    ${row.mapped && html`<small title="Mapped">[ ]</small>`}
  `;
  return html`
    <div class="name" style=${{ "--depth": row.depth }} title=${row.tooltip ?? row.id}>
      ${
        onToggle
          ? html`
              <button data-cell tabindex=${tabindex} aria-expanded=${String(open)} onClick=${onToggle}>
                <${Icon} of=${open ? ChevronDown : ChevronRight} />
                ${label}
              </button>
            `
          : html`<a data-cell tabindex=${tabindex} href=${href}>${label}</a>`
      }
      ${children}
    </div>
  `;
}

export function RunPicker({ dag, run }) {
  const { data } = useLive(airflow(["dags", dag.dag_id, "dagRuns"], { order_by: "-logical_date", limit: 50 }), {
    every: 5 * SECOND,
  });
  const others = (data?.dag_runs ?? []).map((other) => ({ ...other, run_id: other.dag_run_id }));
  const runs = others.some((other) => other.run_id === run.run_id) ? others : [...others, run];
  const options = runs.map(({ run_id, logical_date, state }) => [
    run_id,
    stamp(logical_date) + (run_id === run.run_id ? "" : ` · ${stateName(state)}`),
  ]);
  const { query } = route.get();
  const choose = (runId) => go(here({ run: runId, index: null, try: null, panel: query.run ? query.panel : "closed" }));
  return html`
    <${Select} label="Run" value=${run.run_id} options=${options} onChange=${choose} />
    <a href=${select(run.run_id)} title="Open this run"><${Badge} state=${run.state} /></a>
  `;
}
