import { ProviderError } from "../../policy/provider-error";
import type { Reason } from "../../questions/reason";
import { isOverflow, smallerBudget } from "./overflow";
import type { HttpReply } from "./reply";

/** What a message about a refusal needs to know. */
export interface RefusalContext {
  /** Such as "The server at localhost:8080". */
  readonly who: string;
  readonly keyAdvice: string;
  readonly endpointAdvice: string;
  /** The size of the window that was sent, if a smaller one can be. */
  readonly stateTokens?: number;
}

const COUNTED = /option|choices|labels|levels|criteria|candidate|question/i;
const OVER_LIMIT =
  /too many|at most|more than|up to|between|maximum|exceed|limit|slots|truncated|\d ?(?:[–-]|to|and) ?\d/i;
const UNKNOWN_MODEL =
  /model_not_found|(?:unknown|invalid|unrecognized|no such|valid|no) models?\b|no endpoints found|\bmodel\b.{0,120}(?:not (?:found|exist|loaded|available)|is required|field required|must be one of)|missing.{0,20}\bmodel\b/i;
const WRONG_KIND =
  /decisions? (?:model|endpoint|api)|(?:not |un)support.{0,40}(?:decision|system ?one|chat|generate)|(?:decision|system ?one).{0,40}(?:not support|requires? a)|not a chat model/i;
const NO_CREDIT =
  /billing_error|insufficient[_ ](?:quota|credit|balance|funds)|key limit exceeded|daily free allocation/i;
const BAD_KEY = /authentication_error|invalid_api_key|api key not valid|(?:invalid|incorrect) api key/i;
const DATA_POLICY = /data policy|data retention|\bzdr\b/i;
const BLOCKED = /^\s*(?:<|$)|origin|moderation|flagged|guardrail|country|error code: 1\d{3}/i;

export function isLoading({ status, complaint }: HttpReply): boolean {
  return status === 503 && /loading/i.test(complaint);
}

/** Turns an error reply into a reason and advice. The server's own words are left out: they may quote the chat. */
export function refusalOf(reply: HttpReply, context: RefusalContext): ProviderError {
  const reason = reasonOf(reply);
  const overflow = reason === "too_large" && isOverflow(reply);
  const advice =
    reason === "too_large" && !overflow
      ? "takes fewer options or levels in a question. Offer fewer."
      : adviceFor(reason, reply, context);
  return new ProviderError(reason, `${context.who} (HTTP ${reply.status}) ${advice}`, {
    retryable: reason === "rate_limited" || reason === "server_error" || reason === "timeout",
    retryAfterMs: retryAfterMs(reply),
    tokenBudget: overflow && context.stateTokens ? smallerBudget(reply, context.stateTokens) : undefined,
  });
}

function reasonOf(reply: HttpReply): Reason {
  const { status, complaint } = reply;
  // OpenRouter's passing 402, for too much spending in flight, is told from an empty account by this header.
  if (status === 402) return retryAfterMs(reply) === undefined ? "no_credit" : "rate_limited";
  if (NO_CREDIT.test(complaint)) return "no_credit";
  if (status === 401 || status === 407 || BAD_KEY.test(complaint)) return "unauthorized";
  if (isThrottled(reply)) return "rate_limited";
  if (status === 403 || status === 451) return BLOCKED.test(complaint) ? "blocked" : "unauthorized";
  if (status === 408) return "timeout";
  return isOverflow(reply) ? "too_large" : requestFault(reply);
}

function isThrottled(reply: HttpReply): boolean {
  const { status, complaint } = reply;
  // OpenAI also gives 429 for one request that is larger than a minute's allowance.
  if (status !== 503) return status === 529 || (status === 429 && !/request too large/i.test(complaint));
  return !isLoading(reply) && (retryAfterMs(reply) !== undefined || /busy|overloaded/i.test(complaint));
}

function requestFault({ status, complaint }: HttpReply): Reason {
  if (status === 501) return "wrong_endpoint";
  if (status >= 500) return "server_error";
  if (DATA_POLICY.test(complaint)) return "blocked";
  if (WRONG_KIND.test(complaint)) return "wrong_endpoint";
  if (UNKNOWN_MODEL.test(complaint)) return "unknown_model";
  if (status < 400 || [404, 405, 410, 415].includes(status)) return "wrong_endpoint";
  return COUNTED.test(complaint) && OVER_LIMIT.test(complaint) ? "too_large" : "invalid_response";
}

function adviceFor(reason: Reason, reply: HttpReply, context: RefusalContext): string {
  if (isLoading(reply)) return "is still loading its model. Wait for ready().";
  if (reason === "blocked" && DATA_POLICY.test(reply.complaint))
    return "has no route to that model which meets your data policy. Choose another model, or relax the policy in the options or the account.";
  const advice: Partial<Record<Reason, string>> = {
    unauthorized: `did not accept the key. ${context.keyAdvice}`,
    no_credit: "says that the account has no credit left. Add some, or use another provider.",
    rate_limited: "is rate limited or overloaded. Ask less often, or lower concurrency.",
    blocked:
      "blocked the request. A firewall or filter objects to the text or to where it came from; try other text, or call from a server.",
    too_large: "cannot read this much. Lower tokenBudget, or give the model a larger context.",
    unknown_model: "does not have that model. Set model to one that it lists, or install or load it there.",
    wrong_endpoint: `does not serve this kind of request here. ${context.endpointAdvice}`,
    invalid_response: "refused the request. Pass `debug` to the client to read why.",
  };
  return advice[reason] ?? "failed. Try again later, and check its log or status page.";
}

function retryAfterMs({ headers, status }: HttpReply): number | undefined {
  const after = headers.get("retry-after") || undefined;
  // OpenRouter's free models give the moment instead, in epoch milliseconds.
  const resetInMs = Number(headers.get("x-ratelimit-reset")) - Date.now();
  const seconds = Number(after);
  const waits = [
    Number(headers.get("retry-after-ms") || undefined),
    Number.isNaN(seconds) ? Math.max(0, Date.parse(after ?? "") - Date.now()) : seconds * 1000,
    status === 429 ? resetInMs : -1,
  ];
  return waits.find((ms) => ms >= 0);
}
