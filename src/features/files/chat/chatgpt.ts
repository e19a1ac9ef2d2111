import { type Fields, isFields } from "../../../validation/is-object";

const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});

/** The visible messages on the branch of a ChatGPT conversation that was open, as `[place, message]`. */
export function openBranch({ mapping, current_node }: Fields): [string, unknown][] {
  const nodes = new Map(Object.entries(fieldsOf(mapping)).map(([id, node]) => [id, fieldsOf(node)]));
  const parents = new Set(Array.from(nodes.values(), ({ parent }) => parent));
  const branch: [string, unknown][] = [];
  let id = nodes.has(current_node as string)
    ? (current_node as string)
    : [...nodes.keys()].findLast((one) => !parents.has(one));
  // Each node is taken out as it is passed, so a cycle ends the walk.
  for (let node = nodes.get(id ?? ""); node; node = nodes.get(id ?? "")) {
    nodes.delete(id as string);
    const message = toMessage(fieldsOf(node.message), id);
    if (message) branch.push([`mapping.${id}`, message]);
    id = node.parent as string | undefined;
  }
  return branch.reverse();
}

function toMessage(
  { author, content, recipient, metadata }: Fields,
  id: string | undefined,
): Fields | undefined {
  const [{ role }, { content_type: type, parts }] = [fieldsOf(author), fieldsOf(content)];
  if (
    role === "tool" ||
    (recipient ?? "all") !== "all" ||
    fieldsOf(metadata).is_visually_hidden_from_conversation
  )
    return undefined;
  if (!["text", "multimodal_text", undefined].includes(type as string) || !Array.isArray(parts))
    return undefined;
  const text = parts.filter((part) => typeof part === "string" && part).join("\n");
  return text.trim() ? { role, content: text, id } : undefined;
}
