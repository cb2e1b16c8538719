// The application: who is there, which page they see, and the frame around it.
import { html, render, useEffect, useErrorBoundary, useLayoutEffect } from "./vendor/preact.js";
import { zone } from "./lib/format.js";
import { offline, signedOut, view, WHOAMI } from "./lib/http.js";
import { pressShortcut } from "./lib/keys.js";
import { ONCE, useLive } from "./lib/live.js";
import { rights } from "./lib/rights.js";
import { go, link, route } from "./lib/route.js";
import { AuditPage } from "./pages/audit.js";
import { Connections } from "./pages/connections.js";
import { DagPage } from "./pages/dag.js";
import { DagList } from "./pages/dags.js";
import { Pools } from "./pages/pools.js";
import { SignIn } from "./pages/sign-in.js";
import { Variables } from "./pages/variables.js";
import { DialogHost } from "./parts/dialog.js";
import { Empty, Pending } from "./parts/display.js";
import { Toast } from "./parts/toast.js";
import { TopBar } from "./parts/top-bar.js";

const PAGES = new Map([
  ["dags", ["DAGs", DagList]],
  ["variables", ["Variables", Variables]],
  ["connections", ["Connections", Connections]],
  ["pools", ["Pools", Pools]],
  ["audit", ["Audit", AuditPage]],
]);

const Missing = () => html`<${Empty} title="There is no such page"><a href=${link({})}>Go to the DAGs</a><//>`;

function Page({ page, dag }) {
  const [error] = useErrorBoundary(console.error);
  const [title, Component] = dag ? [dag, DagPage] : (PAGES.get(page) ?? ["Not found", Missing]);
  useEffect(() => void (document.title = `${title} · dagpod`), [title]);
  return error ? html`<${Pending} error=${error} />` : html`<${Component} />`;
}

function Namespace({ me }) {
  const { namespace, page, dag } = route.use();
  const { data: granted } = useLive(view("rights"), { every: ONCE });
  useLayoutEffect(() => rights.set(granted ?? {}), [granted]);
  rights.use();
  zone.use();
  return html`
    <button class="button skip" onClick=${() => document.querySelector("main").focus()}>Skip to the content</button>
    <${TopBar} me=${me} pages=${[...PAGES].map(([name, [label]]) => [name, label])} />
    ${
      offline.use() &&
      html`
        <div class="notice warning offline" role="alert">
          The server does not answer, so this page may be out of date. Trying again…
        </div>
      `
    }
    <main tabindex="-1">
      <${Page} key=${JSON.stringify([namespace, page, dag, zone.get()])} page=${page} dag=${dag} />
    </main>
    <${DialogHost} />
    <${Toast} />
  `;
}

function Session() {
  const { data: me, error } = useLive(WHOAMI, { every: ONCE });
  const { namespace } = route.use();
  useEffect(() => {
    if (!me || namespace) return;
    const home = me.namespaces.includes(me.namespace) ? me.namespace : (me.namespaces[0] ?? me.namespace);
    go(link({ namespace: home }), { replace: true });
  }, [me, namespace]);
  return me && namespace ? html`<${Namespace} me=${me} />` : html`<${Pending} error=${error} />`;
}

const App = () => html`<${signedOut.use() ? SignIn : Session} />`;

addEventListener("keydown", pressShortcut);
render(html`<${App} />`, document.body);
