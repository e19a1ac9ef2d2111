"""The first layers of a Llama model, with LoRA, read out as the log-odds of " Yes" against " No"."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from .examples import Chat
from .frozen import Precision, frozen_product

RANK = 8
SCALE = 2.0


@dataclass(frozen=True)
class Shape:
    layers: int
    frozen_layers: int
    """Nothing is carried back through these, which saves their share of the backward pass."""
    precision: Precision


@dataclass(frozen=True)
class Reading:
    """What every layer needs to know of one chat's tree."""

    mask: Tensor
    cos: Tensor
    sin: Tensor


class Weights:
    """Hands out the base's weights, and keeps the adapter's: those it started with, or new ones."""

    def __init__(self, base: Path, start: Mapping[str, Tensor], precision: Precision) -> None:
        self.base = load_file(base / "model.safetensors")
        self.start = start
        self.precision = precision
        self.kept: dict[str, Tensor] = {}
        self.trained: dict[str, Tensor] = {}

    def of(self, name: str) -> Tensor:
        return self.base[f"{name}.weight"].float()

    def merged(self, name: str) -> Tensor:
        if f"{name}.a" not in self.start:
            return self.of(name)
        a, b = self._started(name)
        self.kept |= {f"{name}.a": a, f"{name}.b": b}
        return self.of(name) + b @ a

    def trainable(self, name: str) -> tuple[Tensor, Tensor]:
        outputs, inputs = self.base[f"{name}.weight"].shape
        if f"{name}.a" in self.start:
            a, b = self._started(name)
        else:
            a, b = torch.randn(RANK, inputs) / (3 * inputs) ** 0.5, torch.zeros(outputs, RANK)
        a, b = a.requires_grad_(), (b / SCALE).requires_grad_()
        self.trained |= {f"{name}.a": a, f"{name}.b": b}
        return a, b

    def adapter(self) -> dict[str, Tensor]:
        return self.kept | {name: w * SCALE if name.endswith(".b") else w for name, w in self.trained.items()}

    def _started(self, name: str) -> tuple[Tensor, Tensor]:
        a, b = (self.start[f"{name}.{part}"].float() for part in "ab")
        return a, b


class Projection:
    """Linear maps of one input, side by side, so that the input is quantised once."""

    def __init__(self, weights: Weights, names: list[str], *, trains: bool) -> None:
        frozen = [weights.of(name) if trains else weights.merged(name) for name in names]
        self.product = frozen_product(torch.cat(frozen), weights.precision)
        self.pairs = [weights.trainable(name) for name in names if trains]

    def __call__(self, x: Tensor) -> Tensor:
        if not self.pairs:
            return self.product(x)
        a = torch.cat([a for a, _ in self.pairs])
        b = torch.block_diag(*[b for _, b in self.pairs])
        return self.product(x).addmm_(x @ a.T, b.T, alpha=SCALE)


class Layer:
    def __init__(self, weights: Weights, config: Mapping[str, int], index: int, *, trains: bool) -> None:
        def projection(block: str, *names: str) -> Projection:
            return Projection(
                weights, [f"model.layers.{index}.{block}.{n}_proj" for n in names], trains=trains
            )

        self.heads = [config["num_attention_heads"], *[config["num_key_value_heads"]] * 2]
        self.epsilon = config["rms_norm_eps"]
        self.attention_norm = weights.of(f"model.layers.{index}.input_layernorm")
        self.mlp_norm = weights.of(f"model.layers.{index}.post_attention_layernorm")
        self.query_key_value = projection("self_attn", "q", "k", "v")
        self.attention_out = projection("self_attn", "o")
        self.gate_up = projection("mlp", "gate", "up")
        self.down = projection("mlp", "down")

    def __call__(self, x: Tensor, reading: Reading, wanted: list[int] | slice) -> Tensor:
        """Gives the rows in `wanted` alone."""
        projected = self.query_key_value(normed(x, self.attention_norm, self.epsilon))
        query, key, value = (
            projected.view(1, len(x), sum(self.heads), -1).transpose(1, 2).split(self.heads, 1)
        )
        attended = functional.scaled_dot_product_attention(
            turned(query, reading)[:, :, wanted],
            turned(key, reading),
            value,
            reading.mask[wanted],
            enable_gqa=True,
        )
        x = x[wanted] + self.attention_out(attended[0].transpose(0, 1).flatten(1))
        gate, up = self.gate_up(normed(x, self.mlp_norm, self.epsilon)).chunk(2, 1)
        return x + self.down(functional.silu(gate) * up)


def normed(x: Tensor, weight: Tensor, epsilon: float) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], weight, epsilon)


def turned(heads: Tensor, reading: Reading) -> Tensor:
    """Rotary position embedding."""
    return torch.addcmul(heads * reading.cos, heads.roll(heads.shape[-1] // 2, -1), reading.sin)


class Decider:
    def __init__(self, base: Path, start: Mapping[str, Tensor], shape: Shape) -> None:
        config = json.loads((base / "config.json").read_bytes())
        tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self.weights = Weights(base, start, shape.precision)
        self.embeddings = self.weights.of("model.embed_tokens")
        self.layers = [
            Layer(self.weights, config, index, trains=index >= shape.frozen_layers)
            for index in range(shape.layers)
        ]
        self.norm = self.weights.of("model.norm")
        self.epsilon = config["rms_norm_eps"]
        yes, no = (self.embeddings[tokenizer.encode(word).ids[0]] for word in (" Yes", " No"))
        self.direction = yes - no
        head_size = config["hidden_size"] // config["num_attention_heads"]
        self.frequencies = config["rope_theta"] ** (-torch.arange(0, head_size, 2) / head_size)

    def log_odds(self, chat: Chat) -> Tensor:
        """One for each of the chat's prompts."""
        ancestry = chat.ancestry()
        angles = (ancestry.sum(1, keepdim=True) - 1) * self.frequencies
        reading = Reading(
            mask=torch.where(ancestry, 0.0, -torch.inf),
            cos=angles.cos().repeat(1, 2),
            sin=torch.cat([-angles.sin(), angles.sin()], 1),
        )
        x = self.embeddings[chat.tokens]
        for layer in self.layers:
            x = layer(x, reading, chat.ends if layer is self.layers[-1] else slice(None))
        return normed(x, self.norm, self.epsilon) @ self.direction

    def log_probabilities(self, chat: Chat) -> list[Tensor]:
        """For each question, over its claims and then any "no"."""
        odds = self.log_odds(chat)
        return [
            functional.pad(odds[question.claims], (0, int(question.allows_none))).log_softmax(0)
            for question in chat.questions
        ]
