// The data's shape is set in table.py. A user's text reaches the page only as text nodes.
"use strict";

const PAGE_ROWS = 50;
const FIXED_COLUMNS = 2; // the stack's name and its state
const CELL_CHARACTERS = 120;
const LISTED_VALUES = 50;
const STATES = {
  current: ["✓", "up to date"],
  pending: ["↑", "pending"],
  drifted: ["≠", "drifted"],
  failed: ["✕", "failed"],
  suspended: ["‖", "suspended"],
  unknown: ["–", "not compared"],
};

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { texts, stacks, variables } = data;
const cells = data.cells.map(([kind, value, spread, type, description, chain, keys]) => ({
  kind, value, spread, type, description, chain, keys,
  comparable: kind === "value" || kind === "unset",
}));
const grid = byId("grid");
const labelFilters = new Map();
// `row` counts through all pages, and is -1 in the headings. A tally compares one variable's values.
const view = { state: null, tallies: [], rows: [], columns: [], page: 0, row: 0, column: 0 };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const labelsOf = (stack) => Object.entries(stack.labels).map(([key, value]) => `${key}=${value}`);
const cellAt = (stack, variable) => cells[stack.cells[variable]];
const marksAt = (stack, variable) => stack.marks.filter(([, name]) => name === variables[variable]);
const termsIn = (id) => byId(id).value.toLowerCase().split(/\s+/).filter(Boolean);

// Comparing and filtering

function tally(peers, variable) {
  const holders = new Map();
  let declared = 0, total = 0;
  for (const stack of peers) {
    const cell = cellAt(stack, variable);
    if (cell) declared++;
    if (cell?.comparable) {
      total++;
      holders.set(cell.value, (holders.get(cell.value) ?? 0) + 1);
    }
  }
  const ranked = [...holders].sort((a, b) => b[1] - a[1]);
  const [value, most] = ranked[0] ?? [null, 0];
  // Where no value has half of the stacks, as with names, there is nothing to differ from.
  const usual = most * 2 >= total && most > (ranked[1]?.[1] ?? 0) ? value : null;
  return { ranked, declared, total, most, usual, outliers: usual === null ? 0 : total - most };
}

function isOutlier(stack, variable) {
  const cell = cellAt(stack, variable), { usual } = view.tallies[variable];
  return Boolean(cell?.comparable) && usual !== null && cell.value !== usual;
}

function matches(term) {
  const known = new Map();
  const inText = (text) => {
    if (!known.has(text)) known.set(text, texts[text].toLowerCase().includes(term));
    return known.get(text);
  };
  return (stack) =>
    [stack.name, ...labelsOf(stack)].some((text) => text.toLowerCase().includes(term)) ||
    view.columns.some((variable) => cellAt(stack, variable) && inText(cellAt(stack, variable).value));
}

function filter() {
  // Labels choose the stacks that are compared. A search only hides rows, or what it found would stop standing out.
  const wanted = [...labelFilters].filter(([, select]) => select.selectedIndex > 0);
  const peers = stacks.filter((stack) => wanted.every(([key, select]) => stack.labels[key] === select.value));
  const names = termsIn("variables"), onlyOutliers = byId("outliers").checked;
  view.tallies = variables.map((_, variable) => tally(peers, variable));
  view.columns = [...variables.keys()].filter(
    (variable) =>
      view.tallies[variable][onlyOutliers ? "outliers" : "declared"] &&
      (!names.length || names.some((name) => variables[variable].toLowerCase().includes(name))),
  );
  const tests = termsIn("search").map(matches);
  if (view.state) tests.push((stack) => stack.state === view.state);
  if (onlyOutliers) tests.push((stack) => view.columns.some((variable) => isOutlier(stack, variable)));
  view.rows = peers.filter((stack) => tests.every((test) => test(stack)));
  Object.assign(view, { page: 0, row: view.rows.length ? 0 : -1, column: 0 });
  byId("details").hidden = true;
  drawPage();
}

// The table

function heading(name, summary, className) {
  const node = element("th", "", name, element("small", className, summary));
  node.scope = "col";
  return node;
}

function variableHeading(variable) {
  const { ranked, outliers } = view.tallies[variable];
  if (outliers) return heading(variables[variable], `◆ ${count(outliers, "outlier")}`, "some");
  const summary = ranked.length > 1 ? count(ranked.length, "value") : ranked.length ? "one value" : "not compared";
  return heading(variables[variable], summary);
}

function sign(symbol, meaning, className) {
  const node = element("b", className, symbol);
  node.setAttribute("role", "img");
  node.setAttribute("aria-label", meaning);
  node.title = meaning;
  return node;
}

