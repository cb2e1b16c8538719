// One line that says how an action went.
import { Check, TriangleAlert } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { SECOND } from "../lib/live.js";
import { signal } from "../lib/signal.js";
import { Icon } from "./icon.js";

const shown = signal(null);
let timer;

export function toast(text, failed = false) {
  shown.set({ text, failed });
  clearTimeout(timer);
  timer = setTimeout(() => shown.set(null), (failed ? 12 : 4) * SECOND);
}

export const attempt = (promise, done) =>
  promise.then(
    () => done && toast(done),
    (error) => toast(error.message, true),
  );

export function Toast() {
  const { text, failed } = shown.use() ?? {};
  return html`
    <div class="toasts" role="status">
      ${
        text &&
        html`
          <p class=${failed ? "failed" : ""}>
            <${Icon} of=${failed ? TriangleAlert : Check} />
            ${text}
          </p>
        `
      }
    </div>
  `;
}
