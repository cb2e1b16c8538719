// Markdown, drawn from its tokens and never through HTML. Raw HTML shows as text, and an image as a link to it.
import { Lexer } from "../vendor/marked.js";
import { h, html, useMemo } from "../vendor/preact.js";
import { Snippet } from "./source.js";

const LANGUAGES = { python: "python", py: "python", bash: "bash", sh: "bash", json: "json", yaml: "yaml" };

const draw = (tokens) => tokens.map((token) => (KINDS[token.type] ?? (() => token.raw))(token));
const within = (tag) => (token) => h(tag, null, draw(token.tokens));
const cells = (row, tag) => html`<tr>${row.map(within(tag))}</tr>`;

const anchor = (href, inside) =>
  /^(https?:\/\/|mailto:)/i.test(href)
    ? html`<a href=${href} target="_blank" rel="noopener noreferrer">${inside}</a>`
    : inside;

const KINDS = {
  space: () => null,
  def: () => null,
  hr: () => html`<hr />`,
  br: () => html`<br />`,
  heading: (token) => within(`h${Math.min(6, token.depth + 2)}`)(token),
  paragraph: within("p"),
  blockquote: within("blockquote"),
  strong: within("strong"),
  em: within("em"),
  del: within("del"),
  escape: (token) => token.text,
  text: (token) => (token.tokens ? draw(token.tokens) : token.text),
  codespan: (token) => html`<code>${token.text}</code>`,
  code: ({ text, lang }) => html`
    <${Snippet} text=${text} language=${Object.hasOwn(LANGUAGES, lang) && LANGUAGES[lang]} />
  `,
  link: (token) => anchor(token.href, draw(token.tokens)),
  image: (token) => anchor(token.href, token.text || token.href),
  list: (token) => h(token.ordered ? "ol" : "ul", { start: token.start || null }, token.items.map(within("li"))),
  table: (token) => html`
    <table>
      <thead>${cells(token.header, "th")}</thead>
      <tbody>${token.rows.map((row) => cells(row, "td"))}</tbody>
    </table>
  `,
};

/** A docstring's lines are indented like the code around it, except perhaps its first. */
function dedent(text) {
  const indents = [...text.matchAll(/\n([ \t]*)\S/g)].map((match) => match[1].length);
  const least = indents.reduce((a, b) => Math.min(a, b), 999);
  return text.replace(new RegExp(`^[ \\t]{0,${least}}`, "gm"), "");
}

export const Markdown = ({ text }) =>
  useMemo(() => html`<div class="prose">${draw(Lexer.lex(dedent(text)))}</div>`, [text]);
