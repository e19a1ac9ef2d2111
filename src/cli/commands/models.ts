import type * as Builtin from "@yeanay/builtin";
import { type Parent, toNumber, usageError } from "../flags";
import { size, table } from "../format";
import { loadPackage } from "../load-provider";
import { ProgressBar } from "../progress-bar";
import { EXIT, type Outcome, type Terminal, Unavailable } from "../terminal";

const DEFAULT_MODEL = "yeanay-360m";

const catalogue = (): Promise<typeof Builtin> => loadPackage("builtin");

export function modelsCommand(parent: Parent, terminal: Terminal): void {
  const models = parent
    .command("models")
    .description("list, install and remove the models that run on this computer")
    .option("--cache-dir <folder>", "where models are kept")
    .option("--gpu-index <number>", "the card for a managed model, as nvidia-smi numbers them", toNumber);
  models
    .command("list", { isDefault: true })
    .description("show each model, and whether this computer can run it")
    .action(async () => terminal.finish(await list(models.opts())));
  models
    .command("install")
    .description("show a model's size and licence, and install it if you agree")
    .argument("[name]", "a listed model, or a Hugging Face repository as owner/name", DEFAULT_MODEL)
    .option("-y, --yes", "agree without being asked")
    .action(async (name, { yes = false }) =>
      terminal.finish(await install(name, yes, models.opts(), terminal)),
    );
  models
    .command("remove")
    .description("delete a model's files")
    .argument("<name>")
    .action(async (name) => {
      const { removeModel } = await catalogue();
      const { removed } = granted(await removeModel(name, { ...models.opts(), signal: terminal.signal }));
      const text = removed ? `Removed ${name}.` : `${name} is not installed.`;
      terminal.finish({ json: { name, removed }, text, exitCode: EXIT.ok });
    });
}

async function list(options: Builtin.CatalogueOptions): Promise<Outcome> {
  const models = await (await catalogue()).listModels(options);
  const rows = models.map(({ name, installed, downloadBytes, verdict, description }) => [
    name,
    installed ? "yes" : "no",
    size(downloadBytes),
    verdict.status.replaceAll("_", " "),
    description,
  ]);
  const cautions = models.flatMap(
    ({ name, blocker, verdict }) =>
      blocker ?? (verdict.status === "recommended" ? [] : `${name}: ${verdict.message}`),
  );
  const text = [
    table([["Name", "Installed", "Download", "Verdict", "Description"], ...rows]),
    "",
    ...cautions,
  ];
  return { json: { models }, text: text.join("\n").trim(), exitCode: EXIT.ok };
}

async function install(
  given: string,
  agreed: boolean,
  options: Builtin.CatalogueOptions,
  terminal: Terminal,
): Promise<Outcome> {
  const { planInstall, installModel } = await catalogue();
  const { signal } = terminal;
  const plan = granted(await planInstall(given, { ...options, signal }));
  const { name } = plan;
  const done = { json: { name, installed: true }, text: `${name} is installed.`, exitCode: EXIT.ok };
  if (plan.installed) return done;
  terminal.note(describePlan(plan));
  if (plan.blocker) throw new Unavailable({ reason: "not_installed", message: plan.blocker });
  if (!agreed && !terminal.streams.stdin.isTTY) throw usageError("Add --yes to agree to this download.");
  if (!agreed && !(await terminal.confirm("Install it?")))
    return { json: { name, installed: false }, text: "Nothing was installed.", exitCode: EXIT.negative };
  const bar = new ProgressBar(terminal);
  const result = await installModel(plan, { signal, onProgress: (progress) => bar.showTransfer(progress) });
  bar.stop();
  granted(result);
  return done;
}

function describePlan(plan: Builtin.InstallPlan): string {
  return table([
    ["Model", `${plan.name}: ${plan.description}`],
    ["From", plan.repositories.join(", ")],
    ["Licence", plan.licence],
    ["Download", size(plan.downloadBytes)],
    ["On disk", `${size(plan.diskBytes)} in ${plan.cacheDir}`],
    ...(plan.gpuBytes ? [["GPU memory", size(plan.gpuBytes)]] : []),
    ["Verdict", plan.verdict.message],
  ]);
}

function granted<T extends { ok: true }>(result: T | Builtin.Refusal): T {
  if (result.ok) return result;
  throw result.reason === "unknown_model" ? usageError(result.message) : new Unavailable(result);
}
