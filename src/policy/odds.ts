/** Keeps the log-odds of a rounded 0 or 1 finite. */
const FLOOR = 1e-9;

export function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

export function safeLog(probability: number): number {
  return Math.log(Math.max(probability, FLOOR));
}

export function logOdds(probability: number): number {
  return safeLog(probability) - safeLog(1 - probability);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function softmax(logits: readonly number[]): number[] {
  const highest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp(logit - highest));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}
