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
  /** One timing may be of a cold start or of one chat's text, so it is no estimate yet. */
  isOnly: boolean;
}

/** How long a provider's requests take, kept apart by size, so that one chat's long ones mislead nobody else. */
export class Pace {
  readonly #bySize: (Timing | undefined)[] = [];

  record(size: number, ms: number): void {
    const at = performance.now();
    const last = this.#fresh(classOf(size));
    const firstMs = Math.min(ms, last?.meanMs ?? ms);
    const known = last && !last.isOnly ? last : { meanMs: firstMs, deviationMs: 0, fastestMs: firstMs };
    const error = Math.min(ms, MAX_SURPRISE * known.meanMs + 1) - known.meanMs;
    this.#bySize[classOf(size)] = {
      meanMs: known.meanMs + error / 4,
      deviationMs: known.deviationMs + (Math.abs(error) - known.deviationMs) / 4,
      fastestMs: Math.min(known.fastestMs, ms),
      latestMs: ms,
      at,
      isOnly: !last,
    };
  }

  /** A request ran out of time after `ms`. A near miss shows that they take longer now; a stall or a tiny deadline does not. */
  missed(size: number, ms: number): void {
    if (ms >= this.usualMs(size) && ms < 2 * this.safeMs(size)) this.record(size, 1.5 * ms);
  }

  /** 0 until two requests that were no larger have been timed. */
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

  fastestMs(size: number): number {
    return this.#nearest(size)?.fastestMs ?? 0;
  }

  /** Fewer are sent at once from now on, so each should take this long. */
  expect(size: number, ms: number): void {
    Object.assign(this.#nearest(size) ?? {}, { meanMs: ms, latestMs: ms, deviationMs: 0 });
  }

  /** The server has become slower of itself, so its earlier best says nothing. */
  forgetFastest(size: number): void {
    const timing = this.#nearest(size);
    if (timing) timing.fastestMs = timing.meanMs;
  }

  #nearest(size: number): Timing | undefined {
    for (let sizeClass = classOf(size); sizeClass >= 0; sizeClass--) {
      const timing = this.#fresh(sizeClass);
      if (timing && !timing.isOnly) return timing;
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
