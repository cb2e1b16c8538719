// A value that lives outside the components, and redraws those that use it.
import { useLayoutEffect, useState } from "../vendor/preact.js";

export function signal(value) {
  const listeners = new Set();
  const listen = (listener) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    listen,
    get: () => value,
    set(next) {
      if (Object.is(next, value)) return;
      value = next;
      for (const listener of [...listeners]) listener(next);
    },
    use() {
      const [, redraw] = useState(0);
      useLayoutEffect(() => listen(() => redraw((count) => count + 1)), []);
      return value;
    },
  };
}

/** A signal that this browser remembers. */
export function preference(name, initial) {
  const key = `dagpod.${name}`;
  const kept = signal(localStorage.getItem(key) ?? initial);
  kept.listen((value) => localStorage.setItem(key, value));
  return kept;
}
