// What the reader has chosen. It is kept in the address alone, so a reload, a link and Back all give the same view.

const LABEL = "label.";

// A choice that this page has no control for, as in a link to an older report, is left out.
function readChoices() {
  const given = new URLSearchParams(location.hash.slice(1));
  const chosenLabels = [...given]
    .filter(([name]) => name.startsWith(LABEL))
    .map(([name, value]) => [name.slice(LABEL.length), value])
    .filter(([key, value]) => labels.get(key)?.has(value));
  return {
    search: given.get("search") ?? "",
    variables: given.get("variables") ?? "",
    outliers: given.has("outliers"),
    labels: new Map(chosenLabels),
    state: stacks.some((stack) => stack.states.includes(given.get("state"))) ? given.get("state") : "",
    graph: given.has("graph") && data.graph.length > 0,
    page: Math.max(Number.parseInt(given.get("page"), 10) || 1, 1),
    stack: given.get("stack") ?? "", // these two say whose details are open
    variable: given.get("variable") ?? "",
  };
}

// A new step is one that Back undoes.
function writeChoices(choices, { isNewStep }) {
  const { labels: chosenLabels, page, ...plain } = choices;
  const entries = [
    ...Object.entries({ ...plain, page: page > 1 && page }).filter(([, value]) => value),
    ...[...chosenLabels].map(([key, value]) => [LABEL + key, value]),
  ];
  const fragment = String(new URLSearchParams(entries));
  if (fragment !== location.hash.slice(1)) history[isNewStep ? "pushState" : "replaceState"](null, "", `#${fragment}`);
}
