// A page of one of the REST API's collections, as a table.
import { html } from "../vendor/preact.js";
import { airflow } from "../lib/http.js";
import { SECOND, useLive } from "../lib/live.js";
import { route } from "../lib/route.js";
import { PAGE, pageOffset, Pager } from "./controls.js";
import { Empty, Pending, Table } from "./display.js";

/** `items` is the field of the answer that holds the rows. The children say what to do when there are none. */
export function Listing({ path, query, items, empty, children, ...table }) {
  const { q } = route.use().query;
  const { data, error } = useLive(airflow(path, { ...query, limit: PAGE, offset: pageOffset() }), {
    every: 3 * SECOND,
    keep: true,
  });
  if (!data) return html`<${Pending} error=${error} />`;
  if (!data.total_entries)
    return q ? html`<${Empty} title="Nothing matches" />` : html`<${Empty} title=${empty}>${children}<//>`;
  return html`
    <${Table} rows=${data[items]} ...${table} />
    <${Pager} total=${data.total_entries} />
  `;
}
