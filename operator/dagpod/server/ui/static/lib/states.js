// Every state has a shape and a name as well as a colour. They are listed most urgent first.
import * as icons from "../vendor/icons.js";
import { words } from "./format.js";

export const ICONS = {
  failed: icons.X,
  running: icons.LoaderCircle,
  up_for_retry: icons.RotateCw,
  restarting: icons.History,
  queued: icons.Ellipsis,
  deferred: icons.Pause,
  up_for_reschedule: icons.Hourglass,
  scheduled: icons.Clock,
  upstream_failed: icons.CornerDownRight,
  none: [],
  success: icons.Check,
  skipped: icons.ChevronsRight,
  removed: icons.Minus,
};
const ORDER = Object.keys(ICONS);

export const stateName = (state) => (state && state !== "none" ? words(state) : "Not started");

/** `[[state, count], ...]` from `{state: count}`, most urgent first. */
export const ranked = (counts) => ORDER.filter((state) => counts[state]).map((state) => [state, counts[state]]);

/** The state that stands for several instances. */
export const chief = (counts) => ORDER.find((state) => counts[state]);

export const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

export function describe(counts) {
  if (total(counts) === 1) return stateName(chief(counts));
  return ranked(counts)
    .map(([state, count]) => `${count} ${stateName(state).toLowerCase()}`)
    .join(", ");
}

/** The instances of some tasks by state, from a run's `tasks`: `{state: {task id: count}}`. */
export function countsOf(run, taskIds) {
  const counts = {};
  for (const [state, tasks] of Object.entries(run.tasks)) {
    for (const id of taskIds ?? Object.keys(tasks)) {
      if (Object.hasOwn(tasks, id)) counts[state] = (counts[state] ?? 0) + tasks[id];
    }
  }
  return counts;
}
