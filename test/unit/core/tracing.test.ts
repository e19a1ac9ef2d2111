import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { expect, test, vi } from "vitest";
import { chain, DecisionClient } from "yeanay";
import { defineProvider } from "yeanay/provider";
import { scriptedProvider } from "yeanay/testing";

const messages = [{ role: "user", content: "My secret." }];

test("each provider of a call gets a span without text, and events share its id", async () => {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer(
    "host",
  );
  const second = defineProvider({
    id: "second",
    model: "m",
    answer({ addUsage, reportModel }) {
      addUsage({ inputTokens: 7 });
      reportModel("m-1");
      return [{ probability: 1 }];
    },
  });
  const first = scriptedProvider({ "A secret.": true, "B secret.": { reason: "no_verdict" } });
  const client = new DecisionClient({ provider: chain([first, second]), tracer });
  const events: unknown[] = [];
  client.on("answer", ({ callId, key }) => events.push(`${callId} ${key}`));
  client.on("request", ({ callId }) => events.push(callId));
  await client.decide({ a: "A secret.", b: "B secret." }, { messages, callId: "c1" });
  expect(events).toEqual(["c1", "c1 a", "c1 b", "c1", "c1 b"]);
  const spans = exporter
    .getFinishedSpans()
    .map(({ name, kind, attributes, status }) => ({ name, kind, attributes, status }));
  expect(spans).toMatchObject([
    {
      status: { code: SpanStatusCode.ERROR },
      attributes: { "error.type": "no_verdict", "yeanay.unanswered": 1 },
    },
    {
      name: "decision m",
      kind: SpanKind.CLIENT,
      attributes: {
        "gen_ai.provider.name": "second",
        "gen_ai.response.model": "m-1",
        "gen_ai.usage.input_tokens": 7,
        "yeanay.call.id": "c1",
      },
    },
  ]);
  expect(JSON.stringify(spans)).not.toContain("secret");
  await client.turn({ messages }).render('{{#if decision:"A secret."}}{{/if}}');
  expect(exporter.getFinishedSpans()).toHaveLength(3);
});

test("a tracer that throws changes nothing", async () => {
  const tracer = { startSpan: () => expect.fail("broken") };
  expect(
    (await new DecisionClient({ provider: scriptedProvider({ "A.": true }), tracer }).ask("A.", { messages }))
      .yes,
  ).toBe(true);
});

test("`await using` disposes of the client", async () => {
  const dispose = vi.fn();
  {
    await using client = new DecisionClient({
      provider: defineProvider({ id: "own", answer: () => [], dispose }),
    });
    expect(await client.providers()).toHaveLength(1);
  }
  expect(dispose).toHaveBeenCalledOnce();
});
