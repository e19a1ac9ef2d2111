"""The training loop. A run is a function of its job alone, however often it is interrupted."""

import math
import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from .examples import Chat
from .model import Decider

WARM_UP_STEPS = 15
# Any constant would do: dividing by a step's own count would weigh the questions of a short step more.
QUESTIONS_A_CHAT = 6
STEPS_A_CHECKPOINT = 25


@dataclass(frozen=True)
class Schedule:
    seed: int
    steps: int
    chats_a_step: int
    first_rate: float
    last_rate: float

    def rate(self, step: int) -> float:
        warmth = min(1, (step + 1) / min(WARM_UP_STEPS, math.ceil(self.steps / 5)))
        return warmth * (self.first_rate + (self.last_rate - self.first_rate) * step / self.steps)

    def batches(self, chats: Sequence[Chat]) -> list[list[Chat]]:
        """Whole passes in seeded order. A step's longest chat goes first, so that cores finish together."""
        shuffler = random.Random(self.seed)
        order: list[Chat] = []
        while len(order) < self.steps * self.chats_a_step:
            order += shuffler.sample(chats, len(chats))
        return [
            sorted(order[at : at + self.chats_a_step], key=lambda chat: -len(chat.tokens))
            for at in range(0, self.steps * self.chats_a_step, self.chats_a_step)
        ]


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """A chat to a core is faster than all cores on one, and gives the same sums on any number of them."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield pool
    finally:
        torch.set_num_threads(cores)


class Run:
    def __init__(self, model: Decider, schedule: Schedule, checkpoint: Path) -> None:
        self.model = model
        self.schedule = schedule
        self.checkpoint = checkpoint
        self.weights = list(model.weights.trained.values())
        self.optimizer = torch.optim.AdamW(self.weights, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self.step = 0
        if checkpoint.exists():
            self._resume()

    def train(self, chats: Sequence[Chat]) -> None:
        started, tokens, losses = time.monotonic(), 0, []
        with workers() as pool:
            for batch in self.schedule.batches(chats)[self.step :]:
                results = list(pool.map(self._learn_from, batch))
                self._update([gradients for _, gradients in results])
                tokens += sum(len(chat.tokens) for chat in batch)
                losses += [loss for each, _ in results for loss in each]
                if self.step % STEPS_A_CHECKPOINT == 0 or self.step == self.schedule.steps:
                    self._save()
                    print(
                        f"step {self.step} of {self.schedule.steps}: loss {sum(losses) / len(losses):.3f},"
                        f" {tokens / (time.monotonic() - started):.0f} tokens/s",
                        flush=True,
                    )
                    started, tokens, losses = time.monotonic(), 0, []

    def _learn_from(self, chat: Chat) -> tuple[list[float], Sequence[Tensor]]:
        answers = zip(self.model.log_probabilities(chat), chat.questions, strict=True)
        losses = -torch.stack([logs[question.answer] for logs, question in answers])
        loss = losses.sum() / (QUESTIONS_A_CHAT * self.schedule.chats_a_step)
        return losses.tolist(), torch.autograd.grad(loss, self.weights)

    def _update(self, gradients: Sequence[Sequence[Tensor]]) -> None:
        for weight, parts in zip(self.weights, zip(*gradients, strict=True), strict=True):
            weight.grad = torch.stack(parts).sum(0)
        torch.nn.utils.clip_grad_norm_(self.weights, 1, error_if_nonfinite=True)
        self.optimizer.param_groups[0]["lr"] = self.schedule.rate(self.step)
        self.optimizer.step()
        self.step += 1

    def _save(self) -> None:
        part = self.checkpoint.with_suffix(".part")
        torch.save(
            {"step": self.step, "weights": self.weights, "optimizer": self.optimizer.state_dict()}, part
        )
        part.replace(self.checkpoint)

    def _resume(self) -> None:
        saved = torch.load(self.checkpoint)
        with torch.no_grad():
            for weight, value in zip(self.weights, saved["weights"], strict=True):
                weight.copy_(value)
        self.optimizer.load_state_dict(saved["optimizer"])
        self.step = saved["step"]
        print(f"resuming after step {self.step}", flush=True)
