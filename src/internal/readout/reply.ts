import { sum } from "../../policy/odds";

export interface Candidate {
  readonly token: string;
  readonly probability: number;
}

/** One generated token, with the likeliest tokens for its place. */
export interface Position {
  readonly token: string;
  readonly candidates: readonly Candidate[];
}

export interface ChatReply {
  /** What the model wrote. Reasoning may stand in it between tags. */
  readonly text: string;
  /** Whether the server returned reasoning apart from the text. */
  readonly reasoned?: boolean;
  /** Whether the model was stopped by the token limit. */
  readonly cutShort?: boolean;
  /** Every generated token, reasoning included. Missing where the server gives no logprobs. */
  readonly positions?: readonly Position[];
}

/** The spellings of each possible answer, in lower case. */
export type Labels = readonly (readonly string[])[];

/** The weight of each label, summing to 1. */
export interface LabelWeights {
  readonly weights: readonly number[];
  readonly binary: boolean;
}

/** Of all the probability, for a server that lists only a few unlikely tokens. */
const LEAST_LABEL_PROBABILITY = 0.02;

const REASONING_START = /<(?:think|thinking|thought|reasoning|seed:think)>|\[THINK\]|<\|channel\|?>/i;
const THROUGH_REASONING_END =
  /^.*(?:<\/(?:think|thinking|thought|reasoning|seed:think)>|\[\/THINK\]|final<\|message\|>|<channel\|>)/is;

/** Whether text that a model is to continue, such as the end of its prompt, leaves it in the middle of reasoning. */
export function endsInReasoning(text: string): boolean {
  return REASONING_START.test(text.replace(THROUGH_REASONING_END, ""));
}

function firstWord(text: string): string {
  // Some servers leak the markers that tokenizers use for a space and a line break; both are letters.
  return (
    text
      .replace(/[ĠĊ]/g, " ")
      .match(/[\p{L}\p{N}]+(?:['’]\p{L}+)?/u)?.[0]
      .toLowerCase() ?? ""
  );
}

function weigh(labels: Labels, candidates: readonly Candidate[]): LabelWeights | undefined {
  const listed = candidates.filter(({ probability }) => probability > 0);
  const mass = (some: readonly Candidate[]): number => sum(some.map(({ probability }) => probability));
  const masses = labels.map((words) => mass(listed.filter(({ token }) => words.includes(firstWord(token)))));
  const total = sum(masses);
  if (total < Math.max(LEAST_LABEL_PROBABILITY, mass(listed) / 2)) return undefined;
  return { weights: masses.map((value) => value / total), binary: false };
}

function bareWord(labels: Labels, text: string): LabelWeights | undefined {
  const index = labels.findIndex((words) => words.includes(firstWord(text)));
  return index < 0 ? undefined : { weights: labels.map((_, each) => Number(each === index)), binary: true };
}

/** Whether a reply that was to be one word began to reason instead. A refusal, or any other word, is no sign of that. */
export function showsReasoning({ reasoned, text, positions }: ChatReply): boolean {
  return Boolean(reasoned) || endsInReasoning(text) || endsInReasoning(positions?.[0]?.token ?? "");
}

/** Reads a reply that should be a single word. */
export function readOneWord(reply: ChatReply, labels: Labels): LabelWeights | undefined {
  // The logprobs of a first reasoning token can look just like an answer.
  if (showsReasoning(reply)) return undefined;
  const candidates = reply.positions?.[0]?.candidates;
  return candidates?.length ? weigh(labels, candidates) : bareWord(labels, reply.text);
}

/** Reads the first word that follows a reply's reasoning. */
export function readAfterThinking(reply: ChatReply, labels: Labels): LabelWeights | undefined {
  const visible = reply.text.replace(THROUGH_REASONING_END, "");
  // A template may open the reasoning itself, so an unfinished reply can be reasoning without any tag.
  const maybeReasoning = reply.cutShort && !reply.reasoned && visible === reply.text;
  if (maybeReasoning || endsInReasoning(visible)) return undefined;
  const answer = visible.replace(/^\W*(?:the\s+)?(?:final\s+)?answer(?:\s+is)?\b/i, "");
  const candidates = positionOf(answer, reply.positions ?? [])?.candidates;
  return candidates?.length ? weigh(labels, candidates) : bareWord(labels, answer);
}

/** Finds where `answer` begins by counting its letters back from the end of the tokens. */
function positionOf(answer: string, positions: readonly Position[]): Position | undefined {
  const letters = (text: string): string =>
    text.replace(/<\|.*?\|>|<\/s>|<end_of_turn>|[^\p{L}\p{N}]|[ĠĊ]/gu, "");
  const wanted = letters(answer);
  let ending = "";
  for (const position of positions.toReversed()) {
    ending = letters(position.token) + ending;
    if (ending.length >= wanted.length) return wanted && ending === wanted ? position : undefined;
  }
  return undefined;
}
