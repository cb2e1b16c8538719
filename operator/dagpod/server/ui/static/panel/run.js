// The panel of a run.
import { Ban } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { Cancel } from "../dialogs/change.js";
import { parseJson, pretty, words } from "../lib/format.js";
import { airflow, runPath } from "../lib/http.js";
import { SECOND, useLive } from "../lib/live.js";
import { needs } from "../lib/rights.js";
import { countsOf } from "../lib/states.js";
import { Button } from "../parts/controls.js";
import { opens } from "../parts/dialog.js";
import { Duration, Facts, Time } from "../parts/display.js";
import { Badge, Tally } from "../parts/icon.js";
import { Snippet } from "../parts/source.js";
import { Actions, Head, Why } from "./head.js";

export const time = (at) => at && html`<${Time} at=${at} />`;

export function RunPanel({ subject, run, outdated }) {
  const { data: more } = useLive(airflow(runPath(subject)), { every: 10 * SECOND, parse: parseJson });
  const facts = {
    Tasks: Object.keys(run.tasks).length > 0 && html`<${Tally} counts=${countsOf(run)} />`,
    Type: words(run.run_type),
    "Triggered by": more?.triggering_user_name,
    "Logical date": time(run.logical_date),
    "Data interval": more && html`${time(more.data_interval_start)} to ${time(more.data_interval_end)}`,
    Queued: time(more?.queued_at),
    Started: time(run.start_date),
    Ended: time(run.end_date),
    Version: `${run.version.slice(0, 8)}${outdated ? " (not the latest)" : ""}`,
    Note: more?.note,
  };
  return html`
    <${Head} title=${run.run_id}>
      <div class="row">
        <${Badge} state=${run.state} />
        ${run.start_date && html`<span class="muted"><${Duration} of=${run} /></span>`}
        <${Actions} subject=${subject} state=${run.state} outdated=${outdated}>
          ${
            !run.end_date &&
            html`<${Button} icon=${Ban} onClick=${opens(Cancel, { subject })} ...${needs("change")}>Cancel<//>`
          }
        <//>
      </div>
      <${Why} subject=${subject} state=${run.state} />
    <//>
    <div class="padded stack">
      <${Facts} of=${facts} />
      ${
        Object.keys(more?.conf ?? {}).length > 0 &&
        html`
          <div class="stack tight">
            <h3>Conf</h3>
            <${Snippet} text=${pretty(more.conf)} language="json" />
          </div>
        `
      }
    </div>
  `;
}
