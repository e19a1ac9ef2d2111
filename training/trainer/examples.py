"""Reads the rendered prompts, and packs those of one chat so that what they share is read once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor


@dataclass(frozen=True)
class Question:
    claims: list[int]
    """Which of the chat's prompts it asks: one for a statement, or one for each option."""
    allows_none: bool
    """Whether "no" or "none of these" stands after the claims, at even odds."""
    answer: int


@dataclass(frozen=True)
class Chat:
    """A tree of tokens, in which a parent comes before its children."""

    tokens: list[int]
    parents: list[int]
    ends: list[int]
    """Each prompt's last token."""
    questions: list[Question]

    def ancestry(self) -> Tensor:
        """Row `i` marks the tokens that token `i` may attend to: itself and those before it in its prompt."""
        mask = torch.eye(len(self.tokens), dtype=torch.bool).numpy()
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                mask[node] |= mask[parent]
        return torch.from_numpy(mask)


def pack(prompts: Sequence[Sequence[int]], questions: list[Question]) -> Chat:
    nodes: dict[tuple[int, int], int] = {}
    ends = []
    for prompt in prompts:
        node = -1
        for token in prompt:
            node = nodes.setdefault((node, token), len(nodes))
        ends.append(node)
    return Chat([token for _, token in nodes], [parent for parent, _ in nodes], ends, questions)


def read_chats(path: Path, base: Path) -> list[Chat]:
    """A line is one chat's questions: `[{prompts, allowsNone, answer}]`."""
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    chats = []
    for line in path.read_bytes().splitlines():
        prompts: list[str] = []
        questions = []
        for asked in json.loads(line):
            claims = list(range(len(prompts), len(prompts) + len(asked["prompts"])))
            questions.append(Question(claims, asked["allowsNone"], asked["answer"]))
            prompts += asked["prompts"]
        chats.append(pack([tokenizer.encode(prompt).ids for prompt in prompts], questions))
    return chats
