#!/usr/bin/env node
import { run } from "./program";
import { EXIT } from "./terminal";

const interruption = new AbortController();
// Not `once`: a library that cleans up on signals ends the process when it finds itself the only listener.
process.on("SIGINT", () =>
  interruption.signal.aborted ? process.exit(EXIT.interrupted) : interruption.abort(),
);
// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const { stdin, stdout, stderr } = process;
void run(process.argv.slice(2), { stdin, stdout, stderr, signal: interruption.signal }).then((code) => {
  process.exitCode = code;
});