function valueCell(stack, variable) {
  const cell = cellAt(stack, variable);
  if (!cell) return element("td");
  const outlier = isOutlier(stack, variable);
  const kinds = [...new Set(marksAt(stack, variable).map(([kind]) => kind))];
  const tone = outlier ? "outlier" : cell.comparable && view.tallies[variable].usual === null ? "varied" : "";
  return element(
    "td", `${cell.kind} ${tone}`,
    outlier && sign("◆", "differs from most"),
    ...kinds.map((kind) => sign(...STATES[kind], kind)),
    texts[cell.value].slice(0, CELL_CHARACTERS),
  );
}

function stateOf(stack) {
  const version = stack.version ? `v${stack.version}${stack.pinned ? " pinned" : ""} · ` : "";
  return [version, element("span", stack.state, STATES[stack.state].join(" "))];
}

function stackRow(stack) {
  const name = element("th", "", stack.name);
  name.scope = "row";
  const warned = stack.problems.some(([severity]) => severity === "warning");
  const state = element("td", "state", ...stateOf(stack), warned && sign(" !", "has warnings", "warning"));
  return element("tr", "", name, state, ...view.columns.map((variable) => valueCell(stack, variable)));
}

function drawPage() {
  const first = view.page * PAGE_ROWS, rows = view.rows.slice(first, first + PAGE_ROWS), total = view.rows.length;
  const fixed = [heading("Stack", `${total.toLocaleString("en")} shown`), heading("State", "active version")];
  const head = element("tr", "", ...fixed, ...view.columns.map(variableHeading));
  grid.replaceChildren(element("thead", "", head), element("tbody", "", ...rows.map(stackRow)));
  const range = total > PAGE_ROWS ? `${first + 1}–${first + rows.length} of ` : "";
  byId("shown").textContent = `${range}${count(total, "stack")}, ${count(view.columns.length, "variable")}`;
  byId("empty").hidden = total > 0;
  byId("pager").hidden = total <= PAGE_ROWS;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= total;
  byId("scroller").scrollTop = 0;
  byId("scroller").style.scrollPaddingLeft = `${fixed[0].offsetWidth}px`;
  current().tabIndex = 0;
}

const current = () => grid.rows[view.row < 0 ? 0 : (view.row % PAGE_ROWS) + 1].cells[view.column];

function moveTo(row, column, { focus = true } = {}) {
  for (const name of ["tabindex", "aria-selected"]) current().removeAttribute(name);
  view.row = Math.max(-1, Math.min(row, view.rows.length - 1));
  view.column = Math.max(0, Math.min(column, FIXED_COLUMNS + view.columns.length - 1));
  const page = view.row < 0 ? view.page : Math.floor(view.row / PAGE_ROWS);
  if (page !== view.page) {
    view.page = page;
    drawPage();
  }
  current().tabIndex = 0;
  if (!byId("details").hidden) drawDetails();
  if (!focus) return;
  current().focus({ preventScroll: true });
  current().scrollIntoView({ block: "nearest", inline: "nearest" });
}

// The details

const section = (title, items) => (items.length ? [element("h3", "", title), element("ol", "", ...items)] : []);
const item = (className, label, main, ...notes) =>
  element("li", className, label && element("b", "", label), main, ...notes.filter(Boolean).map((note) => element("small", "", note)));
const markItem = ([kind, name, text]) => item(kind, kind, element("code", "", name), texts[text]);

function linkItem(index) {
  const [first, value, holder, where] = data.links[index].map((text) => texts[text]);
  return item(["wins", "merged", "shadowed"].includes(first) ? first : "note", first, element("code", "", value), holder, where);
}

function cellDetails(stack, variable) {
  const cell = cellAt(stack, variable), title = element("h2", "", variables[variable]);
  if (!cell) return [title, element("p", "", `No such variable is known in ${stack.name}.`)];
  const { usual, most, total } = view.tallies[variable];
  return [
    title,
    element("p", "", [stack.name, texts[cell.type]].filter(Boolean).join(" · ")),
    element("p", "", texts[cell.description]),
    element("pre", "", texts[cell.spread]),
    !stack.complete && element("p", "warning", "A source of this stack was not read, and may hold a stronger value."),
    isOutlier(stack, variable) &&
      element("p", "", `◆ ${most} of ${count(total, "stack")} have `, element("code", "", texts[usual])),
    ...section("Sources, strongest first", cell.chain.map(linkItem)),
    ...section("Where each key comes from", cell.keys.map(linkItem)),
    ...section("Changes", marksAt(stack, variable).map(markItem)),
  ];
}

