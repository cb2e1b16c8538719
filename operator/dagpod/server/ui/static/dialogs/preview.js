// What an action would touch, from the server's own dry run of it.
import { html, useEffect, useState } from "../vendor/preact.js";
import { plural } from "../lib/format.js";
import { ask } from "../lib/http.js";
import { Problem, Table } from "../parts/display.js";
import { Badge } from "../parts/icon.js";

const MOST_SHOWN = 200;

/** `{data}` or `{error}` for exactly this request, and neither while it is under way or has no body. */
export function useDryRun(method, url, body) {
  const key = JSON.stringify([url, body]);
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    if (!body) return;
    const controller = new AbortController();
    const settle = (outcome) => controller.signal.aborted || setAnswer({ key, ...outcome });
    ask(method, url, body, controller.signal).then(
      (data) => settle({ data }),
      (error) => settle({ error }),
    );
    return () => controller.abort();
  }, [key]);
  return answer.key === key ? answer : {};
}

export function Preview({ rows, error, noun, verb, columns }) {
  const more = rows?.length > MOST_SHOWN ? `. The first ${MOST_SHOWN}:` : "";
  const count = rows?.length ? `${plural(rows.length, noun)} will be ${verb}${more}` : `No ${noun} will be ${verb}`;
  return html`
    <div class="preview stack tight">
      ${error ? html`<${Problem} error=${error} />` : html`<h3 role="status">${rows ? count : "Looking…"}</h3>`}
      ${rows?.length > 0 && html`<${Table} columns=${columns} rows=${rows.slice(0, MOST_SHOWN)} />`}
    </div>
  `;
}

export const instanceName = ({ task_id, map_index }) => (map_index >= 0 ? `${task_id} [${map_index}]` : task_id);

export function InstancePreview({ answer, verb }) {
  const rows = answer.data?.task_instances;
  const columns = {
    Task: (row) => html`<span class="text">${instanceName(row)}</span>`,
    ...(new Set(rows?.map((row) => row.dag_run_id)).size > 1 && {
      Run: (row) => html`<span class="text">${row.dag_run_id}</span>`,
    }),
    "State now": (row) => html`<${Badge} state=${row.state} />`,
  };
  return html`<${Preview} rows=${rows} error=${answer.error} noun="task instance" verb=${verb} columns=${columns} />`;
}
