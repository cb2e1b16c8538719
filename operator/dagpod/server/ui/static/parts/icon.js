// Icons, and the mark of a state.
import { h, html } from "../vendor/preact.js";
import { ICONS, ranked, stateName } from "../lib/states.js";

export const Icon = ({ of }) => html`
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">${of.map(([tag, shape]) => h(tag, shape))}</svg>
`;

/** Only the shape: whatever holds it gives the name. */
export const Mark = ({ state }) => html`
  <span class="mark" data-state=${state ?? "none"}><${Icon} of=${ICONS[state ?? "none"]} /></span>
`;

export const Badge = ({ state, children }) => html`
  <span class="badge" data-state=${state ?? "none"}>
    <${Mark} state=${state} />
    ${children ?? stateName(state)}
  </span>
`;

export const Tally = ({ counts }) => html`
  <span class="tally">
    ${ranked(counts).map(
      ([state, count]) => html`<${Badge} state=${state}>${count} ${stateName(state).toLowerCase()}<//>`,
    )}
  </span>
`;

export const Legend = ({ states }) => html`
  <ul class="legend" aria-label="Legend">
    ${Object.keys(ICONS)
      .filter((state) => states.includes(state))
      .map(
        (state) => html`
          <li>
            <${Mark} state=${state} />
            ${stateName(state)}
          </li>
        `,
      )}
  </ul>
`;
