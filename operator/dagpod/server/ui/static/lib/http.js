// Requests to the server. URLs are relative, so that they hold behind any proxy.
import { queryString, route } from "./route.js";
import { signal } from "./signal.js";

const TOKEN = "dagpod.token";

export const actions = signal(0); // Counts what the user has changed.
export const signedOut = signal(false);
export const offline = signal(false);

/** A pasted token lasts as long as the tab. Behind a proxy that adds one, there is none. */
export const token = signal(sessionStorage.getItem(TOKEN) ?? "");
token.listen((value) => sessionStorage.setItem(TOKEN, value));

const inNamespace =
  (prefix) =>
  (parts, query = {}) => {
    const path = [route.get().namespace, prefix, parts].flat().map(encodeURIComponent);
    return `../ns/${path.join("/")}${queryString(query)}`;
  };

/** Each takes a path, as a list of its parts, and a query. */
export const airflow = inNamespace(["api", "v2"]);
export const dagpod = inNamespace(["api", "dagpod"]);
export const view = inNamespace(["ui", "api"]);
export const WHOAMI = "../api/dagpod/whoami";

export const runPath = ({ dag_id, run_id }) => ["dags", dag_id, "dagRuns", run_id];
export const taskPath = (subject) => [...runPath(subject), "taskInstances", subject.task_id];
export const instancePath = (subject) => [...taskPath(subject), ...(subject.map_index >= 0 ? [subject.map_index] : [])];

async function explain(response) {
  const { detail } = await response.json().catch(() => ({}));
  if (Array.isArray(detail)) return detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join("; ");
  return detail ?? `The server answered ${response.status}`;
}

/** An error that is `passing` says nothing about the request: the server was not there. */
async function request(url, options) {
  const headers = { Accept: "application/json", "Content-Type": "application/json", "X-Dagpod-Csrf": "1" };
  if (token.get()) headers["X-Dagpod-Token"] = token.get();
  const response = await fetch(url, { ...options, headers, cache: "no-store" }).catch((error) => {
    if (options.signal?.aborted) throw error;
  });
  const passing = !response || response.status > 501;
  offline.set(passing);
  if (response?.ok) return response;
  if (response?.status === 401) signedOut.set(true);
  const message = response ? await explain(response) : "The server cannot be reached";
  throw Object.assign(new Error(message), { passing, status: response?.status });
}

export const get = (url, signal) => request(url, { signal });

/** A request with a body that changes nothing, such as a dry run. */
export async function ask(method, url, body, signal) {
  const response = await request(url, { method, body: JSON.stringify(body), signal });
  return response.status === 204 ? null : response.json();
}

/** A request that changes something. Whatever is on the screen is then read again. */
export const act = (method, url, body) => ask(method, url, body).finally(() => actions.set(actions.get() + 1));
