// What the panel shows of a task instance besides its log.
import { html, useState } from "../vendor/preact.js";
import { parseJson, pretty, words } from "../lib/format.js";
import { airflow, dagpod, taskPath } from "../lib/http.js";
import { ONCE, SECOND, useLive } from "../lib/live.js";
import { select } from "../lib/route.js";
import { Empty, Facts, Pending, Table, Time } from "../parts/display.js";
import { Markdown } from "../parts/markdown.js";
import { Snippet } from "../parts/source.js";
import { time } from "./run.js";

const OPEN_XCOMS = 5;

function Value({ value, language }) {
  const whole = typeof value === "string" ? value : pretty(value);
  return html`<${Snippet} text=${whole} language=${typeof value === "string" ? language : "json"} />`;
}

export function Details({ subject, instance, task }) {
  const upstream = task.after.slice(0, 50).map(
    (id, at) => html`
      ${at ? ", " : ""}
      <a href=${select(subject.run_id, id)}>${id}</a>
    `,
  );
  const facts = {
    Operator: task.operator ?? task.kind,
    Label: instance.rendered_map_index,
    Tries: `${instance.try_number} of ${instance.max_tries + 1}`,
    Started: time(instance.start_date),
    Ended: time(instance.end_date),
    Reason: instance.reason,
    Message: instance.message,
    Upstream: upstream.length > 0 && [upstream, task.after.length > 50 && ", …"],
    "Trigger rule": task.trigger_rule,
    Role: task.role,
    Pool: instance.pool,
    Priority: instance.priority_weight,
    Note: instance.note,
  };
  return html`
    <div class="padded stack">
      <${Facts} of=${facts} />
      ${task.doc && html`<${Markdown} text=${task.doc} />`}
    </div>
  `;
}

export function Rendered({ instance }) {
  const fields = Object.entries(instance.rendered_fields ?? {}).filter(([, value]) => value !== null);
  if (!fields.length)
    return html`<${Empty} title="Nothing rendered">A task's template fields show here once a try has ended.<//>`;
  return html`
    <div class="padded stack">
      ${fields.map(
        ([name, value]) => html`
          <div class="stack tight">
            <h3>${name}</h3>
            <${Value} value=${value} language=${name === "bash_command" && "bash"} />
          </div>
        `,
      )}
    </div>
  `;
}

function XCom({ subject, name, first }) {
  const [open, setOpen] = useState(first);
  const url = airflow([...taskPath(subject), "xcomEntries", name], {
    map_index: subject.map_index,
    deserialize: true,
    stringify: false,
  });
  const { data, error } = useLive(open && url, { every: ONCE, parse: parseJson });
  return html`
    <details open=${open} onToggle=${(event) => setOpen(event.target.open)}>
      <summary>${name}</summary>
      ${open && (data ? html`<${Value} value=${data.value} />` : html`<${Pending} error=${error} />`)}
    </details>
  `;
}

export function XComs({ subject }) {
  const { data, error } = useLive(
    airflow([...taskPath(subject), "xcomEntries"], { map_index: subject.map_index, limit: 1000 }),
  );
  if (!data) return html`<${Pending} error=${error} />`;
  if (!data.total_entries) return html`<${Empty} title="No XComs">What the task returns or pushes shows here.<//>`;
  return html`
    <div class="padded stack">
      ${data.xcom_entries.map(
        ({ key, timestamp }, at) => html`
          <${XCom} key=${key + timestamp} subject=${subject} name=${key} first=${at < OPEN_XCOMS} />
        `,
      )}
    </div>
  `;
}

const EVENTS = {
  Time: (event) => html`<${Time} at=${event.time} />`,
  Reason: (event) => html`
    <span class=${event.type === "Warning" ? "warn" : ""}>
      ${event.type === "Warning" && "Warning: "}${event.reason}
    </span>
  `,
  Message: (event) => html`
    <span class="text" title=${event.message}>${event.message}${event.count > 1 && ` (${event.count} times)`}</span>
  `,
};

const amounts = (resources) =>
  Object.entries(resources ?? {})
    .map((pair) => pair.join(" "))
    .join(", ");

/** `{terminated: {reason, exitCode}}` and its like, in a few words. */
const containerState = (state) =>
  Object.entries(state ?? {})
    .map(([name, { reason, exitCode, message }]) =>
      [words(name), reason, exitCode != null && `exit code ${exitCode}`, message].filter(Boolean).join(", "),
    )
    .join();

function Container({ name, image, state, resources }) {
  const facts = {
    Image: image,
    State: containerState(state),
    Requests: amounts(resources?.requests),
    Limits: amounts(resources?.limits),
  };
  return html`
    <div class="stack tight">
      <h3>Container ${name}</h3>
      <${Facts} of=${facts} />
    </div>
  `;
}

export function Pod({ subject, number, picker }) {
  const url = number > 0 && dagpod([...taskPath(subject), "pod"], { map_index: subject.map_index, try_number: number });
  const { data, error } = useLive(url, { every: 5 * SECOND });
  if (!url) return html`<${Empty} title="No Pod yet">It gets one when its turn comes.<//>`;
  const { name, pod, events } = data ?? {};
  return html`
    <div class="toolbar row">${picker}</div>
    ${
      !data
        ? html`<${Pending} error=${error} />`
        : html`
            <div class="padded stack">
              <${Facts}
                of=${{
                  Name: html`<code>${name}</code>`,
                  Phase: pod?.phase ?? "The Pod is gone. Its log is kept.",
                  Node: pod?.node,
                  Reason: pod?.reason,
                  Message: pod?.message,
                }}
              />
              ${pod?.containers.map(Container)}
              ${
                events.length > 0 &&
                html`
                  <div class="stack tight">
                    <h3>Events</h3>
                    <${Table} columns=${EVENTS} rows=${events} />
                  </div>
                `
              }
            </div>
          `
    }
  `;
}
