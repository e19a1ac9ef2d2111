export const byId = (id) => document.getElementById(id);

/** Children are nodes or plain text, so nothing that a user typed is ever read as HTML. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function show(output, text, tone = "") {
  Object.assign(output, { textContent: text, className: tone });
}
