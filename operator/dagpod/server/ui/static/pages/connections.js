// The namespace's Connections.
import { html } from "../vendor/preact.js";
import { pretty } from "../lib/format.js";
import { dagpod } from "../lib/http.js";
import { Collection, strong, text } from "../parts/collection.js";
import { Field } from "../parts/controls.js";

const TYPES = [
  "aws",
  "fs",
  "generic",
  "google_cloud_platform",
  "hive_cli",
  "http",
  "mysql",
  "postgres",
  "smtp",
  "spark",
  "ssh",
];

function Fields({ row, whole = {} }) {
  const field = (label, name, more) => html`
    <${Field} label=${label} name=${name} defaultValue=${whole[name]} ...${more} />
  `;
  const extra = typeof (whole.extra ?? "") === "string" ? whole.extra : pretty(whole.extra);
  const id = { defaultValue: row?.connection_id, readOnly: Boolean(row) };
  // An input would drop the line breaks of a password that is a key.
  const secret = whole.password?.includes("\n")
    ? { as: "textarea" }
    : { type: "password", autocomplete: "new-password" };
  return html`
    <div class="pair">
      ${field("Connection id", "connection_id", { ...id, required: true })}
      ${field("Type", "conn_type", { required: true, list: "connection-types" })}
      <datalist id="connection-types">${TYPES.map((type) => html`<option value=${type} />`)}</datalist>
    </div>
    <div class="pair">${field("Host", "host")}${field("Port", "port", { type: "number", min: 0, max: 65535 })}</div>
    <div class="pair">${field("Login", "login")}${field("Password", "password", secret)}</div>
    <div class="pair">${field("Schema", "schema")}${field("Description", "description")}</div>
    ${field("Extra", "extra", { as: "textarea", defaultValue: extra, placeholder: "{}", hint: "A JSON object." })}
  `;
}

const kind = {
  title: "Connections",
  noun: "Connection",
  path: "connections",
  id: "connection_id",
  pattern: "connection_id_pattern",
  hint: "Each is kept as a Secret in this namespace.",
  columns: {
    Id: strong("connection_id"),
    Type: text("conn_type"),
    Host: text("host"),
    Port: text("port"),
    Login: text("login"),
    Description: text("description"),
  },
  Fields,
  whole: (id) => dagpod("connections", { connection_id: id }),
  replace: (id) => dagpod(["connections", id]),
  save: (fields) => ({
    ...Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, value || null])),
    host: fields.host.trim() || null,
    conn_type: fields.conn_type.trim(),
    port: fields.port ? Number(fields.port) : null,
  }),
};

export const Connections = () => html`<${Collection} kind=${kind} />`;
