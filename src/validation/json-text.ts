/** What a text holds as JSON. Anything else is given back as it is. */
export function fromJsonText(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}
