"""Matrix products in the microscaling formats, where each 32 elements along K share a power of two."""

from collections.abc import Iterator

import ml_dtypes
import numpy as np
import triton
import triton.language as tl

from .spec import BF16, F32, F64, FP8_E4M3, FP8_E5M2, Array, Inputs, Launch, Module, result, source

GROUP = 32
SCALE_BIAS = 127
ELEMENTS = {"e2m1": ml_dtypes.float4_e2m1fn, "e4m3": FP8_E4M3, "e5m2": FP8_E5M2, "bf16": BF16}


@triton.jit
def tile(data, step, stride, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    columns = step * COLUMNS + tl.arange(0, COLUMNS)
    return tl.load(data + tl.arange(0, ROWS)[:, None] * stride + columns[None, :])


@triton.jit
def scaled_matmul(
    a, a_scales, b, b_scales, c, k,
    TM: tl.constexpr, TN: tl.constexpr, TK: tl.constexpr, A: tl.constexpr, B: tl.constexpr,
):  # fmt: skip
    A_PER_BYTE: tl.constexpr = 2 if A == "e2m1" else 1
    B_PER_BYTE: tl.constexpr = 2 if B == "e2m1" else 1
    total = tl.zeros([TM, TN], tl.float32)
    for step in range(k // TK):
        left = tile(a, step, k // A_PER_BYTE, TM, TK // A_PER_BYTE)
        right = tile(b, step, k // B_PER_BYTE, TN, TK // B_PER_BYTE)
        left_scales = None if A == "bf16" else tile(a_scales, step, k // 32, TM, TK // 32)
        right_scales = tile(b_scales, step, k // 32, TN, TK // 32)
        total = tl.dot_scaled(left, left_scales, A, right.T, right_scales, B, total)
    tl.store(c + tl.arange(0, TM)[:, None] * TN + tl.arange(0, TN)[None, :], total)


def operand(inputs: Inputs, element: str, rows: int, k: int) -> tuple[Array, Array, Array]:
    """The elements as stored, the scales as stored, and the numbers that they stand for."""
    elements = (inputs.quarters(F32, rows, k) * 2).astype(ELEMENTS[element])
    exponents = inputs.integers(np.int32, -2, 2, rows, k // GROUP) * (element != "bf16")
    numbers = elements.astype(F64) * 2.0 ** exponents.repeat(GROUP, 1)
    if element == "e2m1":
        nibbles = elements.view(np.uint8)
        elements = nibbles[:, 0::2] | nibbles[:, 1::2] << 4
    return elements, (exponents + SCALE_BIAS).astype(np.uint8), numbers


def scaled_module(left: str, right: str, size: int, instruction_size: int) -> Module:
    name = f"matmul_scaled_{left}_{right}_{size}x{size}"
    inputs, k = Inputs(name), 256
    a, a_scales, a_numbers = operand(inputs, left, size, k)
    b, b_scales, b_numbers = operand(inputs, right, size, k)
    c = result(a_numbers @ b_numbers.T, F32, abs=1e-4)
    launch = Launch("whole_tile", (1,), [*map(source, (a, a_scales, b, b_scales)), c, k])
    constants = {"TM": size, "TN": size, "TK": 128, "A": left, "B": right}
    options = {"num_warps": 4, "matrix_instr_nonkdim": instruction_size}
    return Module(name, scaled_matmul, constants, [launch], options, ["gfx950"], interpretable=False)


def modules() -> Iterator[Module]:
    yield scaled_module("e2m1", "e2m1", 64, 32)
    yield scaled_module("e4m3", "e2m1", 32, 16)
    yield scaled_module("e5m2", "e4m3", 64, 32)
    yield scaled_module("bf16", "e2m1", 32, 16)
