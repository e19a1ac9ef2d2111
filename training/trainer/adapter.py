"""The adapter file: for each adapted weight `W`, bfloat16 tensors `a` and `b`, merged as `W + b·a`."""

import json
from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save
from torch import Tensor


def write_adapter(path: Path, tensors: Mapping[str, Tensor], description: Mapping[str, object]) -> None:
    """`description` is the SDK's, which reads it back to know the base, the layers and the prompt."""
    halves = {name: tensor.detach().bfloat16().contiguous() for name, tensor in tensors.items()}
    part = path.with_suffix(".part")
    # One key, since several are written in no fixed order and the checksum would differ from run to run.
    part.write_bytes(save(halves, {"yeanay": json.dumps(description)}))
    part.replace(path)
