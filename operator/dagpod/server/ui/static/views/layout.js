// Where the graph's boxes and edges go. A folded group is one box, which takes over its tasks' edges.
import { Graph, layout } from "../vendor/dagre.js";

const MOST_BOXES = 400;
const MOST_EDGES = 1500;
const HEIGHT = 54;

const width = (node) => Math.min(280, Math.max(156, 70 + 7.4 * node.label.length));

function boxOf(tree, taskId) {
  let box = tree.leaves.get(taskId);
  for (let node = box.parent; node.key; node = node.parent) if (!tree.open.has(node.key)) box = node;
  return box.key;
}

function edgesOf(tree) {
  const edges = new Map();
  for (const { id, task } of tree.leaves.values()) {
    for (const upstream of task.after) {
      const [from, to] = [boxOf(tree, upstream), boxOf(tree, id)];
      const label = Object.hasOwn(task.labels, upstream) ? task.labels[upstream] : null;
      if (from !== to) edges.set(JSON.stringify([from, to]), { from, to, label });
    }
  }
  return [...edges.values()];
}

/** The keys of the boxes nearest to one, as many as can be laid out in a moment. */
function nearest(start, keys, edges) {
  const touching = Map.groupBy(
    edges.flatMap(({ from, to }) => [
      [from, to],
      [to, from],
    ]),
    ([key]) => key,
  );
  const found = new Set();
  let count = 0;
  for (const seed of [start, ...keys]) {
    const queue = new Set([seed]);
    for (const key of queue) {
      if (found.has(key)) continue;
      const others = (touching.get(key) ?? []).map(([, other]) => other);
      count += others.filter((other) => found.has(other)).length;
      if (found.size === MOST_BOXES || count > MOST_EDGES) return found;
      found.add(key);
      others.forEach((other) => queue.add(other));
    }
  }
  return found;
}

export function isLarge(tree) {
  return tree.rows.length > MOST_BOXES || edgesOf(tree).length > MOST_EDGES;
}

function curve(points) {
  const bends = points.slice(1).map(({ x, y }, at) => {
    const middle = (points[at].x + x) / 2;
    return `C${middle} ${points[at].y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${points[0].x} ${points[0].y}${bends.join("")}`;
}

/** `{width, height, boxes, edges, hidden}`. Of a graph that is too large, the part around the task `centre`. */
export function arrange(tree, centre) {
  const all = edgesOf(tree);
  const closed = tree.rows.filter((row) => !tree.open.has(row.key)).map((row) => row.key);
  const kept = nearest(tree.leaves.has(centre) ? boxOf(tree, centre) : closed[0], closed, all);
  const hidden = closed.length - kept.size;
  for (const row of tree.rows.toReversed()) if (kept.has(row.key) && row.parent.key) kept.add(row.parent.key);
  const rows = tree.rows.filter((row) => kept.has(row.key));
  const edges = all.filter(({ from, to }) => kept.has(from) && kept.has(to));

  const graph = new Graph({ compound: true }).setGraph({
    rankdir: "LR",
    nodesep: 22,
    ranksep: 40,
    edgesep: 40,
    marginx: 8,
    marginy: 8,
  });
  for (const row of rows) graph.setNode(row.key, tree.open.has(row.key) ? {} : { width: width(row), height: HEIGHT });
  for (const row of rows) if (row.parent.key) graph.setParent(row.key, row.parent.key);
  for (const { from, to, label } of edges.toReversed())
    graph.setEdge(from, to, label ? { width: 7 * label.length, height: 16, labelpos: "c" } : {});
  layout(graph);

  const side = (key, sign) => ({ x: graph.node(key).x + (sign * graph.node(key).width) / 2, y: graph.node(key).y });
  return {
    hidden,
    width: graph.graph().width,
    height: graph.graph().height,
    boxes: rows.map((row) => {
      const { x, y, width, height } = graph.node(row.key);
      return { ...row, left: x - width / 2, top: y - height / 2, width, height };
    }),
    edges: edges.map((edge) => {
      const { points, x, y } = graph.edge(edge.from, edge.to);
      const between = points.length > 3 || edge.label ? points.slice(1, -1) : [];
      return { ...edge, x, y, path: curve([side(edge.from, 1), ...between, side(edge.to, -1)]) };
    }),
  };
}
