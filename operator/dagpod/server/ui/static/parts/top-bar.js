// The bar on every page: the namespace, the pages, and the user's own choices.
import { Keyboard, LogOut, Moon, Sun } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { zone, zoneName } from "../lib/format.js";
import { token } from "../lib/http.js";
import { go, link, route } from "../lib/route.js";
import { preference, signal } from "../lib/signal.js";
import { Button, Select, Tabs } from "./controls.js";
import { Dialog, opens } from "./dialog.js";
import { Facts } from "./display.js";

const theme = preference("theme", "system");
const applyTheme = (name) => (document.documentElement.dataset.theme = name);
theme.listen(applyTheme);
applyTheme(theme.get());

const scheme = matchMedia("(prefers-color-scheme: dark)");
const darkSystem = signal(scheme.matches);
scheme.addEventListener("change", () => darkSystem.set(scheme.matches));

const KEYS = [
  ["/", "Search"],
  ["d", "Go to the list of DAGs"],
  ["1 … 8", "Switch between a DAG's views"],
  ["← ↑ → ↓", "Move in a grid or a list. Enter opens"],
  ["t", "Trigger the DAG"],
  ["c", "Clear the open run or task"],
  ["m", "Mark it as a success or a failure"],
  ["w", "Widen the panel"],
  ["Esc", "Close the panel or the dialog"],
];

const Shortcuts = () => html`
  <${Dialog} title="Keyboard">
    <${Facts}
      of=${KEYS.map(([key, what]) => [html`<kbd>${key}</kbd>`, what])}
    />
  <//>
`;

export const Brand = () => html`
  <a class="brand" href="#/">
    <img src=${new URL("../icon.svg", import.meta.url).href} width="24" height="24" alt="" />
    dagpod
  </a>
`;

function signOut() {
  token.set("");
  location.reload();
}

export function TopBar({ me, pages }) {
  const { namespace, page } = route.get();
  const systemIsDark = darkSystem.use();
  const dark = theme.use() === "dark" || (theme.get() === "system" && systemIsDark);
  const namespaces = [...new Set([...me.namespaces, namespace])].map((name) => [name, name]);
  const items = pages.map(([name, label]) => ({
    label,
    href: link({ page: name }),
    current: name === page,
    key: name === "dags" ? "d" : null,
  }));
  return html`
    <header class="top">
      <${Brand} />
      <${Select}
        label="Namespace"
        title="Namespace"
        value=${namespace}
        options=${namespaces}
        onChange=${(name) => go(link({ namespace: name, page }))}
      />
      <${Tabs} kind="pills" label="Sections" items=${items} />
      <div class="row end">
        <${Button}
          kind="quiet"
          title="Switch between UTC and your time zone"
          onClick=${() => zone.set(zone.get() === "UTC" ? "local" : "UTC")}
        >
          ${zoneName()}
        <//>
        <${Button}
          kind="quiet"
          icon=${dark ? Sun : Moon}
          label=${dark ? "Light theme" : "Dark theme"}
          onClick=${() => theme.set(dark ? "light" : "dark")}
        />
        <${Button} kind="quiet" icon=${Keyboard} label="Keyboard shortcuts" shortcut="?" onClick=${opens(Shortcuts)} />
        <span class="who clip" title=${me.user}>${me.user}</span>
        ${token.get() && html`<${Button} kind="quiet" icon=${LogOut} label="Sign out" onClick=${signOut} />`}
      </div>
    </header>
  `;
}
