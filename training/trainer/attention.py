"""DeBERTa's attention made one-way. A segment sees itself as in the base, and earlier pieces as keys."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from .examples import Segment

HEAD_WIDTH, RELATIONS, STANDPOINT = 64, 6, 6
# Three terms make up a score: content to content, content to position, and position to content.
SCALE = 1 / math.sqrt(3 * HEAD_WIDTH)
HIDDEN = -1e4
BLOCK_TOKENS = 256


def bucket(offset: Tensor) -> Tensor:
    """The row of the position table for a query's position minus a key's."""
    size = offset.abs().clamp(min=1).double()
    far = torch.ceil(torch.log(size / 128) / math.log(511 / 128) * 127) + 128
    return (torch.where(size <= 128, offset.double(), far * offset.sign()).long() + 256).clamp(0, 511)


def skew(by_offset: Tensor) -> Tensor:
    """[..., n, 2n] by offset, from n - 1 down, to [..., n, n] by position."""
    n = by_offset.shape[-2]
    shifted = by_offset.flatten(-2)[..., n - 1 : n - 1 + n * (2 * n - 1)]
    rows: Tensor = shifted.unflatten(-1, (n, 2 * n - 1))
    return rows[..., :n]


@dataclass(frozen=True)
class Positions:
    """A layer's queries and keys for each row of the position table. The queries are scaled."""

    queries: Tensor
    keys: Tensor


@dataclass(frozen=True)
class Relations:
    """A layer's learnt vectors: [heads, relations, ...], first for pieces that read and then for claims."""

    keys: Tensor
    biases: Tensor
    values: Tensor


@dataclass(frozen=True)
class Block:
    """Tokens that are next to each other, and the stretch of the window that any of them sees."""

    rows: slice
    seen: slice


