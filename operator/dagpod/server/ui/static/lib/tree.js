// A DAG's tasks inside their groups, and which groups the user has opened. A group starts folded.
import { useEffect, useMemo, useState } from "../vendor/preact.js";
import { view } from "./http.js";
import { ONCE, useLive } from "./live.js";

/** A version never changes, so it is read once. */
export const useStructure = (dag_id, version) =>
  useLive(version && view("structure", { dag_id, version }), { every: ONCE, keep: true });

/** Nodes are `{key, id, label, parent, taskIds}`. A group's has `children`, and a task's has `task`. */
function build({ tasks, groups }) {
  const root = { children: [], taskIds: [] };
  const specs = new Map(groups.map((group) => [group.id, group]));
  const made = new Map();
  const add = (node) => (node.parent.children.push(node), node);
  function groupNode(id) {
    if (id == null) return root;
    if (!made.has(id)) {
      const { parent, label, mapped, tooltip } = specs.get(id);
      const fields = { key: `group ${id}`, id, label: label ?? id, mapped, tooltip, children: [], taskIds: [] };
      made.set(id, add({ ...fields, parent: groupNode(parent) }));
    }
    return made.get(id);
  }
  const leaves = new Map();
  for (const task of tasks) {
    const { id, mapped } = task;
    const prefix = `${task.group}.`;
    const label = task.display_name ?? (task.group && id.startsWith(prefix) ? id.slice(prefix.length) : id);
    const leaf = add({ key: `task ${id}`, id, label, mapped, task, taskIds: [id], parent: groupNode(task.group) });
    leaves.set(id, leaf);
    for (let node = leaf.parent; node; node = node.parent) node.taskIds.push(id);
  }
  return { root, leaves, groups: [...made.values()] };
}

function* visible(node, open, depth) {
  for (const child of node.children) {
    yield { ...child, depth };
    if (open.has(child.key)) yield* visible(child, open, depth + 1);
  }
}

/** The groups around the task `shown` open by themselves. */
export function useTree(structure, shown) {
  const tree = useMemo(() => build(structure), [structure]);
  const [open, setOpen] = useState(new Set());
  useEffect(() => {
    const around = [];
    for (let node = tree.leaves.get(shown)?.parent; node?.key; node = node.parent) around.push(node.key);
    if (around.some((key) => !open.has(key))) setOpen(open.union(new Set(around)));
  }, [tree, shown]);
  const allOpen = tree.groups.every((group) => open.has(group.key));
  return {
    ...tree,
    open,
    allOpen,
    rows: useMemo(() => [...visible(tree.root, open, 0)], [tree, open]),
    toggle: (key) => setOpen(open.symmetricDifference(new Set([key]))),
    toggleAll: () => setOpen(new Set(allOpen ? [] : tree.groups.map((group) => group.key))),
  };
}
