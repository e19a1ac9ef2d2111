import { createHash } from "node:crypto";

export interface WireQuestion {
  type: "noul" | "choice" | "score";
  instructions: unknown;
  criteria?: Record<string, string | null> | string[];
}

export interface SystemOneBody {
  model?: string;
  state: unknown;
  questions: Record<string, WireQuestion>;
}

export interface ChatBody extends Record<string, unknown> {
  messages: { role: string; content: string }[];
}

/** A probability that depends on every part, so that an answer to another question shows. */
export function oddsOf(...parts: unknown[]): number {
  return (1 + createHash("md5").update(JSON.stringify(parts)).digest().readUInt16BE()) / 65_538;
}

export function systemOneReply({ state, questions }: SystemOneBody): { answers: Record<string, unknown> } {
  const answers = Object.entries(questions).map(([id, question]) => [id, answerTo(question, state)]);
  const envelope = { model: "jev-1.14.0", usage: { input_tokens: 410, output_tokens: 60 } };
  return { ...envelope, answers: Object.fromEntries(answers) };
}

function answerTo({ type, instructions, criteria = {} }: WireQuestion, state: unknown): unknown {
  if (type === "noul") return { type, noul: oddsOf(state, instructions) };
  const labels = Object.keys(criteria);
  const weights = labels.map((label) => oddsOf(state, instructions, label));
  const total = weights.reduce((a, b) => a + b);
  const probabilities = Object.fromEntries(
    labels.map((label, at) => [label, (weights[at] as number) / total]),
  );
  if (type === "choice")
    return { type, choice: labels[weights.indexOf(Math.max(...weights))], probabilities };
  return {
    type,
    score: weights.reduce((sum, weight, level) => sum + (level * weight) / total, 0),
    probabilities,
  };
}

/** A one-token completion with these candidates, or without logprobs if given only a word. */
export function completion(odds: Record<string, number> | string, extra: object = {}): object {
  const candidates = Object.entries(typeof odds === "string" ? {} : odds);
  const content = typeof odds === "string" ? odds : candidates[0]?.[0];
  const top_logprobs = candidates.map(([token, p]) => ({ token, logprob: Math.log(p), bytes: null }));
  const logprobs = typeof odds === "string" ? null : { content: [{ ...top_logprobs[0], top_logprobs }] };
  return {
    choices: [{ message: { role: "assistant", content }, logprobs, finish_reason: "length" }],
    ...extra,
  };
}

/** Answers with a letter if the prompt lists lettered options, else with yes or no. */
export function chatReply({ messages }: ChatBody): object {
  const p = oddsOf(messages);
  const lettered = /^A\b/m.test(messages.at(-1)?.content.split("\n").slice(1).join("\n") ?? "");
  return completion(lettered ? { A: p, B: 1 - p } : { Yes: p, No: 1 - p });
}

export interface Seen<Body> {
  url: string;
  headers: Headers;
  body: Body;
}

/** A `fetch` that answers POSTs with `reply`, and GETs from `routes` by path. Plain values are sent as JSON. */
export function fakeFetch<Body>(
  reply: (body: Body, attempt: number, signal: AbortSignal) => unknown,
  routes: Record<string, unknown> = {},
): { fetch: typeof fetch; posts: Seen<Body>[]; gets: string[] } {
  const posts: Seen<Body>[] = [];
  const gets: string[] = [];
  const respond = (value: unknown): Response =>
    value instanceof Response ? value.clone() : Response.json(value);
  return {
    posts,
    gets,
    async fetch(input, init) {
      const request = new Request(input, init);
      const { pathname } = new URL(request.url);
      if (request.method === "GET") {
        gets.push(pathname);
        return respond(routes[pathname] ?? new Response("Not found", { status: 404 }));
      }
      const body = (await request.json()) as Body;
      posts.push({ url: request.url, headers: request.headers, body });
      return respond(await reply(body, posts.length - 1, init?.signal as AbortSignal));
    },
  };
}

export function refuse(status: number, body: unknown, headers: Record<string, string> = {}): Response {
  return typeof body === "string"
    ? new Response(body, { status, headers })
    : Response.json(body, { status, headers });
}

/** A chat whose window is about this many estimated tokens, with each message marked by its number. */
export function chatOf(tokens: number, topic = "harbour"): { role: string; content: string }[] {
  const words = `the ${topic} was quiet and we walked on past old boats to find a room for the night`.split(
    " ",
  );
  return [0, 1, 2, 3, 4].map((index) => {
    let content = `${topic} ${index}:`;
    for (let at = 0; content.length < (tokens * 4) / 5 - 40; at++)
      content += ` ${words[Math.floor(oddsOf(topic, index, at) * words.length)]}`;
    return { role: index % 2 ? "assistant" : "user", content };
  });
}
