import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { FACTORIES, loadPackage, type ProviderName } from "../../../src/cli/load-provider";
import { run } from "../../../src/cli/program";
import { type SystemOneBody, systemOneReply } from "../../support/fake-servers";
import { listen, sendJson } from "../../support/loopback";
import { file, folder, jsonLines } from "./files";

const CHAT = "test/fixtures/chats/sillytavern.jsonl";
const seen: { body: SystemOneBody; key?: string }[] = [];
let onRequest = () => {};

// A statement's probability is the number in it.
const server = await listen((source, response, request) => {
  if (request.method === "GET") return sendJson(response, {});
  const body: SystemOneBody = JSON.parse(source);
  seen.push({ body, key: request.headers.authorization });
  if (source.includes("hang")) return onRequest();
  if (source.includes("refuse")) return sendJson(response, { error: "No." }, 401);
  const reply = systemOneReply(body);
  for (const [id, { type, instructions }] of Object.entries(body.questions))
    if (type === "noul")
      reply.answers[id] = { type, noul: Number(/0\.\d+/.exec(String(instructions)) ?? 0.9) };
  sendJson(response, reply);
});
const remote = ["-p", "systemone", "--base-url", server.baseUrl, "--time-limit-ms", "30000"];
afterAll(() => server.close());
afterEach(() => void vi.unstubAllEnvs());

async function yeanay(args: string[], { signal = new AbortController().signal, typed = "" } = {}) {
  const terminal = () => Object.assign(new PassThrough(), { isTTY: typed !== "" });
  const [stdin, stdout, stderr] = [terminal(), terminal(), terminal()];
  const output = Promise.all([text(stdout), text(stderr)]);
  stdin.write(typed);
  const code = await run(args, { stdin, stdout, stderr, signal });
  stdout.end();
  stderr.end();
  const [out, err] = await output;
  return { code, out, err };
}

const json = async (args: string[]) => JSON.parse((await yeanay([...args, "--json"])).out);

describe("ask", () => {
  test("prints each verdict, and exits 0 only if all are yes", async () => {
    const ask = ["ask", "--chat", CHAT, ...remote];
    expect(await yeanay([...ask, "Odds 0.8"])).toEqual({
      code: 0,
      out: "yes  0.80 >= 0.50  Odds 0.8\n",
      err: "",
    });
    expect(await yeanay([...ask, "Odds 0.8", "Odds 0.499"])).toMatchObject({
      code: 1,
      out: expect.stringContaining("0.4990 < 0.5000"),
    });
    expect((await yeanay([...ask, "Odds 0.4", "--threshold", "0.3"])).code).toBe(0);
  });

  test("sends the chat's names, the added message and the key", async () => {
    vi.stubEnv("MY_KEY", "secret");
    await yeanay([
      "ask",
      "{{char}} waves.",
      "-c",
      CHAT,
      "-t",
      "Hi",
      "--depth",
      "2",
      "--api-key-env",
      "MY_KEY",
      ...remote,
    ]);
    expect(seen.at(-1)?.key).toBe("Bearer secret");
    expect(seen.at(-1)?.body.state).toMatchObject({
      recent_messages: [{ content: "I draw my sword." }, { name: "Sam", content: "Hi" }],
    });
    expect(JSON.stringify(seen.at(-1)?.body.questions)).toContain("Zoé waves.");
  });

  test("asks choices and scores, about a state too", async () => {
    const ask = ["ask", "Mood", "--state", file("note.txt", "Some text"), ...remote];
    const outcomes = async (flag: string) =>
      Object.keys((await json([...ask, flag, "a", flag, "b"])).answers[0].probabilities);
    expect(await outcomes("-o")).toEqual(["a", "b", "none of these"]);
    expect(await outcomes("-l")).toEqual(["a", "b"]);
    expect(seen.at(-1)?.body.state).toBe("Some text");
  });

  test("no answer is not a no", async () => {
    expect(await yeanay(["ask", "A b.", "-t", "refuse", ...remote])).toMatchObject({
      code: 3,
      out: expect.stringContaining("unauthorized"),
    });
  });

  test("Ctrl-C ends the request, and prints no result", async () => {
    const interruption = new AbortController();
    onRequest = () => interruption.abort();
    expect(await yeanay(["ask", "A b.", "-t", "hang", ...remote], interruption)).toMatchObject({
      code: 130,
      out: "",
    });
    await expect.poll(server.openRequests).toBe(0);
  });
});

test("test reports on a provider, and says how to install a missing model", async () => {
  expect(await yeanay(["test", ...remote])).toMatchObject({
    code: 0,
    out: expect.stringContaining("systemone: ok"),
  });
  expect(await yeanay(["test", "--cache-dir", folder])).toMatchObject({
    code: 3,
    err: expect.stringContaining("add --download"),
  });
  expect(await json(["test", "--cache-dir", folder])).toMatchObject({ error: { code: "not_installed" } });
});

describe("explain", () => {
  const template = file(
    "prompt.txt",
    '{{#if decision:"Odds 0.7"}}\r\n{{char}} is {{mood}}.\r\n{{else}}\r\nCalm.\r\n{{/if}}\r\n',
  );

  test("shows scores, thresholds, branches and the text", async () => {
    const { code, out } = await yeanay(["explain", template, "-c", CHAT, "--var", "mood=a=b", ...remote]);
    expect(code).toBe(0);
    expect(out).toMatch(/1 +yes +0.70 >= 0.50 +Odds 0.7\n.*1 +taken.*3 +unreached.*\nZoé is a=b\.\n$/s);
  });

  test("shows the defaults with no provider, and fails if one did not answer", async () => {
    expect(await yeanay(["explain", template, "-t", "Hi", "-p", "none"])).toMatchObject({
      code: 0,
      out: expect.stringMatching(/Calm\.\n$/),
    });
    expect((await yeanay(["explain", template, "-t", "refuse", ...remote])).code).toBe(3);
  });

  test("a chat cannot steer the terminal", async () => {
    const { out } = await yeanay(["explain", file("echo.txt", "{{input}}"), "-t", "\u001b[2J", "-p", "none"]);
    expect(out).toContain("\uFFFD[2J");
  });
});

