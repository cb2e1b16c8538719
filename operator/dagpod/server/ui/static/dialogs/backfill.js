// Run the schedule's intervals over a range of dates.
import { html, useState } from "../vendor/preact.js";
import { instant, zoneName } from "../lib/format.js";
import { act, airflow } from "../lib/http.js";
import { go, link } from "../lib/route.js";
import { Field } from "../parts/controls.js";
import { Dialog, fieldsOf } from "../parts/dialog.js";
import { Time } from "../parts/display.js";
import { Preview, useDryRun } from "./preview.js";
import { readConf } from "./trigger.js";

export const REPROCESS = { none: "Leave them", failed: "Rerun the failed", completed: "Rerun all" };
const COLUMNS = {
  "Logical date": (run) => html`<${Time} at=${run.logical_date} />`,
};

/** The days are whole: from the first one's start to the last one's end. */
const rangeOf = (dag, { from, to, reprocess }) => ({
  dag_id: dag.dag_id,
  from_date: instant(`${from}T00:00:00`),
  to_date: instant(`${to}T23:59:59.999`),
  reprocess_behavior: reprocess,
});

export function Backfill({ dag }) {
  const [range, setRange] = useState(null);
  const { data, error } = useDryRun("POST", airflow(["backfills", "dry_run"]), range);
  function update({ currentTarget: form }) {
    const dated = form.elements.from.validity.valid && form.elements.to.validity.valid;
    setRange(dated ? rangeOf(dag, fieldsOf(form)) : null);
  }
  async function start(fields) {
    const options = {
      max_active_runs: Number(fields.parallel),
      run_backwards: fields.order === "newest",
      dag_run_conf: readConf(fields.conf),
    };
    await act("POST", airflow("backfills"), { ...range, ...options });
    go(link({ dag: dag.dag_id, view: "backfills" }));
    return `Started a backfill of ${dag.dag_id}`;
  }
  const day = { type: "date", required: true, min: "1970-01-01", max: "9999-12-30" };
  return html`
    <${Dialog}
      title="Backfill ${dag.dag_id}"
      submit="Start"
      disabled=${!data?.backfills.length}
      onInput=${update}
      onSubmit=${start}
    >
      <div class="pair">
        <${Field} label="First day" name="from" hint="Logical dates, in ${zoneName()}." ...${day} />
        <${Field} label="Last day" name="to" hint="Included." ...${day} />
      </div>
      <div class="pair">
        <${Field} as="select" label="Existing runs" name="reprocess">
          ${Object.entries(REPROCESS).map(([value, text]) => html`<option value=${value}>${text}</option>`)}
        <//>
        <${Field} as="select" label="Order" name="order">
          <option value="oldest">Oldest first</option>
          <option value="newest">Newest first</option>
        <//>
        <${Field} label="Runs at once" name="parallel" type="number" min="1" defaultValue="10" required />
      </div>
      <details>
        <summary>Run options</summary>
        <${Field} as="textarea" label="Conf" name="conf" placeholder="{}" hint="A JSON object, for every run." />
      </details>
      ${
        range &&
        html`<${Preview} rows=${data?.backfills} error=${error} noun="run" verb="started" columns=${COLUMNS} />`
      }
    <//>
  `;
}
