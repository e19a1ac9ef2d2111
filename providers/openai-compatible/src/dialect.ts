import { field, type HttpReply } from "yeanay/internal";
import type { Completion } from "yeanay/provider";

export type Fields = Readonly<Record<string, unknown>>;

/** The smallest output that every service that has a minimum accepts. */
const ROOMY_OUTPUT_TOKENS = 16;
const FEW_CANDIDATES = 5;

/** How a complaint names each field that we can do without. */
const MENTIONS: Readonly<Record<string, RegExp>> = {
  chat_template_kwargs: /chat_template_kwargs|enable_thinking/i,
  reasoning_effort: /reasoning[_ .]?effort|think value|support thinking|reasoning is (?:mandatory|required)/i,
  max_tokens: /max_tokens|max_output_tokens/i,
  max_completion_tokens: /max_completion_tokens|max_tokens|max_output_tokens/i,
  top_logprobs: /top_logprobs|logprobs of \d/i,
  logprobs: /\blog ?prob/i,
  temperature: /temperature/i,
  top_p: /top_p\b/i,
  store: /\bstore\b/i,
};
const TOO_SMALL = /limit was reached|minimum|at least|greater than|>=|too (?:small|low)/i;

/** The fields that one server takes besides the messages, as far as its refusals have taught us. */
export class Dialect {
  /** Whether the last reply came without logprobs, so that only the likeliest word is worth sampling. */
  greedy = false;
  readonly #dropped = new Set<string>();
  #candidates = 20;
  #minTokens = 1;

  constructor(isOpenAi: boolean, isBilled: boolean) {
    if (!isOpenAi && !isBilled) this.#dropped.add("store");
    if (isOpenAi) this.#dropped.add("max_tokens").add("chat_template_kwargs");
  }

  fields({ think, maxTokens }: Omit<Completion, "messages">): Fields {
    // Ollama ignores the newer name and would write on, so that is used only where the older is refused.
    const lengthField = this.#dropped.has("max_tokens") ? "max_completion_tokens" : "max_tokens";
    const all = {
      [lengthField]: Math.max(maxTokens, this.#minTokens),
      // Neutral, since KoboldCpp reports probabilities after sampling.
      temperature: this.greedy ? 0 : 1,
      top_p: 1,
      // Else OpenAI, or a gateway to it, may keep every prompt.
      store: false,
      logprobs: true,
      top_logprobs: this.#candidates,
      // Each server heeds only one of these.
      ...(!think && { chat_template_kwargs: { enable_thinking: false }, reasoning_effort: "none" }),
    };
    return Object.fromEntries(Object.entries(all).filter(([name]) => !this.#dropped.has(name)));
  }

  /** Mends the field that a refusal names. False if it names none of those sent. */
  learn(reply: HttpReply, sent: Fields): boolean {
    const name = [400, 403, 422].includes(reply.status) ? namedField(reply, sent) : undefined;
    if (!name) return false;
    if (name.startsWith("max_")) return this.#learnLength(name, reply.complaint, Number(sent[name]));
    if (name === "top_logprobs" && sent[name] !== FEW_CANDIDATES && /\d/.test(reply.complaint))
      this.#candidates = FEW_CANDIDATES;
    else this.#dropped.add(name);
    if (name === "logprobs") this.#dropped.add("top_logprobs");
    // Without logprobs a sampled word would be a throw of the dice.
    if (this.#dropped.has("top_logprobs")) this.greedy = true;
    return true;
  }

  #learnLength(name: string, complaint: string, sent: number): boolean {
    if (sent < ROOMY_OUTPUT_TOKENS && TOO_SMALL.test(complaint)) {
      this.#minTokens = ROOMY_OUTPUT_TOKENS;
      return true;
    }
    // With neither name, nothing would stop the model.
    if (name !== "max_tokens") return false;
    this.#dropped.add(name);
    return true;
  }
}

/** The field in `error.param`, else the first that the complaint mentions: later ones are advice. */
function namedField({ body, complaint }: HttpReply, sent: Fields): string | undefined {
  const param = field(field(body, "error"), "param");
  if (typeof param === "string" && Object.hasOwn(sent, param)) return param;
  const places = Object.entries(MENTIONS)
    .map(([name, mention]) => ({ name, at: name in sent ? complaint.search(mention) : -1 }))
    .filter(({ at }) => at >= 0);
  return places.sort((a, b) => a.at - b.at)[0]?.name;
}
