import type { ServerResponse } from "node:http";
import { completion, oddsOf, systemOneReply } from "./fake-servers";
import { type Loopback, listen, sendJson } from "./loopback";

/** Each statement carries its own right answer, so that any mix-up shows. */
export const statementWith = (probability: number): string =>
  `The odds are ${probability.toFixed(6)} exactly.`;
const oddsIn = (text: string): number => Number(/The odds are ([\d.]+)/.exec(text)?.[1] ?? 0.5);

const PADDING = Buffer.alloc(256 * 1024, " ");

const FAULTS: readonly ((response: ServerResponse, good: string) => unknown)[] = [
  function reset(response) {
    response.socket?.resetAndDestroy();
  },
  function resetInBody(response, good) {
    response.write(good.slice(0, 20), () => response.destroy());
  },
  function stall() {},
  function drip(response, good) {
    let sent = 0;
    const timer = setInterval(
      () => (sent < good.length ? response.write(good.slice(sent, ++sent)) : response.end()),
      40,
    );
    response.on("close", () => clearInterval(timer));
  },
  function badJson(response, good) {
    response.end(good.slice(0, -7));
  },
  function html(response) {
    response.writeHead(502, { "content-type": "text/html" }).end("<html><h1>Bad gateway</h1></html>");
  },
  function endlessBody(response) {
    const pour = (): void => void response.write(PADDING, (error) => error || pour());
    pour();
  },
  function shortRateLimit(response) {
    sendJson(response, { error: "Slow down" }, 429, { "retry-after-ms": "30" });
  },
  function longRateLimit(response) {
    sendJson(response, { error: "Slow down" }, 429, { "retry-after": "30" });
  },
];

function goodReply(body: string): string {
  const request = JSON.parse(body);
  if (request.messages) return JSON.stringify(completion({ Yes: oddsIn(body), No: 1 - oddsIn(body) }));
  const answers = Object.keys(systemOneReply(request).answers)
    .reverse()
    .map((id) => [id, { type: "noul", noul: oddsIn(request.questions[id].instructions) }]);
  return JSON.stringify({ answers: Object.fromEntries(answers) });
}

/** Speaks both protocols, and spoils a quarter of its replies. Which ones follows from the seed and the request. */
export function startFaultServer(seed: number): Promise<Loopback> {
  const attempts = new Map<number, number>();
  return listen((body, response, request) => {
    if (request.method === "GET") return sendJson(response, {}, 404);
    // One tenant's chat under another's key shows as `unauthorized`.
    const tenant = /of tenant (\d+)/.exec(body)?.[1];
    if (tenant && !request.headers.authorization?.endsWith(`-${tenant}`)) return sendJson(response, {}, 401);
    const key = oddsIn(body);
    attempts.set(key, (attempts.get(key) ?? 0) + 1);
    const fault = FAULTS[Math.floor(oddsOf(seed, body, attempts.get(key)) * FAULTS.length * 4)];
    return fault ? fault(response, goodReply(body)) : response.end(goodReply(body));
  });
}
