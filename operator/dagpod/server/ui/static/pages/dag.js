// One DAG: its heading, one of its views, and beside that the panel of the chosen run or task.
import { CalendarClock, History, Play } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { Backfill } from "../dialogs/backfill.js";
import { Trigger } from "../dialogs/trigger.js";
import { view } from "../lib/http.js";
import { useLive } from "../lib/live.js";
import { needs } from "../lib/rights.js";
import { link, route } from "../lib/route.js";
import { useStructure } from "../lib/tree.js";
import { Panel } from "../panel/panel.js";
import { Button, Tabs } from "../parts/controls.js";
import { opens } from "../parts/dialog.js";
import { Notice, Pending, Sentence } from "../parts/display.js";
import { Icon } from "../parts/icon.js";
import { isHeld, NextRun, PauseSwitch, Release } from "../parts/schedule.js";
import { About } from "../views/about.js";
import { Backfills } from "../views/backfills.js";
import { Code } from "../views/code.js";
import { Gantt } from "../views/gantt.js";
import { Graph } from "../views/graph.js";
import { Grid } from "../views/grid.js";
import { Runs } from "../views/runs.js";
import { Audit } from "./audit.js";
import { Tags } from "./dags.js";

// `ofRun` views draw one run: the chosen one, or else the latest.
const VIEWS = [
  { name: "grid", label: "Grid", View: Grid },
  { name: "graph", label: "Graph", View: Graph, ofRun: true },
  { name: "gantt", label: "Gantt", View: Gantt, ofRun: true },
  { name: "code", label: "Code", View: Code },
  { name: "runs", label: "Runs", View: Runs },
  { name: "backfills", label: "Backfills", View: Backfills },
  { name: "about", label: "About", View: About },
  {
    name: "audit",
    label: "Audit",
    View: ({ dag }) => html`<div class="padded stack"><${Audit} dagId=${dag.dag_id} /></div>`,
  },
];

function Heading({ dag, current }) {
  const { run, task, index, tab, panel } = route.get().query;
  const query = { run, task, index, tab, panel: panel === "wide" ? null : panel };
  const tabs = VIEWS.map(({ name, label }, at) => ({
    label,
    key: at + 1,
    current: name === current,
    href: link({ dag: dag.dag_id, view: name, query }),
  }));
  const release = html`<${Button} onClick=${opens(Release, { dag })} ...${needs("pause")}>Unpause…<//>`;
  return html`
    <header>
      <div class="row">
        <${PauseSwitch} dag=${dag} />
        <h1 title=${dag.dag_id}>${dag.display_name ?? dag.dag_id}</h1>
        <${Tags} dag=${dag} />
        <div class="row end">
          <${Button}
            icon=${History}
            onClick=${opens(Backfill, { dag })}
            disabled=${dag.deleted}
            ...${needs("backfill")}
          >
            Backfill
          <//>
          <${Button}
            icon=${Play}
            kind="primary"
            shortcut="t"
            onClick=${opens(Trigger, { dag })}
            disabled=${dag.deleted}
            ...${needs("trigger")}
          >
            Trigger
          <//>
        </div>
      </div>
      <div class="row about">
        ${
          dag.schedule &&
          html`
            <span>
              <${Icon} of=${CalendarClock} />
              ${dag.schedule}
            </span>
          `
        }
        <${NextRun} dag=${dag} prefix="Next run " />
        ${dag.description && html`<p class="clip">${dag.description}</p>`}
      </div>
      ${dag.deleted && html`<${Notice} kind="warning">This DAG's Workflow has been deleted. Its history is kept.<//>`}
      ${
        isHeld(dag) &&
        html`<${Notice} kind="warning" action=${release}><${Sentence} text=${dag.schedule_message} /><//>`
      }
      <${Tabs} label="Views" items=${tabs} />
    </header>
  `;
}

export function DagPage() {
  const { dag: reference, view: name, query } = route.use();
  const { name: current, View, ofRun } = VIEWS.find((entry) => entry.name === name) ?? VIEWS[0];
  const { data: dag, error } = useLive(view("dag", { dag_id: reference }));
  const runId = query.run ?? (ofRun ? dag?.latest_run_id : null);
  const chosen = useLive(dag && runId && view("run", { dag_id: dag.dag_id, run_id: runId }), { keep: true });
  const run = chosen.data;
  const latest = useStructure(dag?.dag_id, dag?.version);
  const own = useStructure(dag?.dag_id, run && run.version !== dag?.version ? run.version : null);
  if (!dag) return html`<${Pending} error=${error} />`;

  const ofItsRun = run && run.version !== dag.version ? own : latest;
  const { data: structure, error: problem } = !ofRun ? latest : runId && !run ? chosen : ofItsRun;
  return html`
    <div class="dag">
      <${Heading} dag=${dag} current=${current} />
      <div class="split">
        <section class="view" aria-label="View">
          ${
            structure
              ? html`<${View} dag=${dag} structure=${structure} run=${run} />`
              : html`<${Pending} error=${problem} />`
          }
        </section>
        ${
          query.run &&
          query.panel !== "closed" &&
          html`
            <${Panel} dag=${dag} run=${run?.run_id === runId && run} structure=${ofItsRun.data} error=${chosen.error} />
          `
        }
      </div>
    </div>
  `;
}
