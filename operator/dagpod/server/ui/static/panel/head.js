// The top of the panel: where it is, what it is about, what can be done, and why things are as they are.
import { Flag, Maximize2, Minimize2, RotateCw, X } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { Clear, MarkRun, MarkTask } from "../dialogs/change.js";
import { dagpod } from "../lib/http.js";
import { useLive } from "../lib/live.js";
import { needs } from "../lib/rights.js";
import { here, route, select } from "../lib/route.js";
import { Button } from "../parts/controls.js";
import { opens } from "../parts/dialog.js";
import { Notice, Sentence } from "../parts/display.js";

export function Head({ title, children }) {
  const { run, task, index, panel } = route.get().query;
  const wide = panel === "wide";
  return html`
    <header>
      <div class="row">
        ${task ? html`<a class="clip" href=${select(run)}>${run}</a>` : html`<span class="muted">Run</span>`}
        ${
          task &&
          index != null &&
          html`
            <span class="muted slash">/</span>
            <a class="clip" href=${select(run, task)}>${task}</a>
          `
        }
        <${Button}
          kind="quiet end widen"
          icon=${wide ? Minimize2 : Maximize2}
          label=${wide ? "Narrow" : "Widen"}
          shortcut="w"
          href=${here({ panel: wide ? null : "wide" })}
        />
        <${Button}
          kind="quiet"
          icon=${X}
          label="Close the panel"
          shortcut="Escape"
          href=${here({ task: null, index: null, try: null, tab: null, panel: "closed" })}
        />
      </div>
      ${title && html`<h2>${title}</h2>`}${children}
    </header>
  `;
}

export function Actions({ subject, state, outdated, children }) {
  const props = { subject, outdated, failed: ["failed", "upstream_failed"].includes(state) };
  return html`
    <div class="row end">
      ${children}
      <${Button}
        icon=${Flag}
        shortcut="m"
        onClick=${opens(subject.task_id ? MarkTask : MarkRun, props)}
        ...${needs("change")}
      >
        Mark
      <//>
      <${Button} icon=${RotateCw} shortcut="c" onClick=${opens(Clear, props)} ...${needs("change")}>Clear<//>
    </div>
  `;
}

/** The server's answer to `dagpod why`. A success needs none. */
export function Why({ subject, state }) {
  const { dag_id, ...query } = subject;
  const { data } = useLive(state !== "success" && dagpod(["dags", dag_id, "why"], query));
  if (!data) return null;
  const index = data.map_index >= 0 ? data.map_index : null;
  const elsewhere = data.task_id && (data.task_id !== subject.task_id || index !== (subject.map_index ?? null));
  const action = elsewhere && html`<${Button} href=${select(data.run_id, data.task_id, index)}>Open the task<//>`;
  return html`
    <${Notice} kind=${state === "failed" ? "failure" : "info"}>
      <p><${Sentence} text=${data.sentence} /></p>
      ${data.next_step && html`<p class="muted"><${Sentence} text=${data.next_step} /></p>`}
      ${action}
    <//>
  `;
}
