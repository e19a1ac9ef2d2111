import { openaiCompatible } from "@yeanay/openai-compatible";
import { openrouter } from "@yeanay/openrouter";
import { systemOne } from "@yeanay/systemone";
import { typesafe } from "@yeanay/typesafe";
import { DecisionClient, type Provider } from "yeanay";
import { type ChatBody, chatReply, type SystemOneBody, systemOneReply } from "../../support/fake-servers";

export const FACTORIES = { typesafe, openrouter, systemOne, openaiCompatible };
export const STATEMENT = "A fight starts in the latest message.";
export const PRIVATE_TEXT = "Meet me at the old mill.";
export const CHAT = { messages: [{ role: "user", name: "Sam", content: PRIVATE_TEXT }] };
export const LOCAL = { baseUrl: "http://localhost:8080", model: "m" };

export const clientOf = (provider: Provider) => new DecisionClient({ provider });
export const ask = (provider: Provider) => clientOf(provider).ask(STATEMENT, CHAT);

export const eitherReply = (body: ChatBody | SystemOneBody) =>
  "messages" in body ? chatReply(body) : systemOneReply(body);

export const statements = (count: number, text = "") =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`s${at}`, `Statement ${at} holds.${text}`]));

/** Never answers, but ends as a real fetch does when aborted. */
export const stall = (signal: AbortSignal) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
