import { HttpResponse, http } from "msw";
import { setupServer } from "msw/node";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { defineProvider } from "yeanay/provider";
import { providerContract } from "yeanay/testing";
import { type ChatBody, oddsOf } from "../../support/fake-servers";
import { eitherReply, FACTORIES, LOCAL } from "./helpers";

const server = setupServer(
  http.post<never, ChatBody>("*", async ({ request }) =>
    HttpResponse.json(eitherReply(await request.json())),
  ),
  http.get("*", () => new HttpResponse(null, { status: 404 })),
);
beforeAll(() => server.listen({ onUnhandledRequest: "error" }));
afterAll(() => server.close());

describe.each(Object.entries(FACTORIES))("%s", (_, factory) => {
  for (const { name, run } of providerContract(() => factory({ ...LOCAL, apiKey: "key" }))) test(name, run);
});

test("the suite fails a provider that gives its answers in the wrong order", async () => {
  const reversed = defineProvider({
    id: "reversed",
    answer: ({ questions }) =>
      questions
        .map(({ text }) => ({ probability: oddsOf(text), probabilities: { angry: 1, none: 1 } }))
        .reverse(),
  });
  const check = providerContract(() => reversed).find(({ name }) => name.includes("batch"));
  await expect(check?.run()).rejects.toThrow("outside its batch");
});
