import { createInterface } from "node:readline/promises";

export const EXIT = { ok: 0, negative: 1, mistake: 2, noAnswer: 3, interrupted: 130 } as const;

export interface Streams {
  readonly stdin: NodeJS.ReadableStream & { isTTY?: boolean };
  readonly stdout: NodeJS.WritableStream;
  readonly stderr: NodeJS.WritableStream & { isTTY?: boolean };
  /** Aborted by Ctrl-C. */
  readonly signal: AbortSignal;
}

/** What a command has to say, in both forms. */
export interface Outcome {
  readonly json: unknown;
  readonly text: string;
  readonly exitCode: number;
}

/** Ends a command for want of a working provider. */
export class Unavailable extends Error {
  readonly reason: string;

  constructor({ reason, message }: { reason: string; message: string }) {
    super(message);
    this.reason = reason;
  }
}

/** Results go to standard output, and everything else to standard error. */
export class Terminal {
  readonly streams: Streams;
  readonly signal: AbortSignal;
  json = false;
  exitCode: number = EXIT.ok;

  constructor(streams: Streams) {
    this.streams = streams;
    this.signal = streams.signal;
  }

  finish({ json, text, exitCode }: Outcome): void {
    this.signal.throwIfAborted();
    this.streams.stdout.write(`${this.json ? JSON.stringify(json, null, 2) : printable(text)}\n`);
    this.exitCode = exitCode;
  }

  note(text: string): void {
    this.streams.stderr.write(`${printable(text)}\n`);
  }

  async confirm(question: string): Promise<boolean> {
    const lines = createInterface({ input: this.streams.stdin, output: this.streams.stderr });
    // Ctrl-C and Ctrl-D close the prompt, which is a no.
    const closed = new Promise<string>((resolve) => lines.once("close", () => resolve("")));
    const reply = await Promise.race([lines.question(`${question} [y/N] `).catch(() => ""), closed]);
    lines.close();
    return /^y(es)?$/i.test(reply.trim());
  }
}

/** Text from a chat or a template must not be able to steer the terminal. */
function printable(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}
