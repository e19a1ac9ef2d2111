// Prints what the test left in its home folder.
const { readFileSync } = require("node:fs");

const { cards, programs = "", status = 0 } = JSON.parse(readFileSync(`${process.env.HOME}/nvidia-smi.json`));
process.stdout.write(process.argv[2].startsWith("--query-gpu") ? cards : programs);
process.exitCode = status;
