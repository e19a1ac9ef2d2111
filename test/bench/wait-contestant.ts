/** One method of the wait benchmark. Each has a process of its own, so that its peak memory is its own. */
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { builtin } from "@yeanay/builtin";
import { choice, DecisionClient, type Message, type Provider } from "yeanay";
import type { ConvertedModelName } from "../../providers/builtin/src/catalogue/converted-models";
import { installedModelPath } from "../support/real-model";
import { decideBaseline } from "./baselines/decide";
import { installPeerEngine } from "./baselines/peer-engine";
import { referenceBaseline } from "./baselines/reference";

export type Method = "reference" | "decide" | "yeanay";
export type Start = "cold" | "prepared" | "paused";

export interface Heat {
  readonly messages: readonly (Message & { content: string })[];
  readonly turn: {
    statements: string[];
    choices: { subject: string; options: string[] | Record<string, string> }[];
  };
  readonly depth: number;
  readonly start: Start;
}

export interface HeatResult {
  readonly waitMs: number;
  readonly tokens: number;
  readonly peakBytes: number;
}

const PAUSE_MS = 100;
const [method, model, runtime] = process.argv.slice(2) as [Method, ConvertedModelName, "wasm" | undefined];

async function createProvider(): Promise<Provider> {
  const path = await installedModelPath(model);
  if (method === "reference") return referenceBaseline(path);
  if (method === "decide") return decideBaseline(path);
  if (path.endsWith(".gguf")) {
    process.env.PEER_ENGINE = installPeerEngine();
    process.env.NODE_OPTIONS = `--import ${new URL("baselines/peer-engine-hook.mjs", import.meta.url)}`;
  }
  return builtin({
    model,
    runtime,
    contextSize: Number(process.env.CONTEXT_SIZE),
    gpu: false,
    thinking: "off",
  });
}

/** This process's peak and, on Linux, that of its children which hold a model. */
function peakBytes(): number {
  const list = `/proc/self/task/${process.pid}/children`;
  const children = existsSync(list) ? (readFileSync(list, "utf8").match(/\d+/g) ?? []) : [];
  const engines = children.filter((pid) =>
    readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("engine.js"),
  );
  const peaks = engines.map((pid) =>
    Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1]),
  );
  return 1024 * peaks.reduce((sum, peak) => sum + peak, process.resourceUsage().maxRSS);
}

async function run(client: DecisionClient, { messages, turn, start, depth }: Heat): Promise<HeatResult> {
  const { name: user, content } = messages.at(-1) ?? {};
  if (start !== "cold") {
    await client.prepare({
      messages: messages.slice(0, -1),
      draft: start === "paused" ? content : "",
      user,
      depth,
    });
    await sleep(PAUSE_MS);
  }
  let tokens = 0;
  const stop = client.on("request", ({ usage }) => {
    tokens += (usage.inputTokens ?? 0) - (usage.cachedTokens ?? 0);
  });
  const questions = [
    ...turn.statements,
    ...turn.choices.map(({ subject, options }) => choice(subject, options)),
  ];
  const startedAt = performance.now();
  const answers = Object.values(
    await client.decide(Object.fromEntries(questions.entries()), { messages, depth }),
  );
  const waitMs = performance.now() - startedAt;
  stop();
  // A small model may give no verdict, but it has then done all the reading.
  const skipped = answers.find(({ reason }) => reason && reason !== "no_verdict");
  if (skipped) throw new Error(`${method}: ${skipped.message}`);
  return { waitMs, tokens, peakBytes: peakBytes() };
}

const client = new DecisionClient({ provider: await createProvider() });
await client.ready();
process.on("message", async (heat: Heat) => process.send?.(await run(client, heat)));
process.on("disconnect", () => process.exit());
process.send?.("ready");
