import { safeLog, softmax, sum } from "../policy/odds";

/** One case for the fit. Yes/no and choices share a form: `softmax(scale × log p + bias on one outcome)`. */
export interface Observation {
  readonly probabilities: readonly number[];
  /** The outcome that gets the bias: yes, or "none of these". */
  readonly biased: number;
  readonly expected: number;
}

type Point = readonly [scale: number, bias: number];

/** Keeps the fit finite when the model separates the cases perfectly. */
const RIDGE = 0.05;
/** A profile never turns a model's order of answers around. */
const SMALLEST_SCALE = 0.01;
const MAX_STEPS = 100;

function predict({ probabilities, biased }: Observation, [scale, bias]: Point): number[] {
  return softmax(probabilities.map((p, index) => scale * safeLog(p) + (index === biased ? bias : 0)));
}

function loss(observations: readonly Observation[], point: Point): number {
  const penalty = (RIDGE / 2) * ((point[0] - 1) ** 2 + point[1] ** 2);
  return (
    penalty -
    sum(observations.map((observation) => Math.log(predict(observation, point)[observation.expected] ?? 0)))
  );
}

function newtonStep(observations: readonly Observation[], point: Point): Point {
  let [byScale, byBias] = [RIDGE * (point[0] - 1), RIDGE * point[1]];
  let [scaleScale, scaleBias, biasBias] = [RIDGE, 0, RIDGE];
  for (const observation of observations) {
    const { biased, expected } = observation;
    const predicted = predict(observation, point);
    const logs = observation.probabilities.map(safeLog);
    const meanLog = sum(predicted.map((p, index) => p * (logs[index] as number)));
    const centred = logs.map((log) => log - meanLog);
    const onBiased = predicted[biased] ?? 0;
    byScale -= centred[expected] as number;
    byBias += onBiased - Number(expected === biased);
    scaleScale += sum(predicted.map((p, index) => p * (centred[index] as number) ** 2));
    scaleBias += onBiased * (centred[biased] ?? 0);
    biasBias += onBiased * (1 - onBiased);
  }
  // At the scale's floor, only the bias is still free.
  if (point[0] <= SMALLEST_SCALE && byScale > 0) return [0, byBias / biasBias];
  const determinant = scaleScale * biasBias - scaleBias ** 2;
  return [
    (biasBias * byScale - scaleBias * byBias) / determinant,
    (scaleScale * byBias - scaleBias * byScale) / determinant,
  ];
}

/** The scale and bias under which the labels are likeliest (Platt scaling), by damped Newton steps. */
export function fitScaleAndBias(observations: readonly Observation[]): Point {
  let point: Point = [SMALLEST_SCALE, 0];
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const [scale, bias] = point;
    const step = newtonStep(observations, point);
    const current = loss(observations, point);
    const better = [1, 1 / 2, 1 / 4, 1 / 16, 1 / 256]
      .map((share): Point => [Math.max(SMALLEST_SCALE, scale - share * step[0]), bias - share * step[1]])
      .find((candidate) => loss(observations, candidate) < current - 1e-9);
    if (!better) break;
    point = better;
  }
  return [Number(point[0].toFixed(4)), Number(point[1].toFixed(4))];
}
