"""`python -m trainer train|predict JOB.json`. `src/trainer.ts` writes the job."""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from .adapter import write_adapter
from .examples import read_chats
from .frozen import fastest_precision
from .model import Decider
from .training import Run, Schedule


def decider_for(job: dict[str, Any]) -> Decider:
    precision = job.get("precision") or fastest_precision()
    return Decider(Path(job["base"]), load_file(job["start"]), job["localLayers"], precision)


def train(job: dict[str, Any]) -> None:
    model = decider_for(job)
    out = Path(job["out"])
    schedule = Schedule(job["seed"], job["steps"], job["chatsAStep"], job["rate"])
    Run(model, schedule, out.with_suffix(".checkpoint")).train(read_chats(Path(job["chats"])))
    write_adapter(out, model.adapter(), job["adapter"])


@torch.no_grad()
def predict(job: dict[str, Any]) -> None:
    """Prints a line for each chat, with each question's probabilities."""
    model = decider_for(job)
    for chat in read_chats(Path(job["chats"])):
        print(json.dumps([logs.exp().tolist() for logs in model.log_probabilities(chat)]))


def main() -> None:
    commands = {"train": train, "predict": predict}
    parser = argparse.ArgumentParser(prog="trainer")
    parser.add_argument("command", choices=commands)
    parser.add_argument("job", type=Path)
    arguments = parser.parse_args()
    commands[arguments.command](json.loads(arguments.job.read_bytes()))


if __name__ == "__main__":
    main()
