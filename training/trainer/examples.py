"""Reads the chats that `src/render.ts` wrote."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Segment:
    """A piece of a window, or a claim."""

    ids: list[int]
    marks: list[int]
    sees: list[list[int]]
    """Earlier pieces, each as its index and its relation to this segment."""


@dataclass(frozen=True)
class Question:
    claims: int
    """How many of the chat's claims it takes: one for a statement, or one for each option."""
    allows_none: bool
    """Whether "no" or "none of these" stands after the claims, at even odds."""
    answer: int


@dataclass(frozen=True)
class Chat:
    pieces: list[Segment]
    claims: list[Segment]
    questions: list[Question]

    @property
    def tokens(self) -> int:
        return sum(len(segment.ids) for segment in self.pieces + self.claims)


def joined(chats: Sequence[Chat]) -> Chat:
    """Several chats as one, in which none sees another."""
    whole = Chat([], [], [])
    for chat in chats:
        before = len(whole.pieces)
        for ours, theirs in ((whole.pieces, chat.pieces), (whole.claims, chat.claims)):
            ours.extend(replace(one, sees=[[at + before, how] for at, how in one.sees]) for one in theirs)
        whole.questions.extend(chat.questions)
    return whole


def chat_of(line: dict[str, Any]) -> Chat:
    return Chat(
        [Segment(**piece) for piece in line["pieces"]],
        [Segment(**claim) for claim in line["claims"]],
        [Question(one["claims"], one["allowsNone"], one["answer"]) for one in line["questions"]],
    )


def read_chats(path: Path) -> list[Chat]:
    with path.open() as lines:
        return [chat_of(json.loads(line)) for line in lines]
