/** The index that a draw falls on, or -1 if no weight is above 0. */
export function weightedIndex(weights: readonly number[], random: () => number): number {
  let left = random() * weights.reduce((total, weight) => total + weight, 0);
  const drawn = weights.findIndex((weight) => {
    left -= weight;
    return weight > 0 && left < 0;
  });
  return drawn < 0 ? weights.findLastIndex((weight) => weight > 0) : drawn;
}

/** A whole number from `low` to `high`. */
export function between(low: number, high: number, random: () => number): number {
  return Math.min(high, low + Math.floor(random() * (high - low + 1)));
}
