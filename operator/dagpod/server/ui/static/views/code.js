// The DAG's file, as the latest version has it.
import { html, useMemo } from "../vendor/preact.js";
import { airflow } from "../lib/http.js";
import { ONCE, useLive } from "../lib/live.js";
import { Empty, Pending } from "../parts/display.js";
import { CopyButton, highlight } from "../parts/source.js";

function Source({ dag }) {
  const { data, error } = useLive(airflow(["dagSources", dag.dag_id]), { every: ONCE });
  const text = data?.content?.replace(/\r\n/g, "\n").trimEnd() ?? "";
  const lines = useMemo(() => highlight(text, "python").map((line) => html`<div>${line}</div>`), [text]);
  if (!data) return html`<${Pending} error=${error} />`;
  return html`
    <div class="toolbar row">
      <strong>${dag.file}</strong>
      <small>version ${dag.version.slice(0, 8)}</small>
      <div class="end"><${CopyButton} text=${data.content} label="Copy the code" /></div>
    </div>
    <div class="scroller listing" tabindex="0" role="region" aria-label="Code">${lines}</div>
  `;
}

export const Code = ({ dag }) =>
  dag.file
    ? html`<${Source} key=${dag.version} dag=${dag} />`
    : html`
        <${Empty} title="This Workflow was written as YAML">
          <code>kubectl get workflow ${dag.name} -o yaml</code> shows it.
        <//>
      `;
