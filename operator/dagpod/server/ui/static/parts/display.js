// The small ways in which every page shows things.
import { Info, TriangleAlert } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { ago, duration, seconds, stamp, zoneName } from "../lib/format.js";
import { useNow } from "../lib/live.js";
import { moveFocus } from "../lib/keys.js";
import { Icon } from "./icon.js";

export const NOTHING = "–";

export const Time = ({ at }) => (at ? html`<time datetime=${at} title=${at}>${stamp(at)}</time>` : NOTHING);

export function Ago({ at }) {
  const now = useNow();
  return html`<time datetime=${at} title="${stamp(at)} ${zoneName()}">${ago(at, now)}</time>`;
}

export function Duration({ of }) {
  const took = seconds(of, useNow(!of.end_date));
  return took == null ? NOTHING : duration(took);
}

/** A sentence of the server's, in which `backticks` mark what to type. */
export const Sentence = ({ text }) =>
  text
    .replace(/`\.$/, "`")
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? html`<code title=${part}>${part}</code>` : part));

export const Notice = ({ kind = "info", action, children }) => html`
  <div class="notice ${kind}" role=${kind === "error" ? "alert" : null}>
    <${Icon} of=${kind === "info" ? Info : TriangleAlert} />
    <div>${children}</div>
    ${action}
  </div>
`;

export const Problem = ({ error }) => html`
  <${Notice} kind="error">
    <${Sentence} text=${error.message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))} />
  <//>
`;

export const Empty = ({ title, children }) => html`
  <div class="empty">
    <strong>${title}</strong>
    <p>${children}</p>
  </div>
`;

/** What to show in place of an answer that has not come. */
export const Pending = ({ error }) =>
  error
    ? html`<div class="padded"><${Problem} error=${error} /></div>`
    : html`<p class="loading" role="status">Loading…</p>`;

/** Names and values. Those with no value are left out. */
export const Facts = ({ of }) => html`
  <dl class="facts">
    ${(Array.isArray(of) ? of : Object.entries(of))
      .filter(([, value]) => value != null && value !== "" && value !== false)
      .map(
        ([name, value]) => html`
          <div>
            <dt>${name}</dt>
            <dd>${value}</dd>
          </div>
        `,
      )}
  </dl>
`;

/** `columns` is `{heading: (row) => content}`. A heading in brackets is only for screen readers. */
export const Table = ({ kind = "", columns, rows, id, current }) => html`
  <div class="card">
    <table class=${kind} onKeyDown=${moveFocus}>
      <thead>
        <tr>
          ${Object.keys(columns).map(
            (name) => html`
              <th scope="col">${name[0] === "(" ? html`<span class="unseen">${name.slice(1, -1)}</span>` : name}</th>
            `,
          )}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row, at) => html`
            <tr key=${id ? row[id] : at} data-row class=${current?.(row) ? "current" : null}>
              ${Object.values(columns).map((cell) => html`<td>${cell(row)}</td>`)}
            </tr>
          `,
        )}
      </tbody>
    </table>
  </div>
`;
