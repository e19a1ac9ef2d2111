/**
 * Measures a provider on labelled cases, and fits a calibration profile to it.
 *
 * @module yeanay/evaluation
 */
export { type CalibrateOptions, calibrate } from "./calibrate";
export type { LabelledCase } from "./cases";
export { type EvaluateOptions, evaluate, rescore } from "./evaluate";
export { parseCases } from "./parse-cases";
export type { CaseResult, Evaluation, Metrics, ReliabilityBin } from "./report";
export type { Estimate } from "./statistics";
