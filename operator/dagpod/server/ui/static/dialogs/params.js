// Form fields made from a DAG's Params. The server checks the values: this only gives each its type.
import { html } from "../vendor/preact.js";
import { parseJson, pretty } from "../lib/format.js";
import { Field } from "../parts/controls.js";

const typesOf = ({ rules }) => [rules.type ?? []].flat();
const show = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const nameOf = (param) => `param ${param.name}`;

/** The compiler lets a Param be null when only the DAG file knows its default. The form is for the other case. */
export function withPlainRules(param) {
  const [rules, other, ...more] = param.rules.anyOf ?? [];
  return other?.type === "null" && !more.length && param.default === null ? { ...param, rules } : param;
}

function kindOf(param) {
  if (param.rules.enum) return "choice";
  const declared = typesOf(param).filter((type) => type !== "null");
  const guessed = JSON.isRawJSON(param.default) ? "number" : typeof (param.default ?? "");
  const type = declared.length > 1 ? "any" : (declared[0] ?? guessed);
  return { boolean: "choice", string: "text", number: "number", integer: "number" }[type] ?? "json";
}

const choicesOf = (param) =>
  param.rules.enum ?? [true, false, ...(typesOf(param).includes("null") || param.default === null ? [null] : [])];

/** What the field holds at first. */
function initial(param) {
  const kind = kindOf(param);
  if (kind === "choice")
    return param.required
      ? ""
      : String(choicesOf(param).findIndex((choice) => pretty(choice) === pretty(param.default)));
  return param.default == null ? "" : kind === "json" ? pretty(param.default) : show(param.default);
}

export function readJson(text, what) {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`${what} is not valid JSON. ${error.message}`);
  }
}

function valueOf(param, text) {
  const kind = kindOf(param);
  // A default that only the DAG file knows is null here, so an untouched null is left out of the conf.
  if (text === initial(param) && !param.required) return param.default ?? undefined;
  if (kind === "choice") return choicesOf(param)[text];
  if (text === "" && (kind !== "text" || typesOf(param).includes("null"))) return null;
  if (kind === "text") return text;
  // A number input also allows 007 and .5, which JSON does not.
  return readJson(
    kind === "number" ? text.replace(/^(-?)0*(?=\d)/, "$1").replace(/^(-?)\./, (_, sign) => `${sign}0.`) : text,
    param.name,
  );
}

export const readParams = (params, fields) =>
  Object.fromEntries(params.map((param) => [param.name, valueOf(param, fields[nameOf(param)])]));

export function ParamField({ param }) {
  const { rules, required, description } = param;
  const kind = kindOf(param);
  const first = initial(param);
  const hint = [required && "Required.", description ?? rules.description_md, kind === "json" && "As JSON."]
    .filter(Boolean)
    .join(" ");
  const placeholder = required || first ? null : "Optional";
  const common = {
    label: rules.title ?? param.name,
    name: nameOf(param),
    hint,
    required,
    placeholder,
    readOnly: "const" in rules,
  };
  if (kind === "choice") {
    return html`
      <${Field} as="select" ...${common}>
        ${!(first in choicesOf(param)) && html`<option value=${first}></option>`}
        ${choicesOf(param).map(
          (choice, at) => html`
            <option value=${at} defaultSelected=${String(at) === first}>
              ${rules.values_display?.[show(choice)] ?? show(choice)}
            </option>
          `,
        )}
      <//>
    `;
  }
  if (kind === "json" || rules.format === "multiline" || first.includes("\n"))
    return html`<${Field} as="textarea" defaultValue=${first} ...${common} />`;
  const [min, max] = [rules.minimum, rules.maximum].map((limit) => (limit == null ? null : show(limit)));
  const date = rules.format === "date" && /^(\d{4}-\d\d-\d\d)?$/.test(first);
  const input = kind === "number" ? { type: "number", step: "any", min, max } : { type: date ? "date" : "text" };
  return html`<${Field} defaultValue=${first} ...${input} ...${common} />`;
}
