// A page of things that can be added, edited and deleted: Variables, Connections and pools.
import { Pencil, Plus, Trash2 } from "../vendor/icons.js";
import { html } from "../vendor/preact.js";
import { act, airflow } from "../lib/http.js";
import { ONCE, useLive } from "../lib/live.js";
import { route } from "../lib/route.js";
import { Button, SearchBox } from "./controls.js";
import { Confirm, Dialog, opens } from "./dialog.js";
import { Pending } from "./display.js";
import { Listing } from "./listing.js";

/** Lists hide secrets, so an edit starts from what `whole` gives: else saving would store the mask. */
function Editor({ noun, path, id, row, whole, Fields, save, replace }) {
  const name = row?.[id];
  const { data, error } = useLive(row && whole?.(name), { every: ONCE });
  const title = row ? `Edit ${name}` : `Add a ${noun}`;
  if (row && whole && !data) return error && html`<${Dialog} title=${title}><${Pending} error=${error} /><//>`;
  async function submit(fields) {
    const body = save({ ...fields, [id]: name ?? fields[id].trim() });
    const { [id]: key, ...rest } = body;
    await (row ? act("PUT", replace(key), rest) : act("POST", airflow(path), body));
    return `Saved ${key}`;
  }
  return html`
    <${Dialog} title=${title} submit="Save" onSubmit=${submit}><${Fields} row=${row} whole=${data?.[name]} /><//>
  `;
}

/** `kind` is `{title, noun, path, id, pattern, hint, columns, Fields, save, replace, whole}`. */
export function Collection({ kind }) {
  const { title, noun, path, id, pattern, hint, columns } = kind;
  const remove = (name) => act("DELETE", airflow([path, name])).then(() => `Deleted ${name}`);
  const confirm = (name) => ({
    title: `Delete ${name}?`,
    text: `Tasks that use this ${noun} will no longer find it.`,
    submit: "Delete",
    onSubmit: () => remove(name),
  });
  const actions = (row) => html`
    <div class="row">
      <${Button}
        kind="quiet"
        data-cell
        icon=${Pencil}
        label="Edit ${row[id]}"
        onClick=${opens(Editor, { ...kind, row })}
      />
      <${Button}
        kind="quiet"
        data-cell
        icon=${Trash2}
        label="Delete ${row[id]}"
        onClick=${opens(Confirm, confirm(row[id]))}
      />
    </div>
  `;
  return html`
    <div class="page stack">
      <div class="row">
        <h1>${title}</h1>
        <div class="row end">
          <${SearchBox} label="Search ${noun}s" />
          <${Button} kind="primary" icon=${Plus} onClick=${opens(Editor, kind)}>Add<//>
        </div>
      </div>
      <${Listing}
        path=${path}
        query=${{ [pattern]: route.use().query.q }}
        items=${path}
        id=${id}
        empty="No ${noun}s yet"
        columns=${{ ...columns, "(Actions)": actions }}
      >
        ${hint}
      <//>
    </div>
  `;
}

export const strong = (field) => (row) => html`<strong>${row[field]}</strong>`;
export const text = (field) => (row) => html`<span class="text">${row[field]}</span>`;
