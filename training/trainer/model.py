"""yeanay-multi: mDeBERTa with one-way attention and an adapter. `encoder/convert/` writes the same model."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, pad

from .attention import HEAD_WIDTH, SCALE, Layout, Positions, Relations, attend_across, attend_within
from .examples import Chat
from .frozen import Precision, frozen_product

MATRICES = {
    "qkv": [f"attention.self.{name}_proj" for name in ("query", "key", "value")],
    "out": ["attention.output.dense"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
}
# The adapter's file holds `b` times this. It doubles how fast the product learns.
LOW_RANK_GAIN = 2


class Decider:
    """It has the layers that the starting adapter has. The first `local_layers` are frozen."""

    def __init__(
        self, base: Path, start: Mapping[str, Tensor], local_layers: int, precision: Precision
    ) -> None:
        stored = {k.removeprefix("deberta."): v for k, v in load_file(base / "model.safetensors").items()}
        self.embeddings = stored.pop("embeddings.word_embeddings.weight")
        self.base = {name: tensor.float() for name, tensor in stored.items()}
        self.layers = 1 + max(int(name.split(".")[1]) for name in start if name.startswith("layers."))
        self.local_layers = local_layers
        self.dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        frozen = tuple(f"layers.{layer}." for layer in range(local_layers))
        self.kept = {name: tensor.float() for name, tensor in start.items() if name.startswith(frozen)}
        self.trained = {
            name: (tensor.float() / (LOW_RANK_GAIN if name.endswith(".b") else 1)).requires_grad_()
            for name, tensor in start.items()
            if name not in self.kept
        }
        self.products = {
            f"layers.{layer}.{name}": (
                frozen_product(self._merged(layer, name), precision),
                self._stacked(layer, name, "bias").to(self.dtype),
            )
            for layer in range(self.layers)
            for name in MATRICES
        }
        self.positions = [self._positions(layer) for layer in range(self.layers)]

    def adapter(self) -> dict[str, Tensor]:
        gained = {k: v * (LOW_RANK_GAIN if k.endswith(".b") else 1) for k, v in self.trained.items()}
        return self.kept | gained

    def log_probabilities(self, chat: Chat) -> list[Tensor]:
        """Each question's outcomes. "No" and "none of these" stand last, at even odds."""
        each = self.log_odds(chat).split([question.claims for question in chat.questions])
        return [
            pad(odds, (0, int(question.allows_none))).log_softmax(0)
            for question, odds in zip(chat.questions, each, strict=True)
        ]

    def log_odds(self, chat: Chat) -> Tensor:
        layout = Layout(chat.pieces, chat.claims, self.dtype)
        segments = chat.pieces + chat.claims
        ids = torch.tensor([token for segment in segments for token in segment.ids])
        marks = torch.tensor([mark for segment in segments for mark in segment.marks])
        x = self._norm(self.embeddings[ids].float(), "embeddings.LayerNorm")
        for layer in range(self.layers):
            if layer == self.local_layers:
                x = x + self.trained["marks"].index_select(0, marks)
            mixed = self._attend(x, layer, layout)
            if layer == self.layers - 1:
                x, mixed = x[layout.read :], mixed[layout.read :]
            stem = f"encoder.layer.{layer}"
            x = self._norm(x + self._dense(mixed, layer, "out"), f"{stem}.attention.output.LayerNorm")
            inner = gelu(self._dense(x, layer, "up"))
            x = self._norm(x + self._dense(inner, layer, "down"), f"{stem}.output.LayerNorm")
        by_token = linear(x, self.trained["head.weight"], self.trained["head.bias"])[:, 0]
        return torch.stack([part.mean() for part in by_token.split([len(one.ids) for one in chat.claims])])

    def _attend(self, x: Tensor, layer: int, layout: Layout) -> Tensor:
        scales = torch.tensor([SCALE, 1, 1], dtype=self.dtype).view(3, 1, 1)
        qkv = self._dense(x, layer, "qkv").view(len(x), 3, -1, HEAD_WIDTH) * scales
        within = attend_within(layout, qkv, self.positions[layer])
        mixed = within[0]
        if layer >= self.local_layers:
            learnt = (self.trained[f"layers.{layer}.relations.{n}"] for n in ("keys", "biases", "values"))
            relations = Relations(*(tensor.to(self.dtype) for tensor in learnt))
            mixed = attend_across(layout, qkv, within, self.positions[layer], relations)
        return mixed.transpose(0, 1).flatten(1)

    def _dense(self, x: Tensor, layer: int, name: str) -> Tensor:
        stem = f"layers.{layer}.{name}"
        product, bias = self.products[stem]
        x = x.to(self.dtype)
        y = product(x).add_(bias)
        if layer < self.local_layers:
            return y
        a, b = (self.trained[f"{stem}.{part}"].to(self.dtype) for part in "ab")
        return y.addmm_(x @ a.T, b.T, alpha=LOW_RANK_GAIN)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return layer_norm(x, x.shape[-1:], self.base[f"{name}.weight"], self.base[f"{name}.bias"], 1e-7)

    def _stacked(self, layer: int, name: str, part: str) -> Tensor:
        return torch.cat([self.base[f"encoder.layer.{layer}.{n}.{part}"] for n in MATRICES[name]])

    def _merged(self, layer: int, name: str) -> Tensor:
        weight, stem = self._stacked(layer, name, "weight"), f"layers.{layer}.{name}"
        return (
            weight + self.kept[f"{stem}.b"] @ self.kept[f"{stem}.a"] if f"{stem}.a" in self.kept else weight
        )

    def _positions(self, layer: int) -> Positions:
        """By the base's own weights: the adapter does not touch them."""
        table = self._norm(self.base["encoder.rel_embeddings.weight"], "encoder.LayerNorm")
        qkv = linear(table, *(self._stacked(layer, "qkv", part) for part in ("weight", "bias")))
        queries, keys, _ = qkv.view(len(table), 3, -1, HEAD_WIDTH).permute(1, 2, 0, 3)
        return Positions((queries * SCALE).to(self.dtype).contiguous(), keys.to(self.dtype).contiguous())
