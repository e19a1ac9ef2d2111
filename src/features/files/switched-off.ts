import { readFlag, readText } from "../fields";
import { type ImportProblem, itemsAt, readEach } from "./export-file";

/** The ids of the folders or groups that are disabled, or lie inside one that is. */
export function switchedOff(
  path: string,
  containers: unknown,
  parentField: string,
  problems: ImportProblem[],
): Set<string | undefined> {
  const children = new Map<string | undefined, string[]>();
  const off = new Set<string | undefined>();
  readEach(itemsAt(path, containers ?? []), problems, (container) => {
    const id = readText(container.id, "id");
    const parent = readText(container[parentField], parentField);
    if (!id) return;
    if (readFlag(container.enabled, "enabled") === false) off.add(id);
    if (!children.get(parent)?.push(id)) children.set(parent, [id]);
  });
  // A set's iterator also visits what is added meanwhile.
  for (const id of off) for (const child of children.get(id) ?? []) off.add(child);
  return off;
}
