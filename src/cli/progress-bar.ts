import cliProgress from "cli-progress";
import type { Progress } from "../provider/contract";
import { size } from "./format";
import type { Terminal } from "./terminal";

/** A bar for each step in turn. Where standard error is not a terminal, each step is one plain line. */
export class ProgressBar {
  readonly #terminal: Terminal;
  #label: string | undefined;
  #bar: cliProgress.SingleBar | undefined;

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  showTransfer({ stage, name, done, total }: Progress): void {
    this.show(`${stage} ${name}`, done, total, size);
  }

  show(
    label: string,
    done: number,
    total: number | undefined,
    unit: (amount: number) => string = String,
  ): void {
    if (label !== this.#label) this.#start(label, total);
    this.#bar?.update(done, { label, amount: `${unit(done)} of ${unit(total ?? 0)}` });
  }

  stop(): void {
    this.#bar?.stop();
    this.#bar = undefined;
  }

  #start(label: string, total: number | undefined): void {
    const { stderr } = this.#terminal.streams;
    this.stop();
    this.#label = label;
    if (!total || !stderr.isTTY) {
      this.#terminal.note(label);
      return;
    }
    const format = "{bar} {percentage}%  {amount}  {label}";
    // With wrapping left on, an interrupted command has no terminal setting to restore.
    this.#bar = new cliProgress.SingleBar(
      { stream: stderr, format, barsize: 24, linewrap: true },
      cliProgress.Presets.shades_classic,
    );
    this.#bar.start(total, 0, { label, amount: "" });
  }
}
