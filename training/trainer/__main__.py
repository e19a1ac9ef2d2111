"""`python -m trainer train|predict JOB.json`. `npm run train` writes the job."""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from .adapter import write_adapter
from .examples import read_chats
from .model import Decider, Shape
from .training import Run, Schedule


def decider_for(job: dict[str, Any]) -> Decider:
    start = load_file(job["start"]) if job.get("start") else {}
    shape = Shape(job["adapter"]["layers"], job["frozenLayers"], job["precision"])
    return Decider(Path(job["base"]), start, shape)


def train(job: dict[str, Any]) -> None:
    torch.manual_seed(job["seed"])
    model = decider_for(job)
    out = Path(job["out"])
    first_rate, last_rate = job["rates"]
    schedule = Schedule(job["seed"], job["steps"], job["chatsAStep"], first_rate, last_rate)
    Run(model, schedule, out.with_suffix(".checkpoint")).train(
        read_chats(Path(job["chats"]), Path(job["base"]))
    )
    write_adapter(out, model.weights.adapter(), job["adapter"])


@torch.no_grad()
def predict(job: dict[str, Any]) -> None:
    """Prints a line for each chat: its prompts' lengths in tokens, and each question's probabilities."""
    model = decider_for(job)
    for chat in read_chats(Path(job["chats"]), Path(job["base"])):
        probabilities = [logs.exp().tolist() for logs in model.log_probabilities(chat)]
        print(
            json.dumps({"tokens": chat.ancestry()[chat.ends].sum(1).tolist(), "probabilities": probabilities})
        )


def main() -> None:
    commands = {"train": train, "predict": predict}
    parser = argparse.ArgumentParser(prog="trainer")
    parser.add_argument("command", choices=commands)
    parser.add_argument("job", type=Path)
    arguments = parser.parse_args()
    commands[arguments.command](json.loads(arguments.job.read_bytes()))


if __name__ == "__main__":
    main()
