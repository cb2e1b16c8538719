// All of a DAG's runs, as a list that can be searched.
import { html } from "../vendor/preact.js";
import { words } from "../lib/format.js";
import { route, select } from "../lib/route.js";
import { SearchBox } from "../parts/controls.js";
import { Duration, Time } from "../parts/display.js";
import { Badge } from "../parts/icon.js";
import { Listing } from "../parts/listing.js";

const COLUMNS = {
  State: (run) => html`<${Badge} state=${run.state} />`,
  Run: (run) => html`<a data-cell href=${select(run.dag_run_id)}>${run.dag_run_id}</a>`,
  Type: (run) => words(run.run_type),
  "Logical date": (run) => html`<${Time} at=${run.logical_date} />`,
  Started: (run) => html`<${Time} at=${run.start_date} />`,
  Duration: (run) => html`<${Duration} of=${run} />`,
};

export function Runs({ dag }) {
  const { q, run: chosen } = route.get().query;
  return html`
    <div class="padded stack">
      <div class="row"><${SearchBox} label="Search run ids" /></div>
      <${Listing}
        path=${["dags", dag.dag_id, "dagRuns"]}
        query=${{ order_by: "-logical_date", run_id_pattern: q }}
        items="dag_runs"
        id="dag_run_id"
        kind="runs"
        empty="No runs yet"
        columns=${COLUMNS}
        current=${(run) => run.dag_run_id === chosen}
      />
    </div>
  `;
}
