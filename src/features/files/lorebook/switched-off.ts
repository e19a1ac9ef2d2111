import * as lenient from "../../../validation/lenient";
import { type ImportProblem, readEach } from "../export-file";

/** The ids of the folders that are disabled, or lie inside one that is. */
export function switchedOff(
  path: string,
  containers: unknown,
  problems: ImportProblem[],
): Set<string | undefined> {
  const children = new Map<unknown, string[]>();
  const off = new Set<string | undefined>();
  const schema = lenient.object({ id: lenient.text, enabled: lenient.flag, parentFolderId: lenient.text });
  for (const { id, enabled, parentFolderId: parent } of readEach(path, containers ?? [], schema, problems)) {
    if (typeof id !== "string" || !id) continue;
    if (enabled === false) off.add(id);
    if (!children.get(parent)?.push(id)) children.set(parent, [id]);
  }
  // A set's iterator also visits what is added meanwhile.
  for (const id of off) for (const child of children.get(id) ?? []) off.add(child);
  return off;
}
