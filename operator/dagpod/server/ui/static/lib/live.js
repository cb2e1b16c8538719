// Data that keeps itself fresh: asked for again every few seconds, at once after an action, and never while hidden.
import { useEffect, useState } from "../vendor/preact.js";
import { actions, get } from "./http.js";

export const SECOND = 1000;
export const ONCE = Infinity; // In place of an interval: read it until there is an answer, and then no more.
const IDLE_SHARE = 8; // A slow answer is asked for less often, so that open tabs cannot keep the server busy.

/** Call `step` again and again, one call at a time, until the returned function is called. It returns its next wait. */
export function poll(step) {
  const controller = new AbortController();
  let timer, busy, wanted;
  async function turn() {
    clearTimeout(timer);
    wanted = busy;
    if (busy || document.hidden || controller.signal.aborted) return;
    busy = true;
    const began = performance.now();
    const wait = await step(controller.signal);
    busy = wait === ONCE;
    if (wanted || !wait) turn();
    else if (!busy)
      timer = setTimeout(turn, Math.max(wait, IDLE_SHARE * Math.min(performance.now() - began, 2 * SECOND)));
  }
  document.addEventListener("visibilitychange", turn, { signal: controller.signal });
  const unlisten = actions.listen(turn);
  turn();
  return () => {
    controller.abort();
    clearTimeout(timer);
    unlisten();
  };
}

/** The JSON at a URL, as `{data, error}`. With `keep`, the last URL's data stays until the new one's is there. */
export function useLive(url, { every = 2 * SECOND, keep = false, parse = JSON.parse } = {}) {
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    if (!url) return;
    let shown;
    return poll(async (signal) => {
      try {
        const text = await (await get(url, signal)).text();
        if (text !== shown) setAnswer({ url, data: parse(text) });
        shown = text;
        return every;
      } catch (error) {
        if (!signal.aborted && !(shown && error.passing)) {
          shown = null;
          setAnswer({ url, error });
        }
        return Math.min(every, 5 * SECOND);
      }
    });
  }, [url, every]);
  return answer.url === url || (keep && url) ? answer : {};
}

/** The time, renewed every second while something is under way. */
export function useNow(ticking = true) {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = ticking && setInterval(() => redraw(Date.now()), SECOND);
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now();
}
