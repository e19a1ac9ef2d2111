// `python -m jev.server`, as test/integration/managed-stand-in/jev/server.py plays it.
const { spawn } = require("node:child_process");
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { createServer } = require("node:http");

const home = process.env.HOME;
const faults = () => JSON.parse(readFileSync(`${home}/faults.json`));
const log = (entry) =>
  appendFileSync(`${home}/server.jsonl`, `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
const args = process.argv.slice(4);

if (!existsSync("jev/server.py") || !existsSync(`${process.argv[1]}.packages`))
  throw new Error("Not installed");
const checkpoint = args[args.indexOf("--checkpoint") + 1];
const { model_id, revision } = JSON.parse(readFileSync(`${checkpoint}/model.json`));
readFileSync(
  `${process.env.HF_HUB_CACHE}/models--${model_id.replace("/", "--")}/snapshots/${revision}/model.safetensors`,
);

process.on("SIGTERM", () => {
  log({ event: "sigterm" });
  if (!faults().ignoreSigterm) process.exit();
});
spawn(process.execPath, ["-e", "setInterval(() => {}, 1e6)", checkpoint]);
log({ event: "start", args, env: process.env });
console.log('Loading\n{"progress": 1}\n{"url": "not an address"}');
if (faults().failToLoad) {
  console.error("Traceback (most recent call last):\ntorch.OutOfMemoryError: CUDA out of memory.");
  process.exit(1);
}

const server = createServer(async (request, response) => {
  const body = JSON.parse(Buffer.concat(await request.toArray()));
  log({ event: "request", body });
  const { answerMs = 0, status = 200 } = faults();
  const answers = Object.fromEntries(
    Object.keys(body.questions).map((id) => [id, { type: "noul", noul: 0.2 }]),
  );
  setTimeout(() => response.writeHead(status).end(JSON.stringify({ answers })), answerMs);
});
const loading = setInterval(() => {
  if (faults().keepLoading) return;
  clearInterval(loading);
  server.listen(0, "127.0.0.1", () =>
    console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })),
  );
}, 20);
