"""The base model's matrices, which take nearly all of the time of training."""

import platform
import warnings
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Literal

import torch
from torch import Tensor

Precision = Literal["float32", "bfloat16", "int8"]
Product = Callable[[Tensor], Tensor]

BLOCK = 32


def fastest_precision() -> Precision:
    if platform.machine() not in ("x86_64", "AMD64"):
        return "float32"
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "int8"


def frozen_product(weight: Tensor, precision: Precision) -> Product:
    """`x @ weight.T`, with a gradient for `x` alone."""
    if precision == "float32":
        return lambda x: x @ weight.T
    matrix = PackedMatrix(weight, bfloat16_product if precision == "bfloat16" else int8_product)
    return lambda x: FrozenProduct.apply(x, matrix)  # type: ignore[no-untyped-call]


def bfloat16_product(weight: Tensor) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16().contiguous(), 256)
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows.contiguous(), packed, None, "none", [], "")


def int8_product(weight: Tensor) -> Product:
    """About twice as fast as float32 on an x86 processor."""
    packed = pack(weight.contiguous())
    return lambda rows: multiply(rows, packed)


@cache
def hadamard() -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, matrix)
    return matrix


def rotate(rows: Tensor) -> Tensor:
    """Spreads out the few huge activations, which would leave the others no bits. Dot products are kept."""
    return (rows.reshape(-1, BLOCK) @ hadamard()).view(rows.shape)


def pack(weight: Tensor) -> object:
    rotated = rotate(weight)
    scales = rotated.abs().amax(1).double().clamp(min=1e-12) / 127
    with warnings.catch_warnings(action="ignore"):  # Deprecated, but the pinned PyTorch has it.
        quantized = torch.quantize_per_channel(
            rotated, scales, torch.zeros(len(scales)).long(), 0, torch.qint8
        )
    return torch.ops.quantized.linear_prepack(quantized, None)


def multiply(rows: Tensor, packed: object) -> Tensor:
    rotated = rotate(rows)
    # The kernel has one scale for all rows, so they are brought to one size first.
    sizes = rotated.abs().amax(1, keepdim=True).clamp_(min=1e-30)
    product: Tensor = torch.ops.quantized.linear_dynamic(rotated.div_(sizes), packed, True)
    return product.mul_(sizes)


class PackedMatrix:
    def __init__(self, weight: Tensor, product_with: Callable[[Tensor], Product]) -> None:
        self.weight = weight
        self.product_with = product_with
        self.forward = product_with(weight)

    @cached_property
    def backward(self) -> Product:
        return self.product_with(self.weight.T)


class FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: PackedMatrix) -> Tensor:
        ctx.matrix = matrix
        return matrix.forward(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.backward(gradients[0]), None
