// A DAG's backfills, and how far each has come.
import { Ban } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { REPROCESS } from "../dialogs/backfill.js";
import { act, airflow } from "../lib/http.js";
import { SECOND, useLive } from "../lib/live.js";
import { needs } from "../lib/rights.js";
import { Button } from "../parts/controls.js";
import { Confirm, opens } from "../parts/dialog.js";
import { Time } from "../parts/display.js";
import { Tally } from "../parts/icon.js";
import { Listing } from "../parts/listing.js";

function Progress({ backfill }) {
  const { data } = useLive(airflow(["backfills", backfill.id]), { every: (backfill.completed_at ? 30 : 3) * SECOND });
  if (!data) return null;
  const { succeeded: success, failed, running, pending: none } = data;
  const cancel = opens(Confirm, {
    title: `Cancel ${backfill.name}?`,
    text: "It starts no further runs.",
    submit: "Cancel the backfill",
    onSubmit: () => act("PUT", airflow(["backfills", backfill.id, "cancel"])).then(() => `Cancelled ${backfill.name}`),
  });
  return html`
    <div class="progress">
      <${Tally} counts=${{ success, failed, running, none }} />
      ${
        data.cancelled
          ? html`<span class="muted">Cancelled</span>`
          : running + none > 0 && html`<${Button} icon=${Ban} onClick=${cancel} ...${needs("backfill")}>Cancel<//>`
      }
    </div>
  `;
}

const COLUMNS = {
  Name: (backfill) => html`<strong>${backfill.name}</strong>`,
  From: (backfill) => html`<${Time} at=${backfill.from_date} />`,
  To: (backfill) => html`<${Time} at=${backfill.to_date} />`,
  "Existing runs": (backfill) => REPROCESS[backfill.reprocess_behavior],
  Runs: (backfill) => html`<${Progress} backfill=${backfill} />`,
};

export const Backfills = ({ dag }) => html`
  <div class="padded stack">
    <${Listing}
      path="backfills"
      query=${{ dag_id: dag.dag_id, order_by: "-id" }}
      items="backfills"
      id="id"
      columns=${COLUMNS}
      empty="No backfills"
    >
      A backfill runs the schedule's intervals over a range of dates.
    <//>
  </div>
`;