class Layout:
    """Where a chat's segments lie among its tokens, laid end to end: the pieces, then the claims."""

    def __init__(self, pieces: Sequence[Segment], claims: Sequence[Segment], dtype: torch.dtype) -> None:
        segments = [*pieces, *claims]
        lengths = torch.tensor([len(segment.ids) for segment in segments])
        starts = [0, *accumulate(lengths.tolist())]
        owner = torch.repeat_interleave(torch.arange(len(segments)), lengths)
        self.read = starts[len(pieces)]
        self.places = bucket(lengths.cumsum(0)[owner[: self.read]] - torch.arange(self.read) + STANDPOINT)
        self.piece_of_key = one_hot(owner[: self.read]).to(dtype)
        relations = torch.zeros(len(segments), len(pieces), 2 * RELATIONS, dtype=dtype)
        for at, segment in enumerate(segments):
            seen = torch.tensor(segment.sees, dtype=torch.long).view(-1, 2)
            relations[at, seen[:, 0], seen[:, 1] + RELATIONS * (at >= len(pieces))] = 1
        self.relations = relations[owner]
        self.blocks = self._blocks(segments, starts)
        self.groups, self.ungroup = self._groups(lengths, torch.tensor(starts[:-1]))

    @staticmethod
    def _blocks(segments: Sequence[Segment], starts: Sequence[int]) -> list[Block]:
        blocks = []
        for _, group in groupby(range(len(segments)), lambda at: starts[at] // BLOCK_TOKENS):
            members = list(group)
            seen = [piece for at in members for piece, _ in segments[at].sees] or [0]
            rows = slice(starts[members[0]], starts[members[-1] + 1])
            blocks.append(Block(rows, slice(starts[min(seen)], starts[max(seen) + 1])))
        return blocks

    @staticmethod
    def _groups(lengths: Tensor, starts: Tensor) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
        """Segments of like length, padded: their tokens' rows, and which are real. Then the way back."""
        sizes = torch.bucketize(lengths, torch.tensor([32, 80]))
        groups = []
        for size in sizes.unique():
            steps = torch.arange(int(lengths[sizes == size].max()))
            real = steps < lengths[sizes == size, None]
            groups.append((torch.where(real, starts[sizes == size, None] + steps, 0), real))
        rows, real = (torch.cat([part.flatten() for part in parts]) for parts in zip(*groups, strict=True))
        return groups, real.nonzero()[:, 0][rows[real].argsort()]


def attend_within(layout: Layout, qkv: Tensor, positions: Positions) -> tuple[Tensor, Tensor]:
    """What each token takes from its own segment, and the log of its weight beside other keys."""
    results = []
    for rows, real in layout.groups:
        n = rows.shape[1]
        q, k, v = (
            qkv.index_select(0, rows.flatten()).unflatten(0, rows.shape).permute(2, 3, 0, 1, 4).contiguous()
        )
        offsets = torch.arange(n - 1, -n - 1, -1)
        to_place = q.flatten(1, 2) @ positions.keys.index_select(1, bucket(offsets)).mT
        from_place = k.flatten(1, 2) @ positions.queries.index_select(1, bucket(-offsets)).mT
        scores = (
            q @ k.mT + skew(to_place.unflatten(1, rows.shape)) + skew(from_place.unflatten(1, rows.shape)).mT
        )
        scores = scores + torch.where(real[:, None], 0, HIDDEN).to(scores.dtype)
        results.append(Mix.apply(scores, v))  # type: ignore[no-untyped-call]
    mixed, mass = (
        torch.cat([part.flatten(1, 2) for part in parts], 1).index_select(1, layout.ungroup)
        for parts in zip(*results, strict=True)
    )
    return mixed, mass


class Mix(torch.autograd.Function):
    """`softmax(scores) @ values` and `logsumexp(scores)`, for the price of the softmax alone."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        exact_scores = scores.float()
        exact_weights = exact_scores.softmax(-1)
        mass = exact_scores.amax(-1, keepdim=True) - exact_weights.amax(-1, keepdim=True).log()
        ctx.save_for_backward(exact_weights, values)
        return exact_weights.to(values.dtype) @ values, mass

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        weights, values = ctx.saved_tensors
        of_mixed, of_mass = gradients
        # In bfloat16, or from the rounded result, a row's gradients would not cancel, and training drifts.
        weighted = (of_mixed @ values.mT).float().mul_(weights)
        of_scores = weighted.addcmul_(weights, of_mass - weighted.sum(-1, keepdim=True))
        return of_scores.to(values.dtype), weights.to(values.dtype).mT @ of_mixed


def attend_across(
    layout: Layout, qkv: Tensor, within: tuple[Tensor, Tensor], positions: Positions, relations: Relations
) -> Tensor:
    """Adds the earlier pieces. What does not depend on both a query and a key rides in extra columns."""
    q = qkv[:, 0].transpose(0, 1)
    k, v = qkv[: layout.read, 1:].permute(1, 2, 0, 3)
    piece = layout.piece_of_key.expand(len(q), -1, -1)
    bias = (k * positions.queries.index_select(1, layout.places)).sum(-1, keepdim=True)
    keys = torch.cat([k + positions.keys.index_select(1, layout.places), bias, piece], -1)
    values = torch.cat([v, piece], -1)
    by_relation = q @ relations.keys.mT + relations.biases[:, None]
    by_piece = (layout.relations @ by_relation.permute(1, 2, 0)).permute(2, 0, 1)
    queries = torch.cat([pad(q, (0, 1), value=1), by_piece + HIDDEN * (1 - layout.relations.sum(-1))], -1)
    blocks = [
        Mix.apply(queries[:, block.rows] @ keys[:, block.seen].mT, values[:, block.seen])  # type: ignore[no-untyped-call]
        for block in layout.blocks
    ]
    mixed, mass = (torch.cat(parts, 1) for parts in zip(*blocks, strict=True))
    shares = (mixed[..., HEAD_WIDTH:].transpose(0, 1) @ layout.relations).transpose(0, 1)
    own, own_mass = within
    return own.lerp(
        mixed[..., :HEAD_WIDTH] + shares @ relations.values, (mass - own_mass).sigmoid().to(own.dtype)
    )
