// The table. It draws one page of rows, and columns only as they come near the window, so typing stays quick.

const PAGE_ROWS = 50;
const FIXED_COLUMNS = 2; // the stack's name and its state
const COLUMNS_AT_ONCE = 12;
const CELL_CHARACTERS = 120;
const TONE_SIGNS = {
  outlier: ["◆", "differs from most"],
  first: ["◧", "one side of a split"],
  second: ["◨", "the other side of a split"],
};

const grid = byId("grid"), scroller = byId("scroller");

function heading(name, ...summaries) {
  const node = element("th", "", element("span", "", ...breakable(name)), element("small", "", ...summaries));
  node.scope = "col";
  return node;
}

function variableHeading(view, variable) {
  const { ranked, outliers, isSplit, pending } = view.tallies[variable];
  const summaries = [
    isSplit && element("span", "split", `split ${ranked[0][1]} / ${ranked[1][1]}`),
    outliers && element("span", "some", `◆ ${count(outliers, "outlier")}`),
  ].filter(Boolean);
  const plain = ranked.length > 1 ? count(ranked.length, "value") : ranked.length ? "one value" : "not compared";
  const unapplied = pending && element("span", "pending", `↑ ${pending}`);
  return heading(variables[variable], ...(summaries.length ? summaries : [element("span", "", plain)]), unapplied);
}

function valueCell(view, stack, variable) {
  const cell = cellAt(stack, variable);
  if (!cell) return element("td");
  const tone = toneOf(cell, view.tallies[variable]);
  const kinds = new Set(marksAt(stack, variable).map((mark) => mark.kind));
  const severities = problemsAt(stack, variable).map((problem) => problem.severity);
  const text = cell.text.slice(0, CELL_CHARACTERS);
  return element(
    "td", `${cell.kind} ${tone}`,
    severities.includes("error") && sign("✕", "has an error", "error"),
    severities.includes("warning") && sign("!", "has a warning", "warning"),
    TONE_SIGNS[tone] && sign(...TONE_SIGNS[tone]),
    ...["drifted", "pending"].map((kind) => kinds.has(kind) && sign(...STATES[kind], kind)),
    cell.kind === "mocked" && element("b", "tag", "mock"),
    view.found[stack.cells[variable]] ? element("mark", "", text) : text,
  );
}

function stackRow(stack) {
  const name = element("th", "", element("span", "", ...breakable(stack.name)));
  name.scope = "row";
  const warned = stack.problems.some((problem) => problem.severity === "warning");
  return element("tr", "", name, element("td", "state", ...stateOf(stack), warned && sign(" !", "has warnings", "warning")));
}

const pageRows = (view) => view.rows.slice(view.page * PAGE_ROWS, (view.page + 1) * PAGE_ROWS);
const drawnColumns = () => grid.rows[0].cells.length - FIXED_COLUMNS;

function drawColumns(view, upTo) {
  const more = view.columns.slice(drawnColumns(), upTo);
  grid.rows[0].append(...more.map((variable) => variableHeading(view, variable)));
  pageRows(view).forEach((stack, index) => {
    grid.rows[index + 1].append(...more.map((variable) => valueCell(view, stack, variable)));
  });
}

function fillWindow(view) {
  const isNearEnd = () => scroller.scrollWidth - scroller.scrollLeft < 1.2 * scroller.clientWidth;
  while (drawnColumns() < view.columns.length && isNearEnd()) drawColumns(view, drawnColumns() + COLUMNS_AT_ONCE);
}

function drawGrid(view) {
  const fixed = [heading("Stack", `${view.rows.length.toLocaleString("en")} shown`), heading("State", "active version")];
  grid.setAttribute("aria-colcount", FIXED_COLUMNS + view.columns.length);
  grid.replaceChildren(element("thead", "", element("tr", "", ...fixed)), element("tbody", "", ...pageRows(view).map(stackRow)));
  drawColumns(view, Math.max(COLUMNS_AT_ONCE, view.column));
  fillWindow(view);
  scroller.style.scrollPaddingLeft = `${fixed[0].offsetWidth}px`;
}

// The cell that the keyboard is on. `row` counts through all pages, and is -1 in the headings.
function currentCell(view) {
  if (view.column - FIXED_COLUMNS >= drawnColumns()) drawColumns(view, view.column + COLUMNS_AT_ONCE);
  return grid.rows[view.row < 0 ? 0 : (view.row % PAGE_ROWS) + 1].cells[view.column];
}
