// Who did what, and when.
import { html } from "../vendor/preact.js";
import { words } from "../lib/format.js";
import { link } from "../lib/route.js";
import { Time } from "../parts/display.js";
import { Listing } from "../parts/listing.js";

function Subject({ dag_id, run_id, task_id }) {
  const name = [dag_id, run_id, task_id].filter(Boolean).join(" / ");
  return (
    dag_id &&
    html`<a data-cell href=${link({ dag: dag_id, query: { run: run_id, task: run_id && task_id } })}>${name}</a>`
  );
}

function Extra({ extra }) {
  const given = Object.entries(JSON.parse(extra || "{}")).filter(([, value]) => value !== null);
  const text = given
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
  return html`<span class="text muted" title=${text}>${text}</span>`;
}

const COLUMNS = {
  When: (event) => html`<${Time} at=${event.when} />`,
  Who: (event) => html`<span class="text">${event.owner}</span>`,
  Action: (event) => html`<strong>${words(event.event)}</strong>`,
  On: Subject,
  Details: Extra,
};

export const Audit = ({ dagId }) => html`
  <${Listing}
    path="eventLogs"
    query=${{ dag_id: dagId, order_by: "-event_log_id" }}
    items="event_logs"
    id="event_log_id"
    kind="audit"
    columns=${COLUMNS}
    empty="Nothing has been done yet"
  >
    Actions from this UI, the command line and the REST API show here.
  <//>
`;

export const AuditPage = () => html`
  <div class="page stack">
    <h1>Audit trail</h1>
    <${Audit} />
  </div>
`;
