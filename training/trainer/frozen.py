"""The base model's matrices, which take nearly all of the time of training."""

import warnings
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Literal

import torch
from torch import Tensor

Precision = Literal["float32", "int8"]
Product = Callable[[Tensor], Tensor]

BLOCK = 32
# The rows with the smallest gradients, up to this share of its energy, are not carried back. A claim that the
# model already gets right has next to none.
NEGLECTED_ENERGY = 0.005


def frozen_product(weight: Tensor, precision: Precision) -> Product:
    """`x @ weight.T`, with a gradient for `x` alone."""
    if precision == "float32":
        return lambda x: x @ weight.T
    matrix = Int8Matrix(weight)
    return lambda x: Int8Product.apply(x, matrix)  # type: ignore[no-untyped-call]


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


class Int8Matrix:
    """Multiplies about twice as fast as float32 on an x86 processor."""

    def __init__(self, weight: Tensor) -> None:
        self.weight = weight
        self.forward = pack(weight)

    @cached_property
    def backward(self) -> object:
        return pack(self.weight.T.contiguous())


class Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Int8Matrix) -> Tensor:
        ctx.matrix = matrix
        return multiply(x, matrix.forward)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (gradient,) = gradients
        energy, order = torch.linalg.vector_norm(gradient, dim=1).square().sort()
        rows = order[energy.cumsum(0) >= NEGLECTED_ENERGY * energy.sum()]
        result = gradient.new_zeros(len(gradient), ctx.matrix.weight.shape[1])
        return result.index_copy_(
            0, rows, multiply(gradient.index_select(0, rows), ctx.matrix.backward)
        ), None
