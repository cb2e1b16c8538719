// The panel of a task instance, and that of a mapped task, which lists its instances.
import { html } from "../vendor/preact.js";
import { instanceName } from "../dialogs/preview.js";
import { parseJson } from "../lib/format.js";
import { airflow, instancePath, view } from "../lib/http.js";
import { useLive } from "../lib/live.js";
import { go, here, route, select } from "../lib/route.js";
import { chief, countsOf, stateName, total } from "../lib/states.js";
import { PAGE, pageOffset, Pager, Select, Tabs } from "../parts/controls.js";
import { Duration, Pending, Table } from "../parts/display.js";
import { Badge, Tally } from "../parts/icon.js";
import { Actions, Head, Why } from "./head.js";
import { Log } from "./log.js";
import { Details, Pod, Rendered, XComs } from "./tabs.js";

const TABS = [
  { name: "log", label: "Log", Tab: Log },
  { name: "details", label: "Details", Tab: Details },
  { name: "rendered", label: "Rendered", Tab: Rendered },
  { name: "xcoms", label: "XComs", Tab: XComs },
  { name: "pod", label: "Pod", Tab: Pod },
];

function TryPicker({ subject, instance, number }) {
  const { data } = useLive(airflow([...instancePath(subject), "tries"]));
  const states = new Map(data?.task_instances.map((one) => [one.try_number, ` · ${stateName(one.state)}`]));
  const options = Array.from({ length: instance.try_number }, (_, at) => [
    at + 1,
    `Try ${at + 1}${states.get(at + 1) ?? ""}`,
  ]);
  // The latest is not pinned in the link, so that the panel follows a retry.
  const choose = (value) => go(here({ try: Number(value) === instance.try_number ? null : value }), { replace: true });
  return html`<${Select} label="Try" value=${number} options=${options} onChange=${choose} />`;
}

export function TaskPanel({ subject, task, outdated }) {
  const { query } = route.get();
  const { data: instance, error } = useLive(airflow(instancePath(subject)), { parse: parseJson });
  const title = instanceName(subject);
  if (!instance)
    return html`
      <${Head} title=${title} />
      <${Pending} error=${error} />
    `;
  const { name: current, Tab } = TABS.find(({ name }) => name === query.tab) ?? TABS[0];
  const tabs = TABS.map(({ name, label }) => ({ label, href: here({ tab: name }), current: name === current }));
  const number = Math.min(Math.max(1, parseInt(query.try) || Infinity), instance.try_number);
  const picker = html`<${TryPicker} subject=${subject} instance=${instance} number=${number} />`;
  return html`
    <${Head} title=${title}>
      <div class="row">
        <${Badge} state=${instance.state} />
        ${instance.start_date && instance.state && html`<span class="muted"><${Duration} of=${instance} /></span>`}
        <${Actions} subject=${subject} state=${instance.state} outdated=${outdated} />
      </div>
      <${Why} subject=${subject} state=${instance.state} />
    <//>
    <${Tabs} label="About the task" items=${tabs} />
    <${Tab} subject=${subject} instance=${instance} task=${task} number=${number} picker=${picker} />
  `;
}

export function MappedPanel({ subject, run, outdated }) {
  const { run_id, task_id } = subject;
  const counts = countsOf(run, [task_id]);
  const { data, error } = useLive(view("instances", { ...subject, offset: pageOffset("skip"), limit: PAGE }), {
    keep: true,
  });
  const columns = {
    Index: (one) => html`<a data-cell href=${select(run_id, task_id, one.map_index)}>${instanceName(one)}</a>`,
    ...(data?.some((one) => one.map_label) && {
      Label: (one) => html`<span class="text">${one.map_label}</span>`,
    }),
    State: (one) => html`<${Badge} state=${one.state} />`,
    Tries: (one) => one.try_number,
    Duration: (one) => html`<${Duration} of=${one} />`,
  };
  return html`
    <${Head} title="${task_id} [ ]">
      <div class="row">
        <${Tally} counts=${counts} />
        <${Actions} subject=${subject} state=${chief(counts)} outdated=${outdated} />
      </div>
    <//>
    <div class="padded stack">
      ${data ? html`<${Table} columns=${columns} rows=${data} id="map_index" />` : html`<${Pending} error=${error} />`}
      <${Pager} total=${total(counts)} name="skip" />
    </div>
  `;
}
