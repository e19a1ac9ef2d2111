/** Changes to a map, kept apart from it. */
export class PendingChanges<T> {
  readonly #base: { get(key: string): T | undefined };
  readonly #changes = new Map<string, T | undefined>();

  constructor(base: { get(key: string): T | undefined }) {
    this.#base = base;
  }

  get(key: string): T | undefined {
    return this.#changes.has(key) ? this.#changes.get(key) : this.#base.get(key);
  }

  set(key: string, value: T | undefined): void {
    this.#changes.set(key, value);
  }

  applyTo(target: { set(key: string, value: T): unknown; delete?(key: string): unknown }): void {
    for (const [key, value] of this.#changes) {
      if (value === undefined) target.delete?.(key);
      else target.set(key, value);
    }
  }
}
