import { getEventListeners } from "node:events";
import { expect, test, vi } from "vitest";
import { faultRun, PRIVATE_TEXT, SECRET } from "../support/fault-run";
import { startFaultServer } from "../support/fault-server";

const SEED = 20_261_226;
const active = (kind: string) => process.getActiveResourcesInfo().filter((each) => each === kind).length;

test("10,000 calls to a failing server: none rejects, gets another's answer or leaks", async () => {
  const before = { timers: active("Timeout"), sockets: active("TCPSocketWrap") };
  const server = await startFaultServer(SEED);
  const { signal } = new AbortController();

  const outcomes = await faultRun({
    baseUrl: server.baseUrl,
    seed: SEED,
    calls: 10_000,
    callers: 32,
    tenants: 8,
    signal,
  });

  expect(active("Timeout") - server.openRequests()).toBeLessThanOrEqual(before.timers);
  expect(getEventListeners(signal, "abort")).toEqual([]);
  // The server never ends a stalled or endless reply, so it is the client that has hung up on each.
  await vi.waitFor(() => expect(server.openRequests()).toBe(0), 5_000);
  expect(active("Timeout")).toBeLessThanOrEqual(before.timers);
  await server.close();
  await vi.waitFor(() => expect(active("TCPSocketWrap")).toBeLessThanOrEqual(before.sockets), 5_000);

  const all = outcomes.flatMap(({ answers, expected }) =>
    answers.map((answer, at) => ({ answer, right: expected[at] ?? 0 })),
  );
  const answered = all.filter(({ answer }) => answer.status === "answered");
  expect(outcomes).toHaveLength(10_000);
  expect(answered.length).toBeGreaterThan(all.length / 2);
  expect(answered.filter(({ answer, right }) => Math.abs((answer.probability ?? 0) - right) > 1e-9)).toEqual(
    [],
  );
  expect([...new Set(all.map(({ answer }) => answer.reason))]).toEqual(
    expect.arrayContaining([
      "cancelled",
      "timeout",
      "unreachable",
      "invalid_response",
      "rate_limited",
      "server_error",
    ]),
  );
  expect(all.filter(({ answer }) => answer.reason === "unauthorized")).toEqual([]);
  const messages = [...new Set(all.map(({ answer }) => answer.message))].join("\n");
  for (const unwanted of [SECRET, PRIVATE_TEXT, "unexpected error"]) expect(messages).not.toContain(unwanted);
});
