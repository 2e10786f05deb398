// How the stacks' values of one variable compare: there is a usual one, or a split between two, or neither.

const SPLIT_SHARE = 0.8; // of the stacks, that the two sides must have between them

function tally(peers, variable) {
  const holders = new Map();
  let declared = 0, total = 0, pending = 0;
  for (const stack of peers) {
    const cell = cellAt(stack, variable);
    if (cell) declared++;
    if (stack.marks.length && marksAt(stack, variable).some((mark) => mark.kind === "pending")) pending++;
    if (cell?.comparable) {
      total++;
      holders.set(cell.value, (holders.get(cell.value) ?? 0) + 1);
    }
  }
  const ranked = [...holders].sort((a, b) => b[1] - a[1]);
  const [most = 0, second = 0] = ranked.slice(0, 2).map(([, number]) => number);
  // Where no value has half of the stacks and no two have nearly all, as with names, nothing stands out.
  const hasUsual = most * 2 >= total && most > second;
  const isSplit = !hasUsual && second > 1 && most + second >= total * SPLIT_SHARE;
  const common = ranked.slice(0, hasUsual ? 1 : isSplit ? 2 : 0).map(([value]) => value);
  const outliers = common.length ? total - most - (isSplit ? second : 0) : 0;
  return { ranked, declared, total, pending, common, isSplit, outliers };
}

// "outlier", a split's "first" or "second" side, "varied", or "" for the usual value and for what is not compared.
function toneOf(cell, { common, isSplit }) {
  if (!cell?.comparable) return "";
  if (!common.length) return "varied";
  const side = common.indexOf(cell.value);
  return side < 0 ? "outlier" : isSplit ? ["first", "second"][side] : "";
}

// The last labels' comparison is kept, since typing a search does not change it.
let lastComparison = null;

function compare(chosenLabels) {
  const key = JSON.stringify([...chosenLabels]);
  if (lastComparison?.key !== key) {
    const peers = stacks.filter((stack) => [...chosenLabels].every(([name, value]) => stack.labels[name] === value));
    lastComparison = { key, peers, tallies: variables.map((_, variable) => tally(peers, variable)) };
  }
  return lastComparison;
}
