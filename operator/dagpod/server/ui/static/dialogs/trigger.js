// Start a run by hand.
import { html } from "../vendor/preact.js";
import { instant, parseJson, zoneName } from "../lib/format.js";
import { act, airflow, view } from "../lib/http.js";
import { ONCE, useLive } from "../lib/live.js";
import { go, link, route } from "../lib/route.js";
import { Field } from "../parts/controls.js";
import { Dialog } from "../parts/dialog.js";
import { Pending } from "../parts/display.js";
import { ParamField, readJson, readParams, withPlainRules } from "./params.js";

export function readConf(text) {
  const conf = readJson(text.trim() || "{}", "The conf");
  if (!text.trim().startsWith("{") && text.trim())
    throw new Error('The conf must be a JSON object, such as {"day": 1}');
  return conf;
}

export function Trigger({ dag }) {
  const { dag_id, version } = dag;
  const { data, error } = useLive(view("structure", { dag_id, version }), { every: ONCE, parse: parseJson });
  const title = `Trigger ${dag_id}`;
  if (!data) return error && html`<${Dialog} title=${title}><${Pending} error=${error} /><//>`;
  const params = data.params.map(withPlainRules);
  async function trigger(fields) {
    const conf = { ...readParams(params, fields), ...readConf(fields.conf) };
    const body = { conf, dag_run_id: fields.run.trim() || null, logical_date: instant(fields.date) };
    const run = await act("POST", airflow(["dags", dag_id, "dagRuns"]), body);
    const { view: current } = route.get();
    go(
      link({
        dag: dag_id,
        view: ["graph", "gantt"].includes(current) ? current : "grid",
        query: { run: run.dag_run_id },
      }),
    );
    return `Triggered ${dag_id}`;
  }
  return html`
    <${Dialog} title=${title} submit="Trigger" onSubmit=${trigger}>
      ${params.map((param) => html`<${ParamField} param=${param} />`)}
      <details open=${!params.length}>
        <summary>Run options</summary>
        <div class="stack">
          <div class="pair">
            <${Field} label="Run id" name="run" hint="Made from the date if empty." />
            <${Field}
              label="Logical date"
              name="date"
              type="datetime-local"
              step="1"
              hint="In ${zoneName()}. Now if empty."
            />
          </div>
          <${Field}
            as="textarea"
            label="Conf"
            name="conf"
            placeholder="{}"
            hint="A JSON object${params.length ? ", laid over the values above" : ""}."
          />
        </div>
      </details>
    <//>
  `;
}