test("lint fails on errors, and on warnings only if strict", async () => {
  const broken = file("broken.txt", "Hi\n  {{/if}}");
  const question = file("question.txt", '{{#if decision:"Is Sam armed?"}}a{{else}}b{{/if}}');
  expect(await yeanay(["lint", question, broken])).toMatchObject({
    code: 1,
    out: expect.stringContaining(`${broken}:2:3: error`),
  });
  expect((await yeanay(["lint", question])).code).toBe(0);
  expect((await yeanay(["lint", question, "--strict"])).code).toBe(1);
  expect(await json(["lint", broken])).toMatchObject({
    errors: 1,
    diagnostics: [{ file: broken, code: "stray_tag" }],
  });
});

describe("eval and calibrate", () => {
  // A timid model: true statements get 0.3, and false ones 0.1.
  const labelled = Array.from({ length: 40 }, (_, at) => ({
    messages: [{ role: "user", content: at ? "Hi" : "refusal" }],
    statement: `Odds ${at % 2 ? 0.3 : 0.1}`,
    expected: at % 2 === 1,
  }));
  const cases = file("cases.jsonl", jsonLines(labelled));

  test("a fitted profile mends what eval finds", async () => {
    const evaluate = ["eval", cases, "--min-accuracy", "0.9", ...remote];
    expect(await yeanay(evaluate)).toMatchObject({
      code: 1,
      out: expect.stringMatching(/all +40 +0\.500.*case 2 +yes +no/s),
    });
    const profile = `${folder}/profile.json`;
    const { err } = await yeanay(["calibrate", cases, "--out", profile, ...remote], { typed: "\n" });
    expect(err).toContain("100%  40 of 40");
    expect(JSON.parse(readFileSync(profile, "utf8"))).toMatchObject({ version: 1 });
    expect(await json([...evaluate, "--profile", profile])).toMatchObject({ accuracy: { value: 1 } });
  });

  test("unanswered cases fail the run", async () => {
    const some = file("some.jsonl", jsonLines([labelled[0], { ...labelled[0], statement: "refuse" }]));
    expect(await yeanay(["eval", some, ...remote])).toMatchObject({
      code: 3,
      out: expect.stringContaining("1 unauthorized"),
    });
  });

  test("a folder that is missing is found before anything is asked", async () => {
    const before = seen.length;
    expect((await yeanay(["calibrate", cases, "--out", `${folder}/none/profile.json`, ...remote])).code).toBe(
      2,
    );
    expect(seen).toHaveLength(before);
  });
});

describe("models", () => {
  const place = ["--cache-dir", folder];

  test("lists and removes", async () => {
    expect((await yeanay(["models", ...place])).out).toMatch(/yeanay-360m +no +\d+ MB/);
    expect(await json(["models", "remove", "yeanay-360m", ...place])).toEqual({
      name: "yeanay-360m",
      removed: false,
    });
  });

  test("downloads nothing without agreement", async () => {
    const fetch = vi
      .spyOn(globalThis, "fetch")
      .mockImplementation(async () => new Response("", { status: 404 }));
    const install = ["models", "install", ...place];
    expect(await yeanay(install)).toMatchObject({
      code: 2,
      err: expect.stringMatching(/Licence.*Download.*--yes/s),
    });
    expect((await yeanay(install, { typed: "n\n" })).code).toBe(1);
    expect(fetch).not.toHaveBeenCalled();
    expect((await yeanay(install, { typed: "y\n" })).code).toBe(3);
    expect(fetch).toHaveBeenCalled();
    fetch.mockRestore();
  });
});

test.each([
  [["aks"], "Did you mean ask?"],
  [["ask", "A b."], "--chat, --text or --state"],
  [["ask", "A", "fight", "-t", "Hi"], "in quotes"],
  [["ask", "A b.", "-c", "none.json"], "none.json: there is no such file"],
  [["test", "--threshold", "0,5"], "a point for decimals"],
  [["test", "-p", "gpt"], "Allowed choices"],
  [["test", "-p", "systemone"], "--base-url"],
  [["test", "--set", "thread=2"], '"thread"'],
  [["test", "--api-key-env", "sk-123"], "must name an environment variable"],
  [["test", "--profile", file("v2.json", '{"version":2}')], "a later yeanay"],
  [["eval", file("bad.jsonl", "{}")], "bad.jsonl: Line 1"],
  [["models", "install", "nothing"], "There is no model named"],
])("%j is a mistake that names its cause", async (args, cause) => {
  expect(await yeanay(args)).toEqual({ code: 2, out: "", err: expect.stringContaining(cause) });
});

test.each(["ask", "test", "explain", "lint", "eval", "calibrate", "models"])(
  "%s has help",
  async (command) => {
    expect(await yeanay([command, "--help"])).toMatchObject({
      code: 0,
      out: expect.stringContaining("--json"),
    });
  },
);

test.each(Object.entries(FACTORIES))("%s is loaded by name", async (name, factory) => {
  expect(await loadPackage(name as ProviderName)).toHaveProperty(factory, expect.any(Function));
});

test("the real process reads standard input and sets its exit code", () => {
  const args = ["--import", "tsx", "src/cli/main.ts", "lint", "-"];
  expect(spawnSync(process.execPath, args, { input: "{{/if}}", encoding: "utf8" })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("1 error"),
  });
});
