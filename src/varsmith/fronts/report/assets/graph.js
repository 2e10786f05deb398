// The picture of the stacks' dependencies. picture.py lays it out, and the browser gives each box its size.

const SVG = "http://www.w3.org/2000/svg";
const ARROW = 6, BEND = 36; // pixels

const picture = byId("graph");
const drawnEdges = new Map();

// `member` is a stack's index, or the name of one that is not in the report.
function stackButton(member, shown) {
  const stack = stacks[typeof member === "number" ? member : -1];
  if (!stack) return element("span", "node outside", ...breakable(member), element("small", "", "not in this report"));
  const signs = stack.states.map((state) => sign(...STATES[state], state));
  const name = element("span", "", ...breakable(stack.name));
  const node = element("button", `node ${stack.states[0]} ${shown.has(stack) ? "" : "faint"}`, ...signs, name);
  node.dataset.stack = stack.name;
  return node;
}

function box(members, shown, caption) {
  if (!members.length) return element("div", "box lane");
  const nodes = element("div", "nodes", ...members.map((member) => stackButton(member, shown)));
  if (members.length === 1 && !caption) return element("div", "box", nodes);
  return element("div", "box several", element("small", "", count(members.length, "stack"), caption), nodes);
}

// An edge into a lane has no head, and runs on to the lane's far end.
function edgePaths(from, to, origin, { isLane }) {
  const [x1, y1] = [from.right - origin.left, from.top + from.height / 2 - origin.top];
  const [x2, y2] = [to.left - origin.left, to.top + to.height / 2 - origin.top];
  const tail = x2 - ARROW, line = `M${x1} ${y1}C${x1 + BEND} ${y1} ${tail - BEND} ${y2} ${tail} ${y2}`;
  if (isLane) return [`${line}H${to.right - origin.left}`, ""];
  return [line, `M${x2} ${y2}L${tail} ${y2 - ARROW / 1.5}V${y2 + ARROW / 1.5}Z`];
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Once the part is on the page.
function edgesOf(node, { columns, edges }) {
  const boxes = columns.flat(), origin = node.getBoundingClientRect();
  const places = [...node.querySelectorAll(".box")].map((each) => each.getBoundingClientRect());
  return shape("svg", { "aria-hidden": "true" }, ...edges.map((edge) => {
    const [from, to, reads] = edge;
    const paths = edgePaths(places[from], places[to], origin, { isLane: !boxes[to].length });
    const drawn = shape("g", { class: reads ? "edge reads" : "edge" }, ...paths.map((d) => shape("path", { d })));
    drawnEdges.set(edge, drawn);
    return drawn;
  }));
}

// The filters leave out a part that has none of their stacks, and fade the others in a part that has some.
function drawGraph(view) {
  const shown = new Set(view.rows);
  const parts = data.graph.filter(({ columns }) => columns.flat(2).some((member) => shown.has(stacks[member])));
  const nodes = parts.map(({ columns, edges }) => {
    const caption = edges.length ? "" : " with no dependency";
    const column = (boxes) => element("div", "column", ...boxes.map((members) => box(members, shown, caption)));
    return element("div", edges.length ? "part" : "part loose", ...columns.map(column));
  });
  picture.replaceChildren(...nodes);
  const drawings = nodes.map((node, index) => edgesOf(node, parts[index]));
  nodes.forEach((node, index) => node.prepend(drawings[index]));
}

// The edges that lead from the stack's box to the next stacks before it, or with `later` after it, and those stacks.
function neighbourhood(stack, { later }) {
  const index = stacks.indexOf(stack), [near, far] = later ? [0, 1] : [1, 0];
  const part = data.graph.find(({ columns }) => columns.flat(2).includes(index));
  if (!part) return { edges: [], names: [] };
  const boxes = part.columns.flat(), edgesAt = Map.groupBy(part.edges, (edge) => edge[near]);
  const edges = new Set(edgesAt.get(boxes.findIndex((members) => members.includes(index))));
  for (const edge of edges) {
    if (!boxes[edge[far]].length) edgesAt.get(edge[far]).forEach((next) => edges.add(next));
  }
  const members = new Set([...edges].flatMap((edge) => boxes[edge[far]]));
  const names = [...members].map((member) => (typeof member === "number" ? stacks[member].name : member));
  return { edges: [...edges], names: names.sort() };
}

function selectInGraph(stack) {
  for (const node of picture.querySelectorAll("button")) node.setAttribute("aria-pressed", node.dataset.stack === stack?.name);
  const chosen = new Set([false, true].flatMap((later) => neighbourhood(stack, { later }).edges));
  for (const [edge, drawn] of drawnEdges) drawn.classList.toggle("chosen", chosen.has(edge));
}
