// The panel beside a DAG's view, for the run or the task that the link names.
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { route } from "../lib/route.js";
import { Pending } from "../parts/display.js";
import { Head } from "./head.js";
import { RunPanel } from "./run.js";
import { MappedPanel, TaskPanel } from "./task.js";

function Content({ dag, run, structure, error }) {
  const { task: task_id, index } = route.get().query;
  if (!run || !structure)
    return html`
      <${Head} />
      <${Pending} error=${error} />
    `;
  const subject = { dag_id: dag.dag_id, run_id: run.run_id };
  const props = { run, structure, outdated: run.version !== dag.version };
  if (!task_id) return html`<${RunPanel} key=${run.run_id} subject=${subject} ...${props} />`;
  const task = structure.tasks.find(({ id }) => id === task_id) ?? { id: task_id, after: [] };
  const Kind = task.mapped && index == null ? MappedPanel : TaskPanel;
  const instance = { ...subject, task_id, map_index: index == null ? undefined : Number(index) };
  return html`<${Kind} key=${JSON.stringify(instance)} subject=${instance} task=${task} ...${props} />`;
}

export function Panel(props) {
  const { run, task, index, panel } = route.get().query;
  const ref = useRef(null);
  // A link that has just been followed inside the panel is gone, and the focus must not fall back to the page's start.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) ref.current.focus();
  }, [run, task, index]);
  return html`
    <aside class="panel ${panel === "wide" ? "wide" : ""}" aria-label="Details" tabindex="-1" ref=${ref}>
      <${Content} ...${props} />
    </aside>
  `;
}
