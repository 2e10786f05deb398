// The page's data, with names for what table.py and cells.py give by position.

const STATES = {
  current: ["✓", "up to date"],
  pending: ["↑", "pending"],
  drifted: ["≠", "drifted"],
  waiting: ["…", "waiting"],
  failed: ["✕", "failed"],
  suspended: ["‖", "suspended"],
  unknown: ["–", "not compared"],
};

const data = JSON.parse(document.getElementById("data").textContent);
const { texts, stacks, variables } = data;
const textsAt = (indexes) => indexes.map((index) => texts[index]);

// `value` stays an index, as equal values have the same one.
const cells = data.cells.map(([kind, value, spread, type, description, remark, chain, keys]) => ({
  kind, value, chain, keys,
  text: texts[value], spread: texts[spread], type: texts[type], description: texts[description], remark: texts[remark],
  comparable: kind === "value" || kind === "unset",
}));

function linkAt(index) {
  const [heading, value, supplier, where, template] = textsAt(data.links[index].slice(0, -1));
  return { heading, value, supplier, where, template, inputs: data.links[index].at(-1) };
}

for (const stack of stacks) {
  stack.marks = stack.marks.map(([kind, name, ...rest]) => {
    const [place, fate, old, next] = textsAt(rest);
    return { kind, name, place, fate, old, next };
  });
  stack.problems = stack.problems.map(([severity, names, ...rest]) => {
    const [message, where, hint] = textsAt(rest);
    return { severity, names, message, where, hint };
  });
  stack.marksByName = Map.groupBy(stack.marks, (mark) => mark.name);
}

const labelsOf = (stack) => Object.entries(stack.labels).map(([key, value]) => `${key}=${value}`);
const cellAt = (stack, variable) => cells[stack.cells[variable]];
const marksAt = (stack, variable) => stack.marksByName.get(variables[variable]) ?? [];
const problemsAt = (stack, variable) => stack.problems.filter(({ names }) => names.includes(variables[variable]));

// By key, the values that the stacks have for each label.
const labels = new Map();
for (const [key, value] of stacks.flatMap((stack) => Object.entries(stack.labels))) {
  labels.set(key, (labels.get(key) ?? new Set()).add(value));
}
