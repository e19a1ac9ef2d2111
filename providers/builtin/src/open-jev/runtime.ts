import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { ProviderError } from "yeanay/provider";
import { download, type Transfer } from "../install/download";
import { RUNTIME } from "./managed-catalogue";
import type { Store } from "./store";
import { type Command, holdingHost, hostVariables, TetheredProcess } from "./tethered-process";

export const NO_UV =
  "Its Python runtime is built with uv, which was not found. Install uv (https://docs.astral.sh/uv/, or `pipx install uv`), and try again.";

/** The user's mirrors, proxies and certificates. */
const UV_SETTINGS = /^(?:UV_\w+|XDG_CONFIG_\w+|SSL_\w+|(?:https?|all|no)_proxy)$/i;

/** A desktop app's PATH seldom holds the folder that uv's installer uses. */
export async function findUv(): Promise<string | undefined> {
  const folders = [...(process.env.PATH?.split(delimiter) ?? []), join(homedir(), ".local", "bin")];
  const { default: which } = await import("which");
  return (
    (await which("uv", { path: folders.filter(isAbsolute).join(delimiter), nothrow: true })) ?? undefined
  );
}

/** Builds Python, its packages and Open-Jev's source inside our folder. A new attempt reuses uv's downloads. */
export async function installRuntime(store: Store, transfer: Transfer): Promise<void> {
  if (await store.hasRuntime()) return;
  const uv = await findUv();
  if (!uv) throw new ProviderError("not_installed", NO_UV);
  const downloads = join(store.runtime, "downloads");
  const archive = join(downloads, `open-jev.${RUNTIME.source.sha256.slice(0, 12)}.tar.gz`);
  const venv = join(store.runtime, "venv");
  const settings = hostVariables(UV_SETTINGS);
  const env = {
    // The system's Python may be upgraded away from under the runtime. uv refuses this beside the user's own choice.
    ...(!("UV_MANAGED_PYTHON" in settings || "UV_NO_MANAGED_PYTHON" in settings) && {
      UV_PYTHON_PREFERENCE: "only-managed",
    }),
    ...settings,
    UV_PYTHON_INSTALL_DIR: join(store.runtime, "python"),
    UV_CACHE_DIR: join(downloads, "uv"),
    UV_LINK_MODE: "hardlink",
  };
  const step = (name: string, file: string, ...args: string[]): Promise<void> =>
    run(name, { file, args, env, cwd: store.runtime }, transfer);

  await download({ ...RUNTIME.source, path: archive }, transfer);
  await rm(store.runtimeMark, { force: true });
  for (const folder of [venv, store.source]) await rm(folder, { recursive: true, force: true });
  await mkdir(store.source);
  await step(
    "Open-Jev's source",
    "tar",
    "-xzf",
    archive,
    "-C",
    store.source,
    "--strip-components=1",
    "--no-same-owner",
  );
  await step(`Python ${RUNTIME.python}`, uv, "venv", "--no-project", "--python", RUNTIME.python, venv);
  await step(
    "Python packages",
    uv,
    "pip",
    "install",
    "--python",
    store.python,
    "--only-binary=:all:",
    ...RUNTIME.packages,
  );
  await rm(downloads, { recursive: true });
  await writeFile(store.runtimeMark, "");
}

async function run(name: string, command: Command, { signal, onProgress }: Transfer): Promise<void> {
  onProgress({ stage: "install", name, done: 0 });
  signal.throwIfAborted();
  const child = new TetheredProcess(command);
  const stop = (): Promise<void> => child.stop();
  signal.addEventListener("abort", stop);
  const end = await holdingHost(child.ended);
  signal.removeEventListener("abort", stop);
  signal.throwIfAborted();
  if (end !== "exit code 0")
    throw new ProviderError(
      "not_installed",
      `${name} could not be installed: ${basename(command.file)} failed (${end}). ${child.lastWords(6)}`.trim(),
    );
}
