/** A copy to keep. The engine makes a part of a string a view, which would hold the whole of it in memory. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}
