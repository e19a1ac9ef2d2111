/** Not `instanceof Object`, which is false across realms: in Jest or an edge sandbox, even for an `AbortSignal`. */
export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
