import json

import pytest
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = ["Yes", "No", "red", "blue", "cat", "dog", "is", "it", "?"]
WIDTH, LAYERS = 64, 3


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A small Llama with random weights, laid out as on the hub."""
    folder = tmp_path_factory.mktemp("base")
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"hidden_size": WIDTH, "num_attention_heads": 4, "num_key_value_heads": 2}
    (folder / "config.json").write_text(json.dumps(config | {"rms_norm_eps": 1e-5, "rope_theta": 10_000}))
    torch.manual_seed(0)
    outputs = {"self_attn.q": WIDTH, "self_attn.k": WIDTH // 2, "self_attn.v": WIDTH // 2}
    outputs |= dict.fromkeys(["self_attn.o", "mlp.gate", "mlp.up", "mlp.down"], WIDTH)
    weights = {"embed_tokens": torch.randn(len(WORDS), WIDTH) / 8, "norm": torch.ones(WIDTH)}
    for layer in range(LAYERS):
        weights |= {f"layers.{layer}.{n}_layernorm": torch.ones(WIDTH) for n in ("input", "post_attention")}
        weights |= {f"layers.{layer}.{n}_proj": torch.randn(rows, WIDTH) / 12 for n, rows in outputs.items()}
    save_file({f"model.{n}.weight": w.bfloat16() for n, w in weights.items()}, folder / "model.safetensors")
    return folder


@pytest.fixture
def job(base, tmp_path):
    """Four chats, each with a true claim, a false one and a choice."""
    lines = []
    for colour, other in (("red", "blue"), ("blue", "red")):
        for animal in ("cat", "dog"):
            chat = f"{colour} {animal} is it"
            choice = [f"{chat} cat ?", f"{chat} dog ?"]
            questions = [
                {"prompts": [f"{chat} {colour} ?"], "allowsNone": True, "answer": 0},
                {"prompts": [f"{chat} {other} ?"], "allowsNone": True, "answer": 1},
                {"prompts": choice, "allowsNone": False, "answer": int(animal == "dog")},
            ]
            lines.append(json.dumps(questions))
    (tmp_path / "chats.jsonl").write_text("\n".join(lines))
    return {
        "base": str(base),
        "chats": str(tmp_path / "chats.jsonl"),
        "out": str(tmp_path / "adapter.safetensors"),
        "adapter": {"version": 1, "layers": LAYERS},
        "frozenLayers": 1,
        "precision": "float32",
        "seed": 1,
        "steps": 30,
        "chatsAStep": 2,
        "rates": [0.01, 0],
    }
