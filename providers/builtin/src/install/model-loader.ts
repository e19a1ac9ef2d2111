import { type ProviderContext, ProviderError } from "yeanay/provider";
import { DAMAGED } from "../calls/messages";
import type { ConvertedModel } from "../catalogue/converted-models";
import { BackgroundInstall } from "./background-install";
import type { Transfer } from "./download";

export const DELETED = `${DAMAGED} It was deleted; await client.ready() to fetch it again.`;

/** Brings a model from wherever it is to a running engine. */
export interface ModelLoader<Engine> {
  readonly name: string;
  readonly fingerprint: string;
  readonly catalogued?: ConvertedModel;
  /** Throws unless the model is there to be loaded. Given a context, it also sets an allowed download going. */
  check(context?: ProviderContext): Promise<void>;
  /** Downloads the model, if it is missing and that is allowed. */
  install(context: ProviderContext): Promise<void>;
  load(signal: AbortSignal): Promise<Engine>;
  stop(): Promise<void>;
}

export interface Installable {
  readonly name: string;
  /** What to do when the model is not there, and may not be downloaded. */
  readonly missing: string;
  /** It may throw to refuse what is there. */
  isPresent(): Promise<boolean>;
  /** Left out where the model may not, or cannot, be downloaded. */
  readonly install: ((transfer: Omit<Transfer, "fetch">) => Promise<void>) | undefined;
}

/** The part of a loader that sees to it that the model is there. */
export function installingWhenMissing({
  name,
  missing,
  isPresent,
  install,
}: Installable): Pick<ModelLoader<never>, "check" | "install" | "stop"> {
  const installer = install && new BackgroundInstall(install);
  return {
    async check(context) {
      if (await isPresent()) return;
      if (installer && context) throw installer.nudge(context);
      throw new ProviderError(
        "not_installed",
        installer ? `${name} is not downloaded yet. Await client.ready() to fetch it.` : missing,
      );
    },
    async install(context) {
      if (!(await isPresent())) await installer?.wait(context);
    },
    stop: async () => installer?.stop(),
  };
}
