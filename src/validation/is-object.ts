/** Not `instanceof Object`, which is false across realms: in Jest or an edge sandbox, even for an `AbortSignal`. */
export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return isObject(value) && !Array.isArray(value);
}
