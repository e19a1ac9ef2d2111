/** An estimate that nothing has renewed, because it keeps work from starting, must not hold for ever. */
const STALE_AFTER_MS = 30_000;
/** One stall says little about the next request. */
const MAX_SURPRISE = 4;

interface Timing {
  meanMs: number;
  deviationMs: number;
  fastestMs: number;
  latestMs: number;
  at: number;
}

/** How long a provider's requests take, kept apart by size, so that one chat's long ones mislead nobody else. */
export class Pace {
  readonly #bySize: (Timing | undefined)[] = [];

  record(size: number, ms: number): void {
    const at = performance.now();
    const known = this.#fresh(classOf(size)) ?? { meanMs: ms, deviationMs: 0, fastestMs: ms };
    const error = Math.min(ms, MAX_SURPRISE * known.meanMs + 1) - known.meanMs;
    this.#bySize[classOf(size)] = {
      meanMs: known.meanMs + error / 4,
      deviationMs: known.deviationMs + (Math.abs(error) - known.deviationMs) / 4,
      fastestMs: Math.min(known.fastestMs, ms),
      latestMs: ms,
      at,
    };
  }

  /** 0 until a request that was no larger has been timed. */
  usualMs(size: number): number {
    return this.#nearest(size)?.meanMs ?? 0;
  }

  /** A time within which nearly all end. */
  safeMs(size: number): number {
    const { meanMs = 0, deviationMs = 0 } = this.#nearest(size) ?? {};
    return meanMs + Math.max(meanMs / 10, 3 * deviationMs);
  }

  /** Whether requests take far longer than they can, as when they wait inside the server. */
  isSlowedDown(size: number): boolean {
    const timing = this.#nearest(size);
    return timing !== undefined && Math.min(timing.latestMs, timing.meanMs) > 2 * timing.fastestMs;
  }

  #nearest(size: number): Timing | undefined {
    for (let sizeClass = classOf(size); sizeClass >= 0; sizeClass--) {
      const timing = this.#fresh(sizeClass);
      if (timing) return timing;
    }
    return undefined;
  }

  #fresh(sizeClass: number): Timing | undefined {
    const timing = this.#bySize[sizeClass];
    return timing && performance.now() - timing.at < STALE_AFTER_MS ? timing : undefined;
  }
}

function classOf(size: number): number {
  return Math.round(Math.log2(Math.max(1, size)));
}
