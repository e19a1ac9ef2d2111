"""Plays Open-Jev's server: the same flags, files and first line, but no model. A test sets its faults."""
import argparse
import json
import os
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import accelerate, peft, safetensors, torch, transformers  # The stand-in wheels must be installed.

assert sys.version_info[:2] == (3, 12) and transformers.version == "5.10.2"


def faults():
    return json.loads((Path.home() / "faults.json").read_text())


def log(**entry):
    with open(Path.home() / "server.jsonl", "a") as file:
        file.write(json.dumps({"pid": os.getpid(), **entry}) + "\n")


def on_sigterm(*_):
    log(event="sigterm")
    if not faults().get("ignoreSigterm"):
        os._exit(0)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        log(event="request", body=body)
        time.sleep(faults().get("answerMs", 0) / 1000)
        reply = json.dumps({"answers": {key: {"type": "noul", "noul": 0.2} for key in body["questions"]}})
        self.send_response(faults().get("status", 200))
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())


parser = argparse.ArgumentParser()
for flag in ("--checkpoint", "--device", "--max-length", "--batch-size", "--host", "--port"):
    parser.add_argument(flag, required=True)
parser.add_argument("--prefix-cache", action=argparse.BooleanOptionalAction)
options = parser.parse_args()

base = json.loads(Path(options.checkpoint, "model.json").read_text())
folder = "models--" + base["model_id"].replace("/", "--")
Path(os.environ["HF_HUB_CACHE"], folder, "snapshots", base["revision"], "model.safetensors").read_bytes()

signal.signal(signal.SIGTERM, on_sigterm)
# Like one of torch's compile workers.
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", options.checkpoint])
log(event="start", args=sys.argv[1:], env=dict(os.environ))
print('Loading\n{"progress": 1}\n{"url": "not an address"}', flush=True)
if faults().get("failToLoad"):
    raise MemoryError("CUDA out of memory.")
while faults().get("keepLoading"):
    time.sleep(0.02)

server = ThreadingHTTPServer((options.host, int(options.port)), Handler)
print(json.dumps({"url": f"http://{options.host}:{server.server_port}"}), flush=True)
server.serve_forever()
