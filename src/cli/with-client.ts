import { DecisionClient } from "../decision-client";
import type { DecisionProvider } from "../provider/contract";
import { ProgressBar } from "./progress-bar";
import { type ProviderFlags, providerOf } from "./provider-flags";
import { type Terminal, Unavailable } from "./terminal";

const INSTALL_ADVICE = 'On the command line, add --download or run "yeanay models install".';

/** Runs `work` with a client whose provider is downloaded and warm, and stops the provider afterwards. */
export async function withClient<T>(
  flags: ProviderFlags,
  terminal: Terminal,
  work: (client: DecisionClient, provider: DecisionProvider | undefined) => Promise<T>,
): Promise<T> {
  const provider = await providerOf(flags);
  const client = new DecisionClient({ provider });
  try {
    if (provider) await makeReady(client, flags, terminal);
    return await work(client, provider);
  } finally {
    await client.dispose();
  }
}

async function makeReady(client: DecisionClient, flags: ProviderFlags, terminal: Terminal): Promise<void> {
  const bar = new ProgressBar(terminal);
  client.on("progress", (progress) => bar.showTransfer(progress));
  const state = await client.ready({ signal: terminal.signal });
  bar.stop();
  if (state.available) return;
  const { reason, message } = state;
  const advise = reason === "not_installed" && !flags.download && message.includes("download: true");
  throw new Unavailable({ reason, message: advise ? `${message}\n${INSTALL_ADVICE}` : message });
}
