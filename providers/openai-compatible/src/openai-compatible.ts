import { YeanayError } from "yeanay";
import { chatPromptStart, connect, SAMPLE, Warmer } from "yeanay/internal";
import {
  ChatReader,
  type DecisionProvider,
  defineProvider,
  type OwnServerOptions,
  type ProviderMethods,
  type ProviderSettings,
  type ThinkingOptions,
} from "yeanay/provider";
import { ChatServer } from "./chat-server";
import { PromptCache } from "./prompt-cache";
import type { Facts } from "./server-facts";
import { CHAT_SERVICE } from "./service";

export interface OpenaiCompatibleOptions extends OwnServerOptions, ThinkingOptions {
  /** The model's name on the server, such as "qwen3:4b"; llama.cpp takes any. A blank one throws. */
  model: string;
}

const TOKEN_BUDGET = 3_500;
const MAX_SLOTS = 256;
/** What the question and the chat template need of the context. */
const QUESTION_TOKENS = 512;
const THINKING_TOKENS = 1_024;
/** Each slot reads the window for itself, so above this size a call's statements are quicker one by one. */
const SHORT_WINDOW_TOKENS = 128;

/**
 * Asks an ordinary chat model for one word and reads its logprobs, on llama.cpp, Ollama, LM Studio, vLLM,
 * KoboldCpp, OpenAI or anything else that serves chat completions.
 */
export function openaiCompatible(options: OpenaiCompatibleOptions): DecisionProvider {
  const { thinking, thinkBeforeReply, ...remote } = options ?? {};
  const connection = connect(CHAT_SERVICE, remote);
  const { model, fingerprint, settings, rest } = connection;
  if (!model)
    throw new YeanayError(
      "invalid_option",
      `Invalid option "model": expected the model's name on that server`,
    );
  const server = new ChatServer(connection, model);
  const reader = new ChatReader((completion, request) => server.complete(completion, request), {
    thinking,
    thinkBeforeReply,
  });
  const warmUp = (signal: AbortSignal): Promise<unknown> =>
    server.send({ messages: chatPromptStart(SAMPLE.state), think: false, maxTokens: 1 }, { signal });
  const warmer = settings.billed ? undefined : new Warmer(connection, warmUp);
  return defineProvider(
    {
      id: "openai-compatible",
      model,
      fingerprint: thinking === "allowed" ? `${fingerprint} thinking` : fingerprint,
      settings: () => ({
        ...settings,
        ...reader.settings,
        ...limitsOf(server.facts.known, connection.server.context, reader.settings.thinks),
      }),
      answer: (request) =>
        warmer?.attend(request.signal, () => reader.answer(request)) ?? reader.answer(request),
      concurrencyFor: (stateTokens) =>
        rest.concurrency ?? (stateTokens > SHORT_WINDOW_TOKENS ? 1 : MAX_SLOTS),
      check: ({ signal }) => server.check(signal),
      ...(warmer && selfHosted(server, warmer)),
    },
    rest,
  );
}

function limitsOf(
  facts: Facts,
  statedContext: number | undefined,
  thinks: boolean,
): Partial<ProviderSettings> {
  const { context = statedContext, slots = 1 } = facts;
  const room = context
    ? Math.max(context / 4, context - QUESTION_TOKENS - (thinks ? THINKING_TOKENS : 0))
    : TOKEN_BUDGET;
  return { tokenBudget: Math.min(TOKEN_BUDGET, Math.ceil(room)), concurrency: Math.min(slots, MAX_SLOTS) };
}

function selfHosted(server: ChatServer, { methods }: Warmer): Omit<ProviderMethods, "answer"> {
  const cache = new PromptCache(server);
  return {
    ...methods,
    async ready(context): Promise<void> {
      await methods.ready(context);
      await server.learnFacts(context.signal);
    },
    async prepare(state, context): Promise<void> {
      if (server.facts.known.kind !== "llama.cpp") {
        await methods.prepare(state, context);
        await server.learnFacts(context.signal, false);
      }
      if (server.facts.known.kind === "llama.cpp") await cache.preRead(state, context.signal);
    },
  };
}
