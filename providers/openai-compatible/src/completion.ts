import { field } from "yeanay/internal";
import type { Candidate, ChatReply, Position, Usage } from "yeanay/provider";

export interface ParsedCompletion {
  readonly reply: ChatReply;
  readonly usage: Usage;
  readonly model: string;
}

export function list(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function amount(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 ? value : undefined;
}

/** What stands at a path of keys, if anything. */
export function dig(value: unknown, ...path: readonly (string | number)[]): unknown {
  return path.reduce(field, value);
}

/** Reads the few fields that we use, each of which some server leaves out or sets to null. */
export function parseCompletion(body: unknown): ParsedCompletion | undefined {
  const choice = dig(body, "choices", 0);
  const message = field(choice, "message");
  if (typeof message !== "object" || !message) return undefined;
  const usage = field(body, "usage");
  const reasoned =
    ["reasoning", "reasoning_content", "thinking"].some((name) => textOf(field(message, name)).trim()) ||
    Boolean(amount(dig(usage, "completion_tokens_details", "reasoning_tokens")));
  return {
    reply: {
      text: textOf(field(message, "content")),
      reasoned,
      cutShort: field(choice, "finish_reason") === "length",
      positions: list(dig(choice, "logprobs", "content")).map(toPosition),
    },
    model: textOf(field(body, "model")),
    usage: {
      inputTokens: amount(field(usage, "prompt_tokens")),
      cachedTokens: amount(
        dig(usage, "prompt_tokens_details", "cached_tokens") ?? dig(body, "timings", "cache_n"),
      ),
      outputTokens: amount(field(usage, "completion_tokens")),
      costUsd: amount(field(usage, "cost")),
    },
  };
}

function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return list(content)
    .map((part) => field(part, "text"))
    .filter((text) => typeof text === "string")
    .join("");
}

/** Some servers list only the other candidates, and not the token that was chosen. */
function toPosition(entry: unknown): Position {
  const chosen = toCandidate(entry);
  const listed = list(field(entry, "top_logprobs")).map(toCandidate);
  const isMissing =
    listed.length > 0 && !listed.some(({ token, probability }) => token === chosen.token && probability > 0);
  return { token: chosen.token, candidates: isMissing ? [chosen, ...listed] : listed };
}

function toCandidate(entry: unknown): Candidate {
  const logprob = field(entry, "logprob");
  const probability = Number.isFinite(logprob) ? Math.exp(Math.min(0, logprob as number)) : 0;
  return { token: textOf(field(entry, "token")), probability };
}
