// The namespace's Variables.
import { html } from "../vendor/preact.js";
import { dagpod } from "../lib/http.js";
import { Collection, strong, text } from "../parts/collection.js";
import { Field } from "../parts/controls.js";

const Fields = ({ row, whole }) => html`
  <${Field} label="Key" name="key" defaultValue=${row?.key} readOnly=${Boolean(row)} required />
  <${Field} as="textarea" label="Value" name="value" defaultValue=${whole} />
  <${Field} label="Description" name="description" defaultValue=${row?.description} />
`;

const kind = {
  title: "Variables",
  noun: "Variable",
  path: "variables",
  id: "key",
  pattern: "variable_key_pattern",
  hint: html`Tasks read them with <code>Variable.get</code> and <code>{{ var.value.KEY }}</code>.`,
  columns: {
    Key: strong("key"),
    Value: (row) => html`<span class="text mono">${row.value?.slice(0, 1000)}</span>`,
    Description: text("description"),
  },
  Fields,
  whole: (key) => dagpod("variables", { key }),
  replace: (key) => dagpod(["variables", key]),
  save: ({ key, value, description }) => ({ key, value, description: description || null }),
};

export const Variables = () => html`<${Collection} kind=${kind} />`;
