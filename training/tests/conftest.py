import json

import pytest
import torch
from safetensors.torch import save_file

from trainer.attention import HEAD_WIDTH, RELATIONS
from trainer.model import MATRICES

RED, BLUE, CAT, DOG = range(3, 7)
HEADS, LAYERS, RANK = 2, 3, 4
WIDTH = HEADS * HEAD_WIDTH


def segment(ids, sees=()):
    return {"ids": [1, *ids, 2], "marks": [0] * (len(ids) + 2), "sees": [list(sight) for sight in sees]}


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A small DeBERTa with random weights, laid out as on the hub, and an adapter that adds nothing to it."""
    folder = tmp_path_factory.mktemp("base")
    torch.manual_seed(0)
    weights = {
        "embeddings.word_embeddings.weight": torch.randn(8, WIDTH),
        "encoder.rel_embeddings.weight": torch.randn(512, WIDTH),
    }
    adapter = {
        "marks": torch.zeros(8, WIDTH),
        "head.weight": torch.randn(1, WIDTH) / 8,
        "head.bias": torch.zeros(1),
    }
    linears, norms = [], ["embeddings.LayerNorm", "encoder.LayerNorm"]
    for layer in range(LAYERS):
        linears += [f"encoder.layer.{layer}.{name}" for names in MATRICES.values() for name in names]
        norms += [f"encoder.layer.{layer}.{name}.LayerNorm" for name in ("attention.output", "output")]
        for name, parts in MATRICES.items():
            adapter[f"layers.{layer}.{name}.a"] = torch.randn(RANK, WIDTH) / 12
            adapter[f"layers.{layer}.{name}.b"] = torch.zeros(len(parts) * WIDTH, RANK)
        for name, width in {"keys": [HEAD_WIDTH], "biases": [], "values": [HEAD_WIDTH]}.items():
            adapter[f"layers.{layer}.relations.{name}"] = torch.randn(HEADS, 2 * RELATIONS, *width) / 4
    weights |= {f"{name}.weight": torch.randn(WIDTH, WIDTH) / 12 for name in linears}
    weights |= {f"{name}.weight": torch.ones(WIDTH) for name in norms}
    weights |= {f"{name}.bias": torch.zeros(WIDTH) for name in linears + norms}
    save_file({name: weight.half() for name, weight in weights.items()}, folder / "model.safetensors")
    save_file({name: weight.bfloat16() for name, weight in adapter.items()}, folder / "start.safetensors")
    return folder


@pytest.fixture
def job(base, tmp_path):
    """Four chats, each with a true claim, a false one and a choice."""
    lines = []
    for colour, other in ((RED, BLUE), (BLUE, RED)):
        for animal in (CAT, DOG):
            chat = {
                "pieces": [segment([colour]), segment([animal], [(0, 2)])],
                "claims": [segment([word], [(0, 2), (1, 0)]) for word in (colour, other, CAT, DOG)],
                "questions": [
                    {"claims": 1, "allowsNone": True, "answer": 0},
                    {"claims": 1, "allowsNone": True, "answer": 1},
                    {"claims": 2, "allowsNone": False, "answer": int(animal == DOG)},
                ],
            }
            lines.append(json.dumps(chat))
    (tmp_path / "chats.jsonl").write_text("\n".join(lines))
    return {
        "base": str(base),
        "start": str(base / "start.safetensors"),
        "chats": str(tmp_path / "chats.jsonl"),
        "out": str(tmp_path / "adapter.safetensors"),
        "adapter": {"version": 1},
        "localLayers": 1,
        "precision": "float32",
        "seed": 1,
        "steps": 30,
        "chatsAStep": 2,
        "rate": 0.005,
    }
