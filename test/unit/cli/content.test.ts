import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { run } from "../../../src/cli/program";
import { cardOf, FILES } from "../../support/content";
import { file } from "./files";

async function yeanay(...args: string[]) {
  const output = new PassThrough();
  const code = await run(args, {
    stdin: new PassThrough(),
    stdout: output,
    stderr: output,
    signal: new AbortController().signal,
  });
  return { code, text: `${output.read()}` };
}

const saved = (app: keyof typeof FILES) =>
  Object.entries(FILES[app]).map(([name, content]) =>
    file(`${app}-${name}`, content instanceof Buffer ? content : JSON.stringify(content)),
  );

test.each(["marinara", "sillytavern"] as const)("lint and explain take the files of %s", async (app) => {
  expect(await yeanay("lint", ...saved(app))).toMatchObject({
    code: 0,
    text: expect.stringContaining("0 errors"),
  });
  const { code, text } = await yeanay(
    "explain",
    ...saved(app),
    "-p",
    "none",
    "--user",
    "Sam",
    "--text",
    "My sword!",
  );
  expect(code).toBe(0);
  expect(text).toMatch(/yes +key +sword.*Peace\..*Sam's sword is cursed\./s);
});

test("lint names the field, and explain the choices", async () => {
  const card = file("card.json", JSON.stringify(cardOf({ scenario: "{{#if a}}" })));
  expect(await yeanay("lint", card)).toMatchObject({
    code: 1,
    text: expect.stringContaining("(scenario):1:1: error"),
  });
  const explain = (pick: string) =>
    yeanay("explain", ...saved("marinara"), "-p", "none", "-t", "Hi", "--pick", pick);
  expect((await explain("style=1")).text).toContain("Plain.");
  expect(await explain("style=3")).toMatchObject({
    code: 2,
    text: expect.stringContaining("style (1 to 2)"),
  });
});
