// From the address to the page, and from clicks and keys back to the address.

const CLOSED = { stack: "", variable: "" };
const clamp = (number, least, most) => Math.max(least, Math.min(number, most));

let view; // what `filtered` gives, with the page and the keyboard's row and column

function draw() {
  const choices = readChoices();
  view = filtered(choices);
  const row = view.rows.findIndex((stack) => stack.name === choices.stack);
  const column = view.columns.indexOf(variables.indexOf(choices.variable));
  const lastPage = Math.max(Math.ceil(view.rows.length / PAGE_ROWS) - 1, 0);
  view.page = row >= 0 ? Math.floor(row / PAGE_ROWS) : Math.min(choices.page - 1, lastPage);
  view.row = row >= 0 || column >= 0 || !view.rows.length ? row : view.page * PAGE_ROWS;
  view.column = column >= 0 ? column + FIXED_COLUMNS : 0;
  showChoices(choices);
  showCounts(view, choices);
  scroller.scrollTo(0, 0);
  if (choices.graph) drawGraph(view);
  else drawGrid(view);
  drawSelection(choices)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Gives the cell or the stack's button that is selected, if one is.
function drawSelection(choices) {
  const stack = stacks.find(({ name }) => name === choices.stack), variable = variables.indexOf(choices.variable);
  const wasHidden = byId("details").hidden;
  drawDetails(view, stack, variable);
  if (choices.graph) {
    if (wasHidden !== byId("details").hidden) drawGraph(view); // it has another width now
    selectInGraph(stack);
    return picture.querySelector('[aria-pressed="true"]');
  }
  for (const name of ["tabindex", "aria-selected"]) grid.querySelector(`[${name}]`)?.removeAttribute(name);
  const cell = currentCell(view);
  cell.tabIndex = 0;
  if (byId("details").hidden) return null;
  cell.setAttribute("aria-selected", "true");
  return cell;
}

// Another filter starts from the first page, with the details closed.
function choose(changes, { isNewStep = true } = {}) {
  writeChoices({ ...readChoices(), ...CLOSED, page: 1, ...changes }, { isNewStep });
  draw();
}

function select(changes) {
  const choices = { ...readChoices(), ...changes };
  writeChoices(choices, { isNewStep: false });
  return drawSelection(choices);
}

function moveTo(row, column, { opens = !byId("details").hidden, focuses = true } = {}) {
  view.row = clamp(row, -1, view.rows.length - 1);
  view.column = clamp(column, 0, FIXED_COLUMNS + view.columns.length - 1);
  const page = view.row < 0 ? view.page : Math.floor(view.row / PAGE_ROWS);
  if (page !== view.page) {
    view.page = page;
    scroller.scrollTop = 0;
    drawGrid(view);
    showCounts(view, { graph: false });
  }
  const stack = view.rows[view.row]?.name ?? "", variable = variables[view.columns[view.column - FIXED_COLUMNS]] ?? "";
  select({ page: page + 1, ...(opens ? { stack, variable } : CLOSED) });
  if (!focuses) return;
  currentCell(view).focus({ preventScroll: true });
  currentCell(view).scrollIntoView({ block: "nearest", inline: "nearest" });
}

function closeDetails() {
  const { graph, stack } = readChoices();
  if (!graph) return moveTo(view.row, view.column, { opens: false });
  select(CLOSED);
  [...picture.querySelectorAll("button")].find((node) => node.dataset.stack === stack)?.focus();
}

grid.addEventListener("click", (event) => {
  const cell = event.target.closest("th, td");
  if (!cell) return;
  const index = cell.parentElement.rowIndex;
  moveTo(index ? view.page * PAGE_ROWS + index - 1 : -1, cell.cellIndex, { opens: true });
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
  else if (event.key === "Enter" || event.key === " ") moveTo(row, column, { opens: true });
  else return;
  event.preventDefault();
});

picture.addEventListener("click", (event) => {
  const node = event.target.closest("button");
  if (node) select({ ...CLOSED, stack: node.dataset.stack }).focus();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.type === "search", goesOn = event.key === "Enter" || event.key === "ArrowDown";
  if (event.key === "/" && !typing) byId("search").focus();
  else if (event.key === "Escape" && !byId("details").hidden) closeDetails();
  else if (typing && goesOn && picture.hidden) moveTo(view.row, view.column);
  else if (typing && goesOn) picture.querySelector("button:not(.faint)")?.focus();
  else return;
  event.preventDefault();
});

for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => moveTo((view.page + step) * PAGE_ROWS, view.column, { focuses: false }));
}
byId("close").addEventListener("click", closeDetails);
byId("show-table").addEventListener("click", () => choose({ graph: false, stack: readChoices().stack }));
byId("show-graph").addEventListener("click", () => choose({ graph: true, stack: readChoices().stack }));
scroller.addEventListener("scroll", () => picture.hidden && fillWindow(view));
addEventListener("resize", () => (picture.hidden ? fillWindow(view) : draw()));
addEventListener("popstate", draw);
// A browser may put back what the controls held when the page was left.
addEventListener("pageshow", () => showChoices(readChoices()));

addFilters(choose);
draw();
