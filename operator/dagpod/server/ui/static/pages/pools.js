// The namespace's pools, and how full they are.
import { html } from "../vendor/preact.js";
import { dagpod } from "../lib/http.js";
import { Collection, strong, text } from "../parts/collection.js";
import { Field } from "../parts/controls.js";

const Fields = ({ row }) => html`
  <div class="pair">
    <${Field} label="Name" name="name" defaultValue=${row?.name} readOnly=${Boolean(row)} required />
    <${Field}
      label="Slots"
      name="slots"
      type="number"
      min="-1"
      defaultValue=${row?.slots}
      hint="-1 is no limit."
      required
    />
  </div>
  <${Field} label="Description" name="description" defaultValue=${row?.description} />
`;

const Use = ({ slots, occupied_slots: used }) =>
  slots < 0
    ? `${used}, with no limit`
    : html`
        <span class="meter"><i style=${{ width: `${100 * Math.min(1, slots ? used / slots : 0)}%` }}></i></span>
        ${used} of ${slots}
      `;

const kind = {
  title: "Pools",
  noun: "pool",
  path: "pools",
  id: "name",
  pattern: "pool_name_pattern",
  hint: "A pool limits how many of its tasks run at once.",
  columns: {
    Name: strong("name"),
    "Slots in use": Use,
    Waiting: text("scheduled_slots"),
    Description: text("description"),
  },
  Fields,
  replace: (name) => dagpod(["pools", name]),
  save: ({ name, slots, description }) => ({ name, slots: Number(slots), description: description || null }),
};

export const Pools = () => html`<${Collection} kind=${kind} />`;
