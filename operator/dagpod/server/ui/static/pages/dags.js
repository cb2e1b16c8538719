// The list of a namespace's DAGs.
import { Play } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { Trigger } from "../dialogs/trigger.js";
import { plural, stamp } from "../lib/format.js";
import { airflow, view } from "../lib/http.js";
import { SECOND, useLive } from "../lib/live.js";
import { needs } from "../lib/rights.js";
import { go, here, link, route } from "../lib/route.js";
import { stateName } from "../lib/states.js";
import { Button, PAGE, pageOffset, Pager, SearchBox, Select, Tabs } from "../parts/controls.js";
import { opens } from "../parts/dialog.js";
import { Ago, Duration, Empty, Notice, Pending, Table } from "../parts/display.js";
import { Badge, Mark } from "../parts/icon.js";
import { NextRun, PauseSwitch } from "../parts/schedule.js";
import { Snippet } from "../parts/source.js";

const FILTERS = { all: "All", failed: "Failed", running: "Running", paused: "Paused" };

const runLink = (dag, run) => link({ dag: dag.dag_id, query: { run: run?.run_id } });

export const Tags = ({ dag }) =>
  dag.tags.map((tag) => html`<a class="tag" tabindex="-1" href=${link({ query: { tag } })}>${tag}</a>`);

const Name = (dag) => html`
  <div class="title">
    <a class="clip" data-cell href=${runLink(dag)} title=${dag.dag_id}>${dag.display_name ?? dag.dag_id}</a>
    <${Tags} dag=${dag} />
  </div>
  ${dag.description && html`<small class="clip">${dag.description}</small>`}
`;

const History = (dag) => html`
  <div class="history">
    ${dag.runs.map((run) => {
      const label = `${stateName(run.state)}: ${stamp(run.logical_date)}`;
      return html`
        <a tabindex="-1" href=${runLink(dag, run)} title=${label} aria-label=${label}><${Mark} state=${run.state} /></a>
      `;
    })}
  </div>
`;

function Latest(dag) {
  const run = dag.runs.at(-1);
  if (!run) return html`<span class="muted">No runs yet</span>`;
  return html`
    <a href=${runLink(dag, run)}><${Badge} state=${run.state} /></a>
    ${
      run.start_date &&
      html`
        <small>
          <${Ago} at=${run.start_date} /> · <${Duration} of=${run} />
        </small>
      `
    }
  `;
}

const COLUMNS = {
  "(Active)": (dag) => html`<${PauseSwitch} dag=${dag} />`,
  DAG: Name,
  Schedule: (dag) => html`<div class="clip schedule" title=${dag.schedule}>${dag.schedule}</div>`,
  "Next run": (dag) => html`<${NextRun} dag=${dag} />`,
  "Recent runs": History,
  "Latest run": Latest,
  "(Actions)": (dag) => html`
    <div class="row">
      <${Button}
        kind="quiet"
        icon=${Play}
        label="Trigger ${dag.dag_id}"
        onClick=${opens(Trigger, { dag })}
        ...${needs("trigger")}
      />
    </div>
  `,
};

function ImportErrors() {
  const { data } = useLive(airflow("importErrors"), { every: 10 * SECOND });
  if (!data?.total_entries) return null;
  return html`
    <${Notice} kind="failure">
      <details>
        <summary>${plural(data.total_entries, "file")} could not be imported</summary>
        <div class="stack tight">
          ${data.import_errors.map(
            (error) => html`
              <strong>${error.filename}</strong>
              <${Snippet} text=${error.stack_trace} />
            `,
          )}
        </div>
      </details>
    <//>
  `;
}

export function DagList() {
  const { q, tag, show: wanted } = route.use().query;
  const show = Object.hasOwn(FILTERS, wanted) ? wanted : "all";
  const { data, error } = useLive(view("dags", { q, tag, show, offset: pageOffset(), limit: PAGE }), {
    every: 3 * SECOND,
    keep: true,
  });
  const filters = Object.entries(FILTERS).map(([name, label]) => ({
    label,
    href: here({ show: name === "all" ? null : name, offset: null }),
    current: name === show,
    count: data?.counts[name],
  }));
  const tags = [
    ["", "Any tag"],
    ...[...new Set([...(data?.tags ?? []), tag || []].flat())].map((name) => [name, name]),
  ];
  const nothing =
    q || tag || show !== "all" || pageOffset()
      ? html`<${Empty} title="No DAG matches"><a href=${link({})}>Show all</a><//>`
      : html`
          <${Empty} title="No DAGs in this namespace yet">
            <code>dagpod apply dags/</code> adds those in a folder.
          <//>
        `;
  return html`
    <div class="page stack">
      <div class="row">
        <h1>DAGs</h1>
        <div class="row end">
          <${Tabs} kind="segments" label="Filter" items=${filters} />
          <${Select}
            label="Tag"
            value=${tag ?? ""}
            options=${tags}
            onChange=${(name) => go(here({ tag: name, offset: null }))}
          />
          <${SearchBox} label="Search DAGs" />
        </div>
      </div>
      <${ImportErrors} />
      ${
        !data
          ? html`<${Pending} error=${error} />`
          : data.dags.length
            ? html`<${Table} kind="dags" columns=${COLUMNS} rows=${data.dags} id="dag_id" />`
            : nothing
      }
      ${data && html`<${Pager} total=${data.counts[show]} />`}
    </div>
  `;
}
