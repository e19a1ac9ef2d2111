export const byId = (id) => document.getElementById(id);

/** Children are nodes or plain text, so nothing that a user typed is ever read as HTML. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export async function call(name, body = {}, signal = undefined) {
  const response = await fetch(`/api/${name}`, { method: "POST", body: JSON.stringify(body), signal }).catch(
    (cause) => {
      throw new Error("The app's server does not answer. Is it still running?", { cause });
    },
  );
  const result = await response.json();
  if (!response.ok) throw new Error(result.message);
  return result;
}

export function show(output, text, tone = "") {
  Object.assign(output, { textContent: text, className: tone });
}
