#!/usr/bin/env node
import { run } from "./program";

const interruption = new AbortController();
// Once only, so that a second Ctrl-C ends the process at once.
process.once("SIGINT", () => interruption.abort());
// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const { stdin, stdout, stderr } = process;
void run(process.argv.slice(2), { stdin, stdout, stderr, signal: interruption.signal }).then((code) => {
  process.exitCode = code;
});
