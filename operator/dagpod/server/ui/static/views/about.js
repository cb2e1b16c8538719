// A DAG's documentation and its settings.
import { html } from "../vendor/preact.js";
import { Facts } from "../parts/display.js";
import { Markdown } from "../parts/markdown.js";

export function About({ dag, structure }) {
  const facts = {
    "DAG id": dag.dag_id,
    Workflow: dag.name,
    File: dag.file,
    Owners: dag.owners.join(", "),
    Schedule: dag.schedule,
    "Time zone": structure.time_zone,
    Catchup: structure.catchup ? "Yes" : "No",
    Tasks: structure.tasks.length,
    "Runs at once": structure.max_active_runs,
    "Tasks at once": structure.max_active_tasks,
    Version: dag.version.slice(0, 8),
  };
  return html`
    <div class="padded stack">
      ${structure.doc && html`<div class="card padded"><${Markdown} text=${structure.doc} /></div>`}
      <div class="card padded"><${Facts} of=${facts} /></div>
    </div>
  `;
}
