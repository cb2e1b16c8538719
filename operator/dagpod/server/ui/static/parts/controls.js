// The small controls that every page uses.
import { ChevronLeft, ChevronRight, Search } from "../vendor/icons.js";
import { h, html, useId } from "../vendor/preact.js";
import { go, here, route } from "../lib/route.js";
import { Icon } from "./icon.js";

/** A link if it has an `href`. With a `label` and no children it shows only its icon. */
export function Button({ icon, label, kind = "", shortcut, children, ...rest }) {
  const title = [label, shortcut && `(${shortcut})`].filter(Boolean).join(" ");
  const props = {
    class: `button ${kind} ${children ? "" : "bare"}`,
    "aria-label": label,
    "data-key": shortcut,
    title,
    ...rest,
  };
  const inside = [icon && html`<${Icon} of=${icon} />`, children];
  return rest.href ? h("a", props, inside) : h("button", { type: "button", ...props }, inside);
}

/** Links, of which one is current. Each is `{label, href, current, key, count}`. */
export const Tabs = ({ label, items, kind = "tabs" }) => html`
  <nav class=${kind} aria-label=${label}>
    ${items.map(
      (item) => html`
        <a href=${item.href} aria-current=${item.current ? "page" : null} data-key=${item.key}>
          ${item.label}${item.count != null && html` <span class="count">${item.count.toLocaleString("en")}</span>`}
        </a>
      `,
    )}
  </nav>
`;

export function SearchBox({ label }) {
  const search = (event) => go(here({ q: event.target.value, offset: null }), { replace: true });
  return html`
    <label class="search">
      <${Icon} of=${Search} />
      <input
        type="search"
        placeholder=${label}
        aria-label=${label}
        data-key="/"
        value=${route.get().query.q ?? ""}
        onInput=${search}
      />
      <kbd aria-hidden="true">/</kbd>
    </label>
  `;
}

/** `options` is `{value: text}`, or a list of such pairs. */
export function Select({ label, value, options, onChange, ...rest }) {
  const pairs = Array.isArray(options) ? options : Object.entries(options);
  return html`
    <select aria-label=${label} value=${value} onChange=${(event) => onChange(event.target.value)} ...${rest}>
      ${pairs.map(([option, text]) => html`<option value=${option}>${text}</option>`)}
    </select>
  `;
}

export const Check = ({ label, checked, onChange }) => html`
  <label class="check">
    <input type="checkbox" checked=${checked} onChange=${(event) => onChange(event.target.checked)} />
    ${label}
  </label>
`;

/** A labelled input, textarea or select. */
export function Field({ label, hint, as = "input", ...rest }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${h(as, { id, "aria-describedby": hint ? `${id}-hint` : null, autocomplete: "off", spellcheck: false, ...rest })}
      ${hint && html`<small id="${id}-hint">${hint}</small>`}
    </div>
  `;
}

export const PAGE = 50;

export const pageOffset = (name = "offset") => Math.max(0, parseInt(route.get().query[name]) || 0);

export function Pager({ total, name = "offset" }) {
  const offset = pageOffset(name);
  if (total <= PAGE && !offset) return null;
  const step = (to, icon, label, disabled) => html`
    <${Button} icon=${icon} label=${label} disabled=${disabled} onClick=${() => go(here({ [name]: to || null }))} />
  `;
  return html`
    <nav class="pager" aria-label="Pages">
      <span>${Math.min(offset + 1, total)}–${Math.min(offset + PAGE, total)} of ${total.toLocaleString("en")}</span>
      ${step(Math.max(0, offset - PAGE), ChevronLeft, "Previous page", !offset)}
      ${step(offset + PAGE, ChevronRight, "Next page", offset + PAGE >= total)}
    </nav>
  `;
}
