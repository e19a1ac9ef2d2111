import { describe, expect, it } from "vitest";
import { findSceneStarts } from "yeanay/features";
import type { State } from "yeanay/provider";
import { chat, model, SILENT, turnOf, whys } from "./support";

const story = (filler = "") =>
  chat(
    ...Array.from({ length: 12 }, (_, index) => `Sam: <${index + 1} ${filler}${index % 5 ? "same" : "NEW"}>`),
  );
const shown = (state?: State) =>
  (state?.kind === "data"
    ? (state.value as never)
    : (state as { messages: readonly { content: string }[] })
  ).messages.map(({ content }) => content);
const judge = (statement: string, state: State) =>
  Number(
    shown(state)
      .at(Number(/\d+/.exec(statement) ?? 0) - 1)
      ?.includes("NEW"),
  );
const ids = (messages: readonly { id?: unknown }[]) => messages.map(({ id }) => id);

describe("findSceneStarts", () => {
  it("checks five at a time after three of context, on a provider of its own", async () => {
    const { provider, requests } = model(judge);
    const result = await findSceneStarts(turnOf(null, { messages: story() }), {
      provider,
      afterMessageId: 4,
    });
    expect(ids(result.starts)).toEqual([6, 11]);
    expect(requests.map(({ state, statements }) => [shown(state)[0], statements.length])).toEqual([
      ["<2 same>", 5],
      ["<7 same>", 3],
    ]);
  });

  it("shows a one-at-a-time model each candidate as the latest message", async () => {
    const { provider, requests } = model(judge, { batchSize: 1 });
    expect(ids((await findSceneStarts(turnOf(provider, { messages: story() }))).starts)).toEqual([11]);
    expect(requests.map(({ state }) => shown(state).length)).toEqual([4, 5, 6, 7, 8]);
  });

  it("leaves out hidden messages and the chat's first", async () => {
    const messages = story().map((message) => ({ ...message, hidden: message.id === 6 }));
    const turn = turnOf(model(judge).provider, { messages });
    expect(ids((await findSceneStarts(turn, { count: 200 })).starts)).toEqual([11]);
    expect(await findSceneStarts(turn, { afterMessageId: 12 })).toMatchObject({
      decided: true,
      outcomes: [],
    });
  });

  it("cuts the context, then the middles of messages, and then gives up", async () => {
    const sent = async (tokenBudget: number) => {
      const { provider, requests } = model(judge, { tokenBudget });
      const result = await findSceneStarts(turnOf(provider, { messages: story("word ".repeat(200)) }));
      const texts = requests.flatMap(({ state }) => shown(state));
      return [
        texts.length,
        texts.some((text) => text.includes("[…]")),
        result.failure?.reason ?? ids(result.starts),
      ];
    };
    expect(await sent(3_000)).toEqual([8, false, [11]]);
    expect(await sent(1_700)).toEqual([6, false, [11]]);
    expect(await sent(500)).toEqual([6, true, [11]]);
    expect(await sent(50)).toEqual([0, false, "too_large"]);
  });

  it.each(SILENT)("hands the check back on %s", async (reason, provider) => {
    const result = await findSceneStarts(turnOf(provider(), { messages: story() }));
    expect(result).toMatchObject({ decided: false, starts: [], failure: { reason } });
  });

  it("hands back the whole check for one missing answer, and asks no more", async () => {
    const { provider } = model((statement) => (statement.includes("5") ? undefined : 1));
    const result = await findSceneStarts(turnOf(provider, { messages: story() }), { afterMessageId: 6 });
    expect(result).toMatchObject({ decided: false, starts: [] });
    expect(whys(result)).toEqual(["yes", "unanswered", "yes", "yes", "yes", "not_asked"]);
  });
});
