import { expect, test } from "vitest";
import { DecisionClient } from "yeanay";
import { scriptedProvider } from "yeanay/testing";
import { triage } from "./triage";

const messages = [{ role: "user", content: "You charged me twice. I want my money back." }];

test("a refund request goes to billing with the refund tool, in one request", async () => {
  const provider = scriptedProvider({}, { strict: true })
    .when(/topic/, "billing")
    .when(/order|money back/, true)
    .when(/person/, false);
  expect(await triage(new DecisionClient({ provider }), messages)).toEqual({
    team: "billing",
    tools: ["searchHelp", "lookUpOrder", "requestRefund"],
  });
  expect(provider.calls).toHaveLength(1);
});

test("an even doubt is enough to look up an order, but not for a refund", async () => {
  const provider = scriptedProvider({}, { otherwise: 0.4 }).when(/topic/, "none of these");
  expect(await triage(new DecisionClient({ provider }), messages)).toEqual({
    team: "general",
    tools: ["searchHelp", "lookUpOrder"],
  });
});

test("while the model is down, a person can be reached and no refund is offered", async () => {
  const provider = scriptedProvider({}, { otherwise: { reason: "unreachable" } });
  expect(await triage(new DecisionClient({ provider }), messages)).toEqual({
    team: "general",
    tools: ["searchHelp", "lookUpOrder", "handToPerson"],
  });
});
