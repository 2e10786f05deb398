// From the reader's choices to the rows and columns that are shown.

// Quotes and backslashes are left out on both sides, so text is found whether it is typed bare or as HCL spells it.
const searchable = (text) => text.toLowerCase().replace(/["'\\]/g, "");
const termsIn = (text) => searchable(text).split(/[\s,]+/).filter(Boolean);
const searchableCells = cells.map((cell) => searchable(cell.text));
const searchableStacks = new Map(stacks.map((stack) => [stack, searchable([stack.name, ...labelsOf(stack)].join("\n"))]));

// The stacks that have every term, and by index whether a cell has one. Every variable is searched, shown or not.
function search(candidates, terms) {
  const found = new Uint8Array(cells.length);
  let rows = candidates;
  for (const term of terms) {
    const holds = searchableCells.map((text) => text.includes(term));
    holds.forEach((does, index) => (found[index] |= does));
    rows = rows.filter((stack) => searchableStacks.get(stack).includes(term) || stack.cells.some((index) => holds[index]));
  }
  return { rows, found };
}

function filtered(choices) {
  // Labels choose the stacks that are compared. A search only hides rows, or what it found would stop standing out.
  const { peers, tallies } = compare(choices.labels);
  const names = termsIn(choices.variables), terms = termsIn(choices.search);
  const chosen = [...variables.keys()].filter((variable) => {
    const { declared, outliers, isSplit } = tallies[variable];
    const isNamed = !names.length || names.some((name) => variables[variable].toLowerCase().includes(name));
    return isNamed && (choices.outliers ? outliers || isSplit : declared);
  });
  const standsOut = (stack, variable) => toneOf(cellAt(stack, variable), tallies[variable]) !== "";
  const candidates = peers
    .filter((stack) => !choices.state || stack.states.includes(choices.state))
    .filter((stack) => !choices.outliers || chosen.some((variable) => standsOut(stack, variable)));
  const { rows, found } = search(candidates, terms);
  const hits = terms.length ? columnsWithHits(rows, chosen, terms, found) : [];
  return { rows, columns: [...new Set([...hits, ...chosen])], tallies, found };
}

// They are shown first. One that is filtered out comes back only if a row was found for nothing else.
function columnsWithHits(rows, chosen, terms, found) {
  const hasTerm = (stack, variable, term) => searchableCells[stack.cells[variable]]?.includes(term);
  const hits = chosen.filter((variable) => rows.some((stack) => found[stack.cells[variable]]));
  for (const term of terms) {
    for (const stack of rows.filter((each) => !searchableStacks.get(each).includes(term))) {
      if (!hits.some((variable) => hasTerm(stack, variable, term))) {
        hits.push(variables.findIndex((_, variable) => hasTerm(stack, variable, term)));
      }
    }
  }
  return hits;
}
