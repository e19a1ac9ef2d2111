import { sum } from "../policy/odds";

/** A figure with its 95% interval. */
export interface Estimate {
  readonly value: number;
  readonly low: number;
  readonly high: number;
}

const Z_95 = 1.96;
const RESAMPLES = 500;

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** Wilson's interval, which stays sensible near 0 and 1. */
export function proportion(hits: number, count: number): Estimate {
  const spread = Z_95 * Math.sqrt((hits * (count - hits)) / count + Z_95 ** 2 / 4);
  const [centre, weight] = [hits + Z_95 ** 2 / 2, count + Z_95 ** 2];
  return {
    value: hits / count,
    low: Math.max(0, (centre - spread) / weight),
    high: Math.min(1, (centre + spread) / weight),
  };
}

/** The spread of a statistic over resamples, around its value. Seeded, so the same cases give the same report. */
export function bootstrap<T>(items: readonly T[], statistic: (sample: readonly T[]) => number): Estimate {
  let seed = 1;
  const draw = (): T => {
    seed = (seed * 48_271) % 2_147_483_647;
    return items[seed % items.length] as T;
  };
  const resampled = Array.from({ length: RESAMPLES }, () => statistic(items.map(draw))).sort((a, b) => a - b);
  const quantile = (share: number): number => resampled[Math.floor(share * RESAMPLES)] as number;
  const value = statistic(items);
  // Resampling inflates a calibration error, so the raw quantiles could lie wholly above the value.
  const shift = value - quantile(0.5);
  return { value, low: Math.max(0, quantile(0.025) + shift), high: Math.min(1, quantile(0.975) + shift) };
}
