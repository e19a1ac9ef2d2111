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

from .examples import Chat, joined
from .model import Decider

WARM_UP_STEPS = 15
# Any constant would do: dividing by a step's own count would weigh the questions of a short step more.
QUESTIONS_A_CHAT = 6
STEPS_A_CHECKPOINT = 25
STEPS_A_DEAL = 16
PACK_TOKENS = 700


@dataclass(frozen=True)
class Schedule:
    seed: int
    steps: int
    chats_a_step: int
    """An even number."""
    first_rate: float

    def rate(self, step: int) -> float:
        warmth = min(1, (step + 1) / min(WARM_UP_STEPS, math.ceil(self.steps / 5)))
        return warmth * self.first_rate * (1 - step / self.steps)

    def batches(self, chats: Sequence[Chat]) -> list[list[Chat]]:
        """Whole passes in seeded order. Chats go in pairs of like length, so that cores finish together."""
        shuffler = random.Random(self.seed)
        order: list[Chat] = []
        while len(order) < self.steps * self.chats_a_step:
            order += shuffler.sample(chats, len(chats))
        batches: list[list[Chat]] = []
        for first in range(0, self.steps, STEPS_A_DEAL):
            steps = min(STEPS_A_DEAL, self.steps - first)
            drawn = order[first * self.chats_a_step : (first + steps) * self.chats_a_step]
            hands: list[list[Chat]] = [[] for _ in range(steps)]
            for at, chat in enumerate(sorted(drawn, key=lambda chat: -chat.tokens)):
                hands[at // 2 % steps].append(chat)
            batches += shuffler.sample(hands, steps)
        return batches


def packs_of(batch: Sequence[Chat]) -> list[Chat]:
    """Short chats go through the model together, since each pass has a fixed cost. Longest first."""
    count = 2 * math.ceil(sum(min(chat.tokens, PACK_TOKENS) for chat in batch) / (2 * PACK_TOKENS))
    packs: list[list[Chat]] = [[] for _ in range(count)]
    for chat in batch:
        min(packs, key=lambda pack: sum(one.tokens for one in pack)).append(chat)
    return sorted((joined(pack) for pack in packs if pack), key=lambda chat: -chat.tokens)


def pace_of(name: str) -> float:
    """The learning rate's factor. Vectors that start from nothing must move further than a matrix's cells."""
    paces = {"relations.biases": 30, "relations": 10, "marks": 3, "head": 0.3}
    return next((pace for part, pace in paces.items() if part in name), 1)


def start_worker() -> None:
    torch.set_num_threads(1)
    # Hidden keys' weights underflow, and arithmetic on such numbers is many times slower.
    torch.set_flush_denormal(True)


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """A pack to a core is faster than all cores on one, and gives the same sums on any number of them."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(cores, initializer=start_worker) as pool:
            yield pool
    finally:
        torch.set_num_threads(cores)


class Run:
    def __init__(self, model: Decider, schedule: Schedule, checkpoint: Path) -> None:
        self.model = model
        self.schedule = schedule
        self.checkpoint = checkpoint
        self.weights = list(model.trained.values())
        groups = [{"params": [weight], "pace": pace_of(name)} for name, weight in model.trained.items()]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self.step = 0
        if checkpoint.exists():
            self._resume()

    def train(self, chats: Sequence[Chat]) -> None:
        started, tokens, losses = time.monotonic(), 0, []
        with workers() as pool:
            for batch in self.schedule.batches(chats)[self.step :]:
                results = list(pool.map(self._learn_from, packs_of(batch)))
                self._update([gradients for _, gradients in results])
                tokens += sum(chat.tokens for chat in batch)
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
        for group in self.optimizer.param_groups:
            group["lr"] = group["pace"] * self.schedule.rate(self.step)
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
