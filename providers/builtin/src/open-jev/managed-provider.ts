import { randomUUID } from "node:crypto";
import { parseOptions, SystemOne } from "yeanay/internal";
import {
  type DecisionProvider,
  defineProvider,
  type ProviderContext,
  ProviderError,
  type ProviderOptions,
  type ProviderRequest,
} from "yeanay/provider";
import * as z from "zod/mini";
import { BackgroundInstall } from "../install/background-install";
import { gigabytes } from "../install/disk";
import type { OwnOptions } from "../options";
import { installManaged, standingOf } from "./install-managed";
import { startServer } from "./jev-server";
import {
  FIRST_STATEMENT_MS,
  findManagedModel,
  MANAGED_THRESHOLD,
  type ManagedModel,
} from "./managed-catalogue";
import { type Receipt, Store } from "./store";
import { Supervisor } from "./supervisor";

/** Open-Jev tells yes from no better when it is told what a statement is about. */
const ABOUT = "the newest message of a chat";

const needsGpu = z.object({ gpu: z.literal(true, "a managed model runs only on a GPU") });

/** Runs a catalogue model, or one installed from a repository, in Open-Jev's server. */
export function managedProvider(name: string, own: OwnOptions, common: ProviderOptions): DecisionProvider {
  parseOptions(needsGpu, own);
  const { download, cacheDir, gpuIndex, fetch } = own;
  const wantedGpu = typeof gpuIndex === "function" ? gpuIndex : () => gpuIndex;
  const catalogued = findManagedModel(name);
  const store = new Store(cacheDir);
  // A repository is installed only from a plan, since what it holds is not known beforehand.
  const installer =
    download && catalogued
      ? new BackgroundInstall((transfer) =>
          installManaged(catalogued, store, wantedGpu(), { ...transfer, fetch }),
        )
      : undefined;

  /** Throws unless the model could start. Given a context, it also sets an allowed download going. */
  async function findRunnable(
    wanted: number | undefined,
    context?: ProviderContext,
  ): Promise<[Receipt, number]> {
    const receipt = await store.installed(name);
    const model = receipt?.model ?? catalogued;
    const { verdict, blocker } = model ? await standingOf(model, store, wanted) : {};
    if (blocker) throw new ProviderError("not_installed", blocker);
    if (receipt && verdict?.gpu) return [receipt, verdict.gpu.index];
    if (installer && context) throw installer.nudge(context);
    throw new ProviderError("not_installed", missing(name, catalogued, download));
  }

  const supervisor: Supervisor = new Supervisor({
    gpuIndex: wantedGpu,
    launch: async (wanted, context) =>
      startServer(store, ...(await findRunnable(wanted, context)), context.signal),
    warmUp: (signal) => speak("chat").warmUp(signal),
  });
  const speak = protocolsFor(() => supervisor.url);
  const timeLimitMs = catalogued?.nextStatementMs ?? FIRST_STATEMENT_MS;
  const allowForFirst = oncePerRequest(
    common.timeLimitMs === undefined ? FIRST_STATEMENT_MS - timeLimitMs : 0,
  );

  return defineProvider(
    {
      id: `builtin:${name}`,
      model: name,
      fingerprint: catalogued?.checkpoint.revision ?? store.installedRevision(name) ?? randomUUID(),
      settings: {
        threshold: MANAGED_THRESHOLD,
        timeLimitMs,
        tokenBudget: 3_584,
        deadlineMs: 15_000,
        local: true,
      },
      async check() {
        supervisor.checkBackOff();
        if (!supervisor.running) await findRunnable(wantedGpu());
      },
      async ready(context) {
        await installer?.wait(context);
        supervisor.forgetFailure();
        await supervisor.start(context);
      },
      start: (context) => supervisor.start(context),
      split: (questions, state) => speak(state.kind).split(questions, state),
      answer(request) {
        allowForFirst(request);
        return speak(request.state.kind).answer(request).catch(inOurWords);
      },
      dispose: async () => void (await Promise.all([installer?.stop(), supervisor.stop()])),
    },
    common,
  );
}

function missing(name: string, catalogued: ManagedModel | undefined, download: boolean): string {
  if (!catalogued)
    return `${name} is neither a file nor an installed model. Install an Open-Jev repository with planInstall() and installModel(), or give a GGUF's path or URL.`;
  return download
    ? `${name} is not downloaded yet. Await client.ready() to fetch it.`
    : `${name} is not installed. Use planInstall() and installModel(), or pass download: true and await client.ready() (${gigabytes(catalogued.diskBytes)} on disk).`;
}

/** The hint would be untrue of a state that is not a chat. */
function protocolsFor(server: () => string): (kind: ProviderRequest["state"]["kind"]) => SystemOne {
  const limits = { questions: 255 };
  const chat = new SystemOne({ server, limits, instructions: (task) => ({ task, about: ABOUT }) });
  const data = new SystemOne({ server, limits });
  return (kind) => (kind === "chat" ? chat : data);
}

/** A request keeps its signal through its retries, which must fit inside the same limit. */
function oncePerRequest(extraMs: number): (request: ProviderRequest) => void {
  const extended = new WeakSet<AbortSignal>();
  return ({ signal, extendTimeLimit }) => {
    if (!extended.has(signal)) extendTimeLimit(extraMs);
    extended.add(signal);
  };
}

/** The usual advice is about a `baseUrl`, which this provider does not have. */
function inOurWords(error: unknown): never {
  if (!(error instanceof ProviderError && error.reason === "unreachable")) throw error;
  throw new ProviderError(
    "server_error",
    "The model's server dropped the connection. If it crashed, a later question starts it again.",
    { retryable: true },
  );
}
