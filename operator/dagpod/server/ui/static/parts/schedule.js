// Whether a DAG's schedule runs, and the switch that says so.
import { Pause, Play } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { act, airflow, dagpod } from "../lib/http.js";
import { needs } from "../lib/rights.js";
import { Field } from "./controls.js";
import { Dialog, opens } from "./dialog.js";
import { Ago, Sentence } from "./display.js";
import { Icon } from "./icon.js";
import { attempt } from "./toast.js";

/** Stopped by dagpod and not by a person. */
export const isHeld = (dag) => !["Active", "Paused", "Suspended"].includes(dag.schedule_reason);

export function Release({ dag }) {
  async function release({ past }) {
    await act("POST", dagpod(["dags", dag.dag_id, "unpause"]), { skip_past: past === "skip" });
    return `Unpaused ${dag.dag_id}`;
  }
  return html`
    <${Dialog} title="Start the schedule of ${dag.dag_id}" submit="Unpause" onSubmit=${release}>
      <p><${Sentence} text=${dag.schedule_message} /></p>
      <${Field} as="select" name="past" label="Runs that are overdue">
        <option value="skip">Skip them</option>
        <option value="run">Run them</option>
      <//>
    <//>
  `;
}

export function PauseSwitch({ dag }) {
  const active = dag.schedule_reason === "Active";
  const toggle = () =>
    attempt(
      act("PATCH", airflow(["dags", dag.dag_id]), { is_paused: active }),
      `${active ? "Paused" : "Unpaused"} ${dag.dag_id}`,
    );
  const suspended = dag.schedule_reason === "Suspended";
  return html`
    <button
      class="switch"
      role="switch"
      aria-checked=${String(active)}
      aria-label="Schedule of ${dag.dag_id}"
      title=${suspended ? "spec.suspend is set on its Workflow" : active ? "Pause" : "Unpause"}
      disabled=${suspended || dag.deleted}
      onClick=${isHeld(dag) ? opens(Release, { dag }) : toggle}
      ...${needs("pause")}
    >
      <span><${Icon} of=${active ? Play : Pause} /></span>
    </button>
  `;
}

export function NextRun({ dag, prefix = "" }) {
  if (isHeld(dag)) return html`<span class="warn" title=${dag.schedule_message}>Held</span>`;
  if (dag.schedule_reason !== "Active") return html`<span class="muted">${dag.schedule_reason}</span>`;
  return (
    dag.next_run_after &&
    html`
      <span>
        ${prefix}
        <${Ago} at=${dag.next_run_after} />
      </span>
    `
  );
}
