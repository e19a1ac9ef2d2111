import { describe, expect, it } from "vitest";
import type { TurnOptions } from "yeanay";
import fixture from "../../fixtures/template-cases.json";
import { playedChat, type Script } from "../../support/turns";

interface Case {
  name: string;
  template: string;
  context?: Partial<TurnOptions>;
  turns: { answers: Script; text: string; asked?: string[]; swipe?: boolean }[];
}

describe.each([
  ["up front", 255],
  ["one at a time", 1],
])("the template cases, asked %s", (_, batchSize) => {
  it.each(fixture.cases as unknown as Case[])("$name", async ({ template, context, turns }) => {
    const chat = playedChat({}, { batchSize });
    for (const { answers, text, asked, swipe } of turns) {
      chat.model.answers = answers;
      const turn = swipe ? chat.again(context) : chat.next(context);
      expect(await turn.render(template)).toBe(text);
      if (asked) expect(chat.model.asked()).toEqual(asked);
    }
  });
});
