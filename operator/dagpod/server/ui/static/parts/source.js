// Coloured code. The highlighter only splits text into tokens, so nothing in it can become markup.
import { Copy } from "../vendor/icons.js";
import { html, useMemo } from "../vendor/preact.js";
import { tokenize } from "../vendor/prism.js";
import { plural } from "../lib/format.js";
import { Button } from "./controls.js";
import { attempt } from "./toast.js";

const MOST_COLOURED = 200_000;
const MOST_SHOWN = 100_000;

function* flatten(token, type) {
  if (typeof token === "string") yield [token, type];
  else if (Array.isArray(token)) for (const part of token) yield* flatten(part, type);
  else yield* flatten(token.content, [token.type, token.alias ?? []].flat().join(" "));
}

/** A list of lines, each a list of things to draw. */
export function highlight(text, language) {
  const lines = [[]];
  for (const [piece, type] of flatten(language && text.length < MOST_COLOURED ? tokenize(text, language) : text)) {
    piece.split("\n").forEach((part, at) => {
      if (at) lines.push([]);
      if (part) lines.at(-1).push(type ? html`<span data-token=${type}>${part}</span>` : part);
    });
  }
  return lines;
}

/** Browsers offer the clipboard only on HTTPS and on loopback. */
export const CopyButton = ({ text, label = "Copy" }) =>
  navigator.clipboard &&
  html`
    <${Button}
      kind="quiet"
      icon=${Copy}
      label=${label}
      onClick=${() => attempt(navigator.clipboard.writeText(text), "Copied")}
    />
  `;

export function Snippet({ text, language }) {
  const lines = useMemo(() => highlight(text.slice(0, MOST_SHOWN), language), [text, language]);
  return html`
    <div class="snippet">
      <pre tabindex="0">${lines.map((line, at) => [at ? "\n" : "", line])}</pre>
      ${text.length > MOST_SHOWN && html`<small>Only the first ${plural(MOST_SHOWN, "character")} are shown.</small>`}
      <${CopyButton} text=${text} />
    </div>
  `;
}
