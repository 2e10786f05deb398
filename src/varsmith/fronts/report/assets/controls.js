// The filters and the footer. They show the reader's choices, and hold none of their own.

const labelSelects = new Map();

function addFilters(choose) {
  for (const key of [...labels.keys()].sort()) {
    const options = [...labels.get(key)].sort().map((value) => new Option(`${key}: ${value}`, value));
    const select = element("select", "", new Option(`${key}: all`), ...options);
    select.setAttribute("aria-label", `Label ${key}`);
    select.addEventListener("change", () => {
      const chosen = [...labelSelects].filter(([, each]) => each.selectedIndex > 0);
      choose({ labels: new Map(chosen.map(([name, each]) => [name, each.value])) });
    });
    labelSelects.set(key, select);
    byId("labels").append(select);
  }
  for (const [state, [symbol, words]] of Object.entries(STATES)) {
    const number = stacks.filter((stack) => stack.states.includes(state)).length;
    if (!number) continue;
    const button = element("button", state, `${symbol} ${number.toLocaleString("en")} ${words}`);
    button.dataset.state = state;
    button.addEventListener("click", () => choose({ state: readChoices().state === state ? "" : state }));
    byId("states").append(button);
  }
  // One run of typing is one step for Back.
  let typingIn = null;
  for (const name of ["search", "variables"]) {
    byId(name).addEventListener("input", () => {
      choose({ [name]: byId(name).value }, { isNewStep: typingIn !== name });
      typingIn = name;
    });
    byId(name).addEventListener("blur", () => (typingIn = null));
  }
  addEventListener("popstate", () => (typingIn = null));
  byId("outliers").addEventListener("input", () => choose({ outliers: byId("outliers").checked }));
  byId("views").hidden = !data.graph.length;
}

function showChoices(choices) {
  for (const name of ["search", "variables"]) {
    if (byId(name).value !== choices[name]) byId(name).value = choices[name];
  }
  byId("outliers").checked = choices.outliers;
  for (const [key, select] of labelSelects) {
    const values = [...select.options].map((option) => option.value);
    select.selectedIndex = choices.labels.has(key) ? values.indexOf(choices.labels.get(key), 1) : 0;
  }
  for (const button of byId("states").children) button.setAttribute("aria-pressed", button.dataset.state === choices.state);
  byId("show-table").setAttribute("aria-pressed", !choices.graph);
  byId("show-graph").setAttribute("aria-pressed", choices.graph);
  for (const node of document.querySelectorAll(".of-table")) node.hidden = choices.graph;
  for (const node of document.querySelectorAll(".of-graph")) node.hidden = !choices.graph;
}

function showCounts(view, { graph }) {
  const first = view.page * PAGE_ROWS, total = view.rows.length, isPaged = total > PAGE_ROWS && !graph;
  const range = isPaged ? `${first + 1}–${first + pageRows(view).length} of ` : "";
  byId("shown").textContent = range + count(total, "stack") + (graph ? "" : `, ${count(view.columns.length, "variable")}`);
  byId("empty").hidden = total > 0;
  byId("pager").hidden = !isPaged;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= total;
}

byId("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const dark = settings.theme ? settings.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  settings.theme = dark ? "light" : "dark";
});
