// Where the user is: `#/NAMESPACE/PAGE/DAG_ID/VIEW?query`. All of it follows the `#`, so any URL prefix works.
import { signal } from "./signal.js";

function read() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  // Unlike decodeURIComponent, this leaves a stray % as it is.
  const decode = (part) => new URLSearchParams(`p=${part.replace(/[+&]/g, encodeURIComponent)}`).get("p");
  const [namespace, page, dag, view] = path.split("/").map(decode);
  const query = Object.fromEntries(new URLSearchParams(search));
  return { namespace, page: page || "dags", dag, view: view || "grid", query };
}

export const route = signal(read());
addEventListener("hashchange", () => route.set(read()));

/** `?a=1&b=2`, without the values that are absent. */
export function queryString(values) {
  const pairs = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export function link({ namespace = route.get().namespace, page = "dags", dag, view = "grid", query = {} }) {
  const path = dag ? [namespace, page, dag, view] : [namespace, page];
  return `#/${path.map(encodeURIComponent).join("/")}${queryString(query)}`;
}

/** This view, with some of its query changed. */
export const here = (changes) => link({ ...route.get(), query: { ...route.get().query, ...changes } });

/** This view, with a run or one of its tasks open in the panel. */
export const select = (run, task, index) =>
  here({
    run,
    task,
    index,
    try: null,
    skip: null,
    panel: route.get().query.panel === "wide" ? "wide" : null,
    tab: task ? route.get().query.tab : null,
  });

export function go(href, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href);
  route.set(read());
}
