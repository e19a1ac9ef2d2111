import { describe, expect, test } from "vitest";
import { choice, DecisionClient, type QuestionInput } from "yeanay";
import {
  ChatReader,
  type ChatReply,
  type Complete,
  defineProvider,
  type ThinkingOptions,
} from "yeanay/provider";

const at = (token: string, candidates: Record<string, number> = { [token]: 1 }) => ({
  token,
  candidates: Object.entries(candidates).map(([each, probability]) => ({ token: each, probability })),
});

function ask(complete: Complete, options: ThinkingOptions = {}, question: QuestionInput = "A.") {
  const reader = new ChatReader(complete, options);
  const provider = defineProvider({
    id: "chat",
    settings: () => reader.settings,
    answer: (request) => reader.answer(request),
  });
  return new DecisionClient({ provider }).ask(question, { state: "Text." });
}

const yes = (probability: number, basis = "raw") => ({ probability: expect.closeTo(probability), basis });
const NO_VERDICT = { reason: "no_verdict" };

describe("one word", () => {
  test.each<[string, ChatReply, object]>([
    [
      "sums the spellings",
      {
        text: "Yes",
        positions: [at("Yes", { Yes: 0.3, ĠYES: 0.1, "▁true": 0.1, '"y': 0.1, "No.": 0.2, Maybe: 0.2 })],
      },
      yes(0.75),
    ],
    [
      "needs half of the listed mass",
      { text: "Yes", positions: [at("Yes", { Yes: 0.3, No: 0.1, The: 0.25, Nothing: 0.25 })] },
      NO_VERDICT,
    ],
    ["gives a bare 0 without logprobs", { text: " **No**" }, yes(0, "binary")],
    [
      "does not take reasoning for an answer",
      { text: "", reasoned: true, positions: [at("Yes")] },
      NO_VERDICT,
    ],
  ])("%s", async (_, reply, expected) => {
    expect(await ask(async () => reply)).toMatchObject(expected);
  });
});

describe("after thinking", () => {
  const tokens = [
    at("Yes"),
    at("?"),
    at("</think>"),
    at("\n"),
    at("No", { No: 0.8, Yes: 0.2 }),
    at("."),
    at("<|im_end|>"),
  ];
  test.each<[string, ChatReply, object]>([
    ["reads past inline reasoning", { text: "Yes?</think>\nNo.", positions: tokens }, yes(0.2)],
    [
      "reads past reasoning that the server took out",
      { text: "No.", reasoned: true, positions: tokens },
      yes(0.2),
    ],
    ["reads past a lead-in", { text: "<think>no</think>The answer is yes." }, yes(1, "binary")],
    ["ignores unfinished reasoning", { text: "<think>Yes" }, NO_VERDICT],
    ["ignores what may be untagged reasoning", { text: "Yes, well", cutShort: true }, NO_VERDICT],
  ])("%s", async (_, reply, expected) => {
    expect(await ask(async () => reply, { thinking: "allowed" })).toMatchObject(expected);
  });
});

test("a choice with more options than letters is asked option by option", async () => {
  const options = Array.from({ length: 30 }, (_, index) => `room${index}x`);
  const complete: Complete = async ({ messages }) => {
    const likely = messages.at(-1)?.content.includes("room27x");
    return { text: "", positions: [at("", { yes: likely ? 0.9 : 0.01, no: 0.1 })] };
  };
  expect(await ask(complete, {}, choice("The room", options))).toMatchObject({ choice: "room27x" });
});
