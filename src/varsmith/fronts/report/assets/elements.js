// Building the page's parts. A user's text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function sign(symbol, meaning, className) {
  const node = element("b", className, symbol);
  node.setAttribute("role", "img");
  node.setAttribute("aria-label", meaning);
  node.title = meaning;
  return node;
}

// A long name wraps after its separators, as it does after a hyphen, so that all of it can be read.
const breakable = (name) => name.split(/(?<=.{20}[_/.])/).flatMap((part) => [part, element("wbr")]);

function stateOf(stack) {
  const version = stack.version ? `v${stack.version}${stack.pinned ? " pinned" : ""} · ` : "";
  const states = stack.states.flatMap((state) => [" ", element("span", state, STATES[state].join(" "))]);
  return [version, ...states.slice(1)];
}