function stackDetails(stack) {
  const problem = ([severity, message, ...notes]) =>
    item(severity, severity, element("span", "", texts[message]), ...notes.map((text) => texts[text]));
  const event = ([time, action, outcome, version, who]) =>
    item("note", version && `v${version}`, element("span", "", `${action} ${outcome}`), `${time} · ${who}`);
  return [
    element("h2", "", stack.name),
    element("p", "", ...stateOf(stack)),
    element("p", "", labelsOf(stack).join(" · ")),
    ...section("Problems", stack.problems.map(problem)),
    ...section("Changes", stack.marks.map(markItem)),
    ...section("Targets", stack.targets.map((text) => item("note", "", element("span", "", texts[text])))),
    ...section("Latest history", stack.events.map(event)),
  ];
}

function variableDetails(variable) {
  const { ranked, declared } = view.tallies[variable];
  const values = ranked.slice(0, LISTED_VALUES).map(([value, holders]) =>
    item("note", "", element("code", "", texts[value]), count(holders, "stack")));
  return [
    element("h2", "", variables[variable]),
    element("p", "", `In ${count(declared, "stack")}. Sensitive values are not compared.`),
    ...section(ranked.length > LISTED_VALUES ? `The ${LISTED_VALUES} most common values` : "Values", values),
  ];
}

function drawDetails() {
  const stack = view.rows[view.row], variable = view.columns[view.column - FIXED_COLUMNS];
  let parts = [element("p", "", "Choose a stack, a variable or a value.")];
  if (variable !== undefined) parts = stack ? cellDetails(stack, variable) : variableDetails(variable);
  else if (stack) parts = stackDetails(stack);
  byId("detail").replaceChildren(...parts.filter(Boolean));
  current().setAttribute("aria-selected", "true");
}

function showDetails(shown) {
  byId("details").hidden = !shown;
  moveTo(view.row, view.column);
}

// The controls

function addLabelFilters() {
  const labels = new Map();
  for (const [key, value] of stacks.flatMap((stack) => Object.entries(stack.labels))) {
    labels.set(key, (labels.get(key) ?? new Set()).add(value));
  }
  for (const key of [...labels.keys()].sort()) {
    const options = [...labels.get(key)].sort().map((value) => new Option(`${key}: ${value}`, value));
    const select = element("select", "", new Option(`${key}: all`), ...options);
    select.setAttribute("aria-label", `Label ${key}`);
    select.addEventListener("change", filter);
    labelFilters.set(key, select);
    byId("labels").append(select);
  }
}

function addStateFilters() {
  for (const [state, [symbol, words]] of Object.entries(STATES)) {
    const number = stacks.filter((stack) => stack.state === state).length;
    if (!number) continue;
    const button = element("button", state, `${symbol} ${number.toLocaleString("en")} ${words}`);
    button.setAttribute("aria-pressed", "false");
    button.addEventListener("click", () => {
      view.state = view.state === state ? null : state;
      for (const each of byId("states").children) each.setAttribute("aria-pressed", each === button && !!view.state);
      filter();
    });
    byId("states").append(button);
  }
}

grid.addEventListener("click", (event) => {
  const cell = event.target.closest("th, td");
  if (!cell) return;
  const index = cell.parentElement.rowIndex;
  byId("details").hidden = false;
  moveTo(index ? view.page * PAGE_ROWS + index - 1 : -1, cell.cellIndex);
});

grid.addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey) return;
  const { row, column } = view;
  const place = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row < 0 ? view.page * PAGE_ROWS : row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [Math.max(0, row - PAGE_ROWS), column],
    PageDown: [row + PAGE_ROWS, column],
    Home: [event.ctrlKey ? 0 : row, 0],
    End: [event.ctrlKey ? Infinity : row, Infinity],
  }[event.key];
  if (place) moveTo(...place);
  else if (event.key === "Enter" || event.key === " ") showDetails(true);
  else return;
  event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.type === "search";
  if (event.key === "/" && !typing) byId("search").focus();
  else if (event.key === "Escape" && !byId("details").hidden) showDetails(false);
  else if (typing && (event.key === "Enter" || event.key === "ArrowDown")) moveTo(view.row, view.column);
  else return;
  event.preventDefault();
});

for (const id of ["search", "variables", "outliers"]) byId(id).addEventListener("input", filter);
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => moveTo((view.page + step) * PAGE_ROWS, view.column, { focus: false }));
}
byId("close").addEventListener("click", () => showDetails(false));
byId("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const dark = settings.theme ? settings.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  settings.theme = dark ? "light" : "dark";
});

addLabelFilters();
addStateFilters();
filter();
