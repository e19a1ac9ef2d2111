import fc from "fast-check";
import { expect, test } from "vitest";
import type { EncoderEngine } from "../../../providers/builtin/src/encoder/engine/encoder-engine";
import { ModelFile } from "../../../providers/builtin/src/encoder/model-file";
import { windowText } from "../../../providers/builtin/src/encoder/text/window-text";
import { sourceOf, standInEngine, standInFile, untimed } from "../../support/encoder";

const windowOf = (contents: string[], facts?: string) =>
  windowText({
    kind: "chat",
    messages: contents.map((content) => ({ role: "user", name: "Sam", content })),
    ...(facts && { facts: { facts } }),
  });
const judge = (engine: EncoderEngine, contents: string[], claims = ["word"], isAhead = false) =>
  engine.judge({ window: windowOf(contents), claims, isAhead }, untimed);
const long = (start: string) => `${start} ${"word ".repeat(140)}`;

test("an answer depends on its window and its claim, and on nothing that was read or asked beside them", async () => {
  const step = fc.record({
    contents: fc.array(fc.constantFrom("a", "b", "word word", long("c").repeat(2)), {
      minLength: 1,
      maxLength: 4,
    }),
    facts: fc.constantFrom(undefined, "f", "g"),
    claims: fc.subarray(["x", "y", "word ".repeat(20)], { minLength: 1 }),
    mode: fc.constantFrom("prepare", "ahead", "ask"),
  });
  const used = await standInEngine(7);
  const seen = new Map<number | null | undefined, string>();
  for (const { contents, facts, claims, mode } of fc.sample(step, { seed: 1, numRuns: 30 })) {
    const window = windowOf(contents, facts);
    if (mode === "prepare") await used.prepare(window, untimed);
    const { logOdds } = await used.judge({ window, claims, isAhead: mode === "ahead" }, untimed);
    const alone = await (await standInEngine()).judge(
      { window, claims: claims.slice(-1), isAhead: false },
      untimed,
    );
    expect(logOdds.at(-1)).toBe(alone.logOdds[0]);
    const asked = JSON.stringify([window, claims.at(-1)]);
    expect(seen.get(logOdds.at(-1)) ?? asked).toBe(asked);
    seen.set(logOdds.at(-1), asked);
  }
});

test("after prepare only the draft and the claims are read, and after answering ahead nothing", async () => {
  const engine = await standInEngine();
  await engine.prepare(windowOf([long("a"), ""]), untimed);
  expect((await judge(engine, [long("a"), "word"], ["word"], true)).readTokens).toBe(5 + 3);
  expect((await judge(engine, [long("a"), "word"])).readTokens).toBe(0);
});

test("chats that are asked about do not evict those that wait, which keep within the memory", async () => {
  const engine = await standInEngine(7);
  for (const name of "abcd") await engine.prepare(windowOf([long(name), ""]), untimed);
  for (const name of "efgh") await judge(engine, [long(name)]);
  const wasKept = [];
  for (const name of "abcd") wasKept.push((await judge(engine, [long(name), "word"])).readTokens < 20);
  expect(wasKept).toEqual([false, true, true, true]);
});

test("a chat that waits keeps the greeting that it shares with one that is asked about", async () => {
  const engine = await standInEngine(7);
  await engine.prepare(windowOf([long("hello"), "b", ""]), untimed);
  await judge(engine, [long("hello"), "a"]);
  await judge(engine, [long("c")]);
  expect((await judge(engine, [long("hello"), "b", "word"])).readTokens).toBe(5 + 3);
});

test("a claim past the limit is refused, and the others are answered", async () => {
  const { logOdds } = await judge(
    await standInEngine(),
    ["a"],
    ["word ".repeat(1_023), "word ".repeat(1_022)],
  );
  expect(logOdds).toEqual([null, expect.any(Number)]);
});

test("a cancelled job stops between pieces, and keeps what it has read", async () => {
  const engine = await standInEngine();
  const controller = new AbortController();
  const input = { window: windowOf([long("a"), long("b")]), claims: ["word"], isAhead: false };
  await expect(
    engine.judge(input, { signal: controller.signal, extendTimeLimit: () => controller.abort() }),
  ).rejects.toThrow();
  expect((await engine.judge(input, untimed)).readTokens).toBe(146 + 3);
});

test("a model's file with any byte changed, cut off or added is refused", async () => {
  const file = await standInFile();
  const changed = [0, 5_000, 200_000, file.length - 300, file.length - 20, file.length - 1].map((at) => {
    const copy = Buffer.from(file);
    copy[at] = (copy[at] as number) ^ 1;
    return copy;
  });
  for (const bytes of [...changed, file.subarray(0, -1), file.subarray(0, 0), Buffer.concat([file, file])])
    await expect(ModelFile.open(sourceOf(bytes))).rejects.toThrow(/damaged/);
  expect(Buffer.from((await ModelFile.open(sourceOf(file))).read("crossGraph")).toString()).toBe("cross");
});
