/**
 * Ask a small model yes/no, choice and score questions about a conversation.
 *
 * @module yeanay
 */
export type { ProviderInfo } from "./client/asking-client";
export { type ChainOptions, chain, type Provider, type ProviderChain } from "./client/chain";
export type { DecidedItem, DecideEachOptions } from "./client/decide-each";
export type { Availability } from "./client/dispatcher";
export type { ClientEvents, DebugEntry, Problem } from "./client/events";
export type {
  AskOptions,
  CallDefaults,
  CallOptions,
  PrepareOptions,
  ProviderChoice,
  Subject,
} from "./client/options";
export type { TestReport } from "./client/self-test";
export type { Tracer } from "./client/tracing";
export { type ClientOptions, DecisionClient } from "./decision-client";
export type { CalibrationProfile } from "./policy/calibration";
export type { Phase } from "./policy/deferring";
export type {
  Answer,
  AnsweredChoice,
  AnsweredMultiChoice,
  AnsweredScore,
  AnsweredYesNo,
  AnswersTo,
  AnswerTo,
  Basis,
  ChoiceAnswer,
  MultiChoiceAnswer,
  Questions,
  ScoreAnswer,
  Unanswered,
  YesNoAnswer,
} from "./questions/answer";
export {
  type ChoiceOptions,
  choice,
  type Described,
  type MultiChoiceOptions,
  multiChoice,
  score,
  type YesNoOptions,
  yesNo,
} from "./questions/builders";
export {
  type ChoiceOption,
  type ChoiceQuestion,
  type Criteria,
  type MultiChoiceQuestion,
  NONE_OF_THESE,
  type Question,
  type QuestionInput,
  type ScoreQuestion,
  type YesNoQuestion,
} from "./questions/question";
export type { Failure, Reason } from "./questions/reason";
export { type CompileOptions, compile, type Template } from "./template/compile";
export type { Character, Macro, MacroValue } from "./template/context";
export type { Diagnostic, DiagnosticCode, Place } from "./template/diagnostic";
export { escapeTemplate } from "./template/escape";
export { type LintOptions, lint } from "./template/lint";
export type { Delimiters, Dialect } from "./template/syntax";
export type { CacheOptions, CacheStore } from "./turn/cache/answer-cache";
export type { TurnDefaults, TurnOptions } from "./turn/options";
export type { Plan, PlanAnswers } from "./turn/plan";
export type { HeldBy, StatementReport, StatementStatus } from "./turn/report";
export type { Snapshot } from "./turn/snapshot/format";
export type { BranchReport, Trial } from "./turn/trial";
export type { TemplateInput, Turn } from "./turn/turn";
export { type ErrorCode, YeanayError } from "./validation/errors";
export { buildWindow, type MessageWindow, type WindowOptions } from "./window/build-window";
export type { AnyMessage, Message, MessagePart, WindowMessage } from "./window/message";
export type { Json, JsonObject } from "./window/state";
