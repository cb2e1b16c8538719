// Clear, mark and cancel. A `subject` is `{dag_id, run_id}`, perhaps with a `task_id` and a `map_index`.
import { html, useState } from "../vendor/preact.js";
import { plural } from "../lib/format.js";
import { act, airflow, dagpod, instancePath, runPath } from "../lib/http.js";
import { go, here } from "../lib/route.js";
import { Check, Field } from "../parts/controls.js";
import { Confirm, Dialog } from "../parts/dialog.js";
import { instanceName, InstancePreview, useDryRun } from "./preview.js";

const REACH = {
  include_downstream: "Downstream",
  include_upstream: "Upstream",
  include_past: "Past runs",
  include_future: "Later runs",
};
const OUTCOMES = {
  success: "Its running tasks are stopped, and every task in it is marked a success.",
  failed: "Its unfinished tasks are stopped, and the run counts as failed.",
};

const nameOf = (subject) => (subject.task_id ? instanceName(subject) : subject.run_id);

/** The chosen flags, and their checkboxes. */
function useFlags(labels, initial) {
  const [flags, setFlags] = useState({
    ...Object.fromEntries(Object.keys(labels).map((name) => [name, false])),
    ...initial,
  });
  const boxes = Object.entries(labels).map(
    ([name, label]) => html`
      <${Check} label=${label} checked=${flags[name]} onChange=${(on) => setFlags({ ...flags, [name]: on })} />
    `,
  );
  return [flags, html`<div class="row">${boxes}</div>`];
}

export function Clear({ subject, failed, outdated }) {
  const { dag_id, run_id, task_id, map_index } = subject;
  const labels = {
    ...(task_id && REACH),
    only_failed: "Only failed",
    ...(outdated && { original: "On the run's own version, not the latest" }),
  };
  const [{ original, ...flags }, boxes] = useFlags(
    labels,
    task_id ? { include_downstream: true } : { only_failed: failed },
  );
  const url = airflow(["dags", dag_id, "clearTaskInstances"]);
  const task_ids = task_id ? [map_index >= 0 ? [task_id, map_index] : task_id] : undefined;
  const body = { dag_run_id: run_id, task_ids, run_on_latest_version: !original, ...flags };
  const answer = useDryRun("POST", url, { ...body, dry_run: true });
  async function clear() {
    const { task_instances } = await act("POST", url, { ...body, dry_run: false });
    go(here({ try: null }), { replace: true });
    return `Cleared ${plural(task_instances.length, "task instance")}`;
  }
  return html`
    <${Dialog}
      title="Clear ${nameOf(subject)}"
      submit="Clear"
      disabled=${!answer.data?.task_instances.length}
      onSubmit=${clear}
    >
      <p class="muted">What is cleared runs again. Its logs are kept.</p>
      ${boxes}
      <${InstancePreview} answer=${answer} verb="cleared" />
    <//>
  `;
}

function useOutcome(failed) {
  const [state, setState] = useState(failed ? "success" : "failed");
  const field = html`
    <${Field} as="select" label="New state" value=${state} onChange=${(event) => setState(event.target.value)}>
      <option value="success">Success</option>
      <option value="failed">Failed</option>
    <//>
  `;
  return [state, field];
}

export function MarkTask({ subject, failed }) {
  const [state, field] = useOutcome(failed);
  const [flags, boxes] = useFlags(REACH);
  const body = { new_state: state, ...flags };
  const answer = useDryRun("PATCH", airflow([...instancePath(subject), "dry_run"]), body);
  const mark = () =>
    act("PATCH", airflow(instancePath(subject)), body).then(() => `Marked ${nameOf(subject)} ${state}`);
  return html`
    <${Dialog}
      title="Mark ${nameOf(subject)}"
      submit="Mark ${state}"
      danger=${state === "failed"}
      disabled=${!answer.data?.task_instances.length}
      onSubmit=${mark}
    >
      ${field}${boxes}
      <${InstancePreview} answer=${answer} verb="marked" />
      <small>Tasks below it that have failed are cleared, so that the run goes on from there.</small>
    <//>
  `;
}

export function MarkRun({ subject, failed }) {
  const [state, field] = useOutcome(failed);
  const mark = () => act("PATCH", airflow(runPath(subject)), { state }).then(() => `Marked ${subject.run_id} ${state}`);
  return html`
    <${Dialog} title="Mark ${subject.run_id}" submit="Mark ${state}" danger=${state === "failed"} onSubmit=${mark}>
      ${field}
      <p class="muted">${OUTCOMES[state]}</p>
    <//>
  `;
}

export function Cancel({ subject }) {
  const cancel = () => act("POST", dagpod([...runPath(subject), "cancel"])).then(() => `Cancelled ${subject.run_id}`);
  const text = "Its running tasks are stopped and no others start. It can be cleared later to run again.";
  return html`<${Confirm} title="Cancel ${subject.run_id}?" text=${text} submit="Cancel the run" onSubmit=${cancel} />`;
}
