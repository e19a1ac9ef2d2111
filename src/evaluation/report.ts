import { sum } from "../policy/odds";
import type { Answer, AnsweredMultiChoice, MultiChoiceAnswer } from "../questions/answer";
import type { Reason } from "../questions/reason";
import type { LabelledCase } from "./cases";
import { bootstrap, type Estimate, mean, proportion } from "./statistics";

export interface CaseResult {
  readonly case: LabelledCase;
  readonly answer: Answer | MultiChoiceAnswer;
}

export interface Metrics {
  readonly cases: number;
  /** An unanswered case counts as wrong. */
  readonly accuracy: Estimate;
  /** The mean squared error of the probabilities: 0 is perfect, and always saying 0.5 gives 0.25. Of answered cases. */
  readonly brier: Estimate | undefined;
  /** The mean gap between a stated probability and how often it came true, over ten bins. Of answered cases. */
  readonly calibrationError: Estimate | undefined;
}

/** The answers whose probability fell in one tenth of the scale. */
export interface ReliabilityBin {
  readonly cases: number;
  readonly stated: number;
  readonly observed: number;
}

export interface Evaluation extends Metrics {
  readonly tasks: Readonly<Record<string, Metrics>>;
  /** How many cases went unanswered, by reason. */
  readonly unanswered: Readonly<Partial<Record<Reason, number>>>;
  readonly reliability: readonly ReliabilityBin[];
  /** The ten wrong answers that gave the right one the least probability. */
  readonly worstMisses: readonly (CaseResult & { readonly expectedProbability: number })[];
  /** Every case with its answer, in order. */
  readonly results: readonly CaseResult[];
}

interface Scored {
  readonly right: boolean;
  /** The probability of yes, or of the option picked, and whether that came true. */
  readonly stated: number;
  readonly cameTrue: boolean;
  readonly expectedProbability: number;
  readonly squaredError: number;
}

const BINS = 10;
const WORST_MISSES = 10;

function scoreOf({ case: { expected }, answer }: CaseResult): Scored | undefined {
  if (answer.status === "unanswered") return undefined;
  if ("probability" in answer) {
    const expectedProbability = expected ? answer.probability : 1 - answer.probability;
    const squaredError = (1 - expectedProbability) ** 2;
    return {
      right: answer.yes === expected,
      stated: answer.probability,
      cameTrue: expected === true,
      expectedProbability,
      squaredError,
    };
  }
  if ("choices" in answer) return scoreOfSet(answer, expected as readonly string[]);
  const picked = "level" in answer ? answer.level : answer.choice;
  // A fallback has no probability of its own, so calibration is judged by the option that the model favoured.
  const [favoured, stated] = Object.entries(answer.probabilities).reduce((best, one) =>
    one[1] > best[1] ? one : best,
  );
  const errors = Object.entries(answer.probabilities).map(
    ([name, p]) => (p - Number(name === expected)) ** 2,
  );
  return {
    right: picked === expected,
    ...("unsure" in answer && answer.unsure
      ? { stated, cameTrue: favoured === expected }
      : { stated: answer.probabilities[picked] ?? 0, cameTrue: picked === expected }),
    expectedProbability: answer.probabilities[String(expected)] ?? 0,
    // Halved, so that a choice of two scores as a yes/no does.
    squaredError: sum(errors) / 2,
  };
}

/** A multiple choice is right only if every option is. */
function scoreOfSet({ choices, probabilities }: AnsweredMultiChoice, expected: readonly string[]): Scored {
  const ofEach = (names: readonly string[]): number[] =>
    Object.entries(probabilities).map(([name, p]) => (names.includes(name) ? p : 1 - p));
  const product = (values: number[]): number => values.reduce((all, one) => all * one, 1);
  const right = choices.length === expected.length && expected.every((name) => choices.includes(name));
  return {
    right,
    stated: product(ofEach(choices)),
    cameTrue: right,
    expectedProbability: product(ofEach(expected)),
    squaredError: mean(ofEach(expected).map((p) => (1 - p) ** 2)),
  };
}

function reliabilityOf(scores: readonly Scored[]): ReliabilityBin[] {
  const bins = Array.from({ length: BINS }, (): Scored[] => []);
  for (const score of scores) bins[Math.min(BINS - 1, Math.floor(score.stated * BINS))]?.push(score);
  return bins
    .filter((bin) => bin.length > 0)
    .map((bin) => ({
      cases: bin.length,
      stated: mean(bin.map(({ stated }) => stated)),
      observed: mean(bin.map(({ cameTrue }) => Number(cameTrue))),
    }));
}

function calibrationErrorOf(scores: readonly Scored[]): number {
  return (
    sum(reliabilityOf(scores).map(({ cases, stated, observed }) => cases * Math.abs(stated - observed))) /
    scores.length
  );
}

function metricsOf(results: readonly CaseResult[]): Metrics {
  const scores = results.flatMap((result) => scoreOf(result) ?? []);
  const anyAnswered = scores.length > 0;
  return {
    cases: results.length,
    accuracy: proportion(scores.filter(({ right }) => right).length, results.length),
    brier: anyAnswered
      ? bootstrap(
          scores.map(({ squaredError }) => squaredError),
          mean,
        )
      : undefined,
    calibrationError: anyAnswered ? bootstrap(scores, calibrationErrorOf) : undefined,
  };
}

export function reportOn(results: readonly CaseResult[]): Evaluation {
  const tasks = [...new Set(results.flatMap((result) => result.case.task ?? []))];
  const unanswered: Partial<Record<Reason, number>> = {};
  for (const { answer } of results)
    if (answer.reason) unanswered[answer.reason] = (unanswered[answer.reason] ?? 0) + 1;
  const misses = results.flatMap((result) => {
    const score = scoreOf(result);
    return score && !score.right ? [{ ...result, expectedProbability: score.expectedProbability }] : [];
  });
  return {
    ...metricsOf(results),
    tasks: Object.fromEntries(
      tasks.map((task) => [task, metricsOf(results.filter((result) => result.case.task === task))]),
    ),
    unanswered,
    reliability: reliabilityOf(results.flatMap((result) => scoreOf(result) ?? [])),
    worstMisses: misses.sort((a, b) => a.expectedProbability - b.expectedProbability).slice(0, WORST_MISSES),
    results,
  };
}
