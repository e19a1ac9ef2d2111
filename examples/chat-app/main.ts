import { parseArgs } from "node:util";
import { builtin, installModel, planInstall } from "@yeanay/builtin";
import { openaiCompatible } from "@yeanay/openai-compatible";
import { openrouter } from "@yeanay/openrouter";
import { systemOne } from "@yeanay/systemone";
import { typesafe } from "@yeanay/typesafe";
import { DecisionClient } from "yeanay";
import { createApi, type Installer } from "./api";
import { serve } from "./serve";

const text = { type: "string" } as const;
const { values: flags } = parseArgs({
  options: {
    port: text,
    model: text,
    threads: text,
    "time-limit-ms": text,
    "chat-url": text,
    "systemone-url": text,
  },
});
const numberOf = (flag: string | undefined): number | undefined =>
  flag === undefined ? undefined : Number(flag);
const { model = "", "chat-url": chatUrl, "systemone-url": systemOneUrl } = flags;
const timeLimitMs = numberOf(flags["time-limit-ms"]);

const client = new DecisionClient()
  .register(builtin({ id: "builtin", model: "yeanay-multi", threads: numberOf(flags.threads), timeLimitMs }))
  .register(typesafe({ timeLimitMs }))
  .register(openrouter({ timeLimitMs }));
const notSetUp: Record<string, string> = {};
if (chatUrl) client.register(openaiCompatible({ baseUrl: chatUrl, model, timeLimitMs }));
else notSetUp["openai-compatible"] = "Start the app with --chat-url and --model.";
if (systemOneUrl)
  client.register(systemOne({ baseUrl: systemOneUrl, model: model || undefined, timeLimitMs }));
else notSetUp.systemone = "Start the app with its address in --systemone-url.";

const installer: Installer = {
  async offer() {
    const plan = await planInstall("yeanay-multi");
    return plan.ok && !plan.installed ? plan : undefined;
  },
  async install(signal, onProgress) {
    const plan = await planInstall("yeanay-multi", { signal });
    return plan.ok ? installModel(plan, { signal, onProgress }) : plan;
  },
};

const server = await serve(createApi(client, installer, notSetUp), numberOf(flags.port) ?? 4646).catch(
  (error: NodeJS.ErrnoException) => {
    console.error(
      error.code === "EADDRINUSE"
        ? "That port is in use. Pick another: npm run chat-app -- --port 4647"
        : error.message,
    );
    return process.exit(1);
  },
);
console.log(`The chat app is at ${server.url}`);

for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => Promise.all([server.close(), client.dispose()]));
