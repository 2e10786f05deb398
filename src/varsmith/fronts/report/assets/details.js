// The panel beside the table: one cell, one stack, or one variable.

const LISTED = 50;
const STANDINGS = ["wins", "merged", "shadowed"];

const code = (text, className) => element("code", className, text);
const paragraph = (className, ...parts) => parts.some(Boolean) && element("p", className, ...parts);
const section = (title, items) => (items.length ? [element("h3", "", title), element("ol", "", ...items)] : []);

function item(className, label, main, ...notes) {
  const smalls = notes.filter(Boolean).map((note) => element("small", "", note));
  return element("li", className, label && element("b", "", label), main, ...smalls);
}

const problemItem = ({ severity, message, where, hint }) => item(severity, severity, element("span", "", message), where, hint);

function markItem({ kind, name, place, fate, old, next }, { isNamed }) {
  const change = old && element("div", "change", code(old, "old"), " → ", code(next, "new"));
  return item(kind, kind, element("span", "", isNamed && code(name), change), `${place}: ${fate}`);
}

const templateLine = (template) => template && element("div", "template", "from ", code(template));

// Each input stands under the template that read it.
function inputList(inputs) {
  const lists = [element("ol", "inputs")];
  for (const [depth, index] of inputs) {
    const { heading, value, supplier, where, template } = linkAt(index);
    const node = item("note", "", element("span", "", code(heading), " = ", code(value)), `${supplier} · ${where}`);
    lists[depth].append(node);
    lists[depth + 1] = element("ol", "inputs");
    if (template) node.append(templateLine(template), lists[depth + 1]);
  }
  return lists[0];
}

function linkItem(index) {
  const { heading, value, supplier, where, template, inputs } = linkAt(index);
  const node = item(STANDINGS.includes(heading) ? heading : "note", heading, code(value), supplier, where);
  if (template) node.append(templateLine(template), inputList(inputs));
  return node;
}

function comparison(cell, tallied) {
  const tone = toneOf(cell, tallied), { ranked, total, common } = tallied;
  if (!TONE_SIGNS[tone]) return [];
  return ranked.slice(0, common.length).map(([value, holders]) =>
    paragraph("", `${holders} of ${count(total, "stack")} have `, code(texts[value])));
}

function cellDetails(view, stack, variable) {
  const cell = cellAt(stack, variable), title = element("h2", "", variables[variable]);
  if (!cell) return [title, paragraph("", `No such variable is known in ${stack.name}.`)];
  return [
    title,
    paragraph("", [stack.name, cell.type].filter(Boolean).join(" · ")),
    paragraph("", cell.description),
    element("pre", "", cell.spread),
    paragraph("warning", cell.remark),
    !stack.complete && paragraph("warning", "A source of this stack was not read, and may hold a stronger value."),
    ...comparison(cell, view.tallies[variable]),
    ...section("Problems", problemsAt(stack, variable).map(problemItem)),
    ...section("Changes", marksAt(stack, variable).map((mark) => markItem(mark, { isNamed: false }))),
    ...section("Sources, strongest first", cell.chain.map(linkItem)),
    ...section("Where each key comes from", cell.keys.map(linkItem)),
  ];
}

function listed(names) {
  const more = names.length > LISTED && `and ${names.length - LISTED} more`;
  const lines = names.slice(0, LISTED).map((name) => element("div", "", name));
  return names.length ? [item("note", "", element("span", "names", ...lines), more)] : [];
}

function stackDetails(stack) {
  const target = ([text, awaits]) =>
    item("note", "", element("span", "", texts[text]), awaits && "It awaits approval. `varsmith plan` says how to give it.");
  const event = ([time, action, outcome, version, who]) =>
    item("note", version && `v${version}`, element("span", "", `${action} ${outcome}`), `${time} · ${who}`);
  return [
    element("h2", "", stack.name),
    paragraph("", ...stateOf(stack)),
    paragraph("", labelsOf(stack).join(" · ")),
    ...section("Problems", stack.problems.map(problemItem)),
    ...section("Changes", stack.marks.map((mark) => markItem(mark, { isNamed: mark.name !== "" }))),
    ...section("Depends on", listed(neighbourhood(stack, { later: false }).names)),
    ...section("Needed by", listed(neighbourhood(stack, { later: true }).names)),
    ...section("Targets", stack.targets.map(target)),
    ...section("Latest history", stack.events.map(event)),
  ];
}

function variableDetails(view, variable) {
  const { ranked, declared, pending } = view.tallies[variable];
  const values = ranked.slice(0, LISTED).map(([value, holders]) => item("note", "", code(texts[value]), count(holders, "stack")));
  return [
    element("h2", "", variables[variable]),
    paragraph("", `In ${count(declared, "stack")}. Sensitive, unknown and mocked values are not compared.`),
    pending > 0 && paragraph("", `It is not yet applied in ${count(pending, "stack")}.`),
    ...section(ranked.length > LISTED ? `The ${LISTED} most common values` : "Values", values),
  ];
}

// `variable` is -1 for none. With no stack either, the panel is closed.
function drawDetails(view, stack, variable) {
  let parts = [];
  if (variable >= 0) parts = stack ? cellDetails(view, stack, variable) : variableDetails(view, variable);
  else if (stack) parts = stackDetails(stack);
  byId("detail").replaceChildren(...parts.filter(Boolean));
  byId("details").hidden = !parts.length;
}
