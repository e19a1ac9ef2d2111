import { safeLog, softmax, sum } from "../policy/odds";

/** One case for the fit. Yes/no and choices share a form: `softmax(scale × log p + a bias on some outcomes)`. */
export interface Observation {
  readonly probabilities: readonly number[];
  /** For each bias, the outcome that gets it, such as yes or "none of these"; -1 for none. */
  readonly biased: readonly number[];
  readonly expected: number;
}

export interface Fit {
  readonly scale: number;
  readonly biases: readonly number[];
  /** The negative log-likelihood of the labels. */
  readonly loss: number;
}

/** For each outcome, what the scale and each bias are multiplied by. */
interface Row {
  readonly features: readonly (readonly number[])[];
  readonly expected: number;
}

/** Keeps the fit finite when the model separates the cases perfectly. */
const RIDGE = 0.05;
/** A profile never turns a model's order of answers around. */
const SMALLEST_SCALE = 0.01;
const MAX_SWEEPS = 200;

/** The weights that change nothing: a scale of 1 and no bias. */
const neutral = (at: number): number => Number(at === 0);

function predict({ features }: Row, weights: readonly number[]): number[] {
  return softmax(features.map((values) => sum(values.map((value, at) => value * (weights[at] as number)))));
}

function lossOf(rows: readonly Row[], weights: readonly number[]): number {
  const penalty = (RIDGE / 2) * sum(weights.map((weight, at) => (weight - neutral(at)) ** 2));
  return penalty - sum(rows.map((row) => Math.log(predict(row, weights)[row.expected] ?? 0)));
}

function newtonStep(rows: readonly Row[], weights: readonly number[], at: number): number {
  let slope = RIDGE * ((weights[at] as number) - neutral(at));
  let curvature = RIDGE;
  for (const row of rows) {
    const predicted = predict(row, weights);
    const values = row.features.map((features) => features[at] as number);
    const mean = sum(predicted.map((p, outcome) => p * (values[outcome] as number)));
    slope += mean - (values[row.expected] as number);
    curvature += sum(predicted.map((p, outcome) => p * ((values[outcome] as number) - mean) ** 2));
  }
  return slope / curvature;
}

/** The weights after a damped Newton step in one of them; the same array if that gains nothing. */
function improve(rows: readonly Row[], weights: readonly number[], at: number): readonly number[] {
  const step = newtonStep(rows, weights, at);
  const floor = at === 0 ? SMALLEST_SCALE : Number.NEGATIVE_INFINITY;
  const current = lossOf(rows, weights);
  const better = [1, 1 / 4, 1 / 16, 1 / 256]
    .map((share) => weights.with(at, Math.max(floor, (weights[at] as number) - share * step)))
    .find((candidate) => lossOf(rows, candidate) < current - 1e-8);
  return better ?? weights;
}

/** The scale and biases under which the labels are likeliest (Platt scaling). */
export function fit(observations: readonly Observation[]): Fit {
  const rows = observations.map(({ probabilities, biased, expected }) => ({
    features: probabilities.map((p, outcome) => [
      safeLog(p),
      ...biased.map((each) => Number(each === outcome)),
    ]),
    expected,
  }));
  let weights: readonly number[] = [SMALLEST_SCALE, ...(observations[0]?.biased ?? []).map(() => 0)];
  for (let sweeps = 0; sweeps < MAX_SWEEPS; sweeps++) {
    const before = weights;
    for (const at of before.keys()) weights = improve(rows, weights, at);
    if (weights === before) break;
  }
  const [scale = 1, ...biases] = weights.map((weight) => Math.round(weight * 1000) / 1000 || 0);
  return { scale, biases, loss: lossOf(rows, weights) };
}
