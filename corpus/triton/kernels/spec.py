"""The vocabulary in which a kernel file describes its modules and launches."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]

F16, F32, F64 = np.float16, np.float32, np.float64
BF16 = ml_dtypes.bfloat16
FP8_FNUZ = ml_dtypes.float8_e4m3fnuz
FP8_E4M3 = ml_dtypes.float8_e4m3fn
FP8_E5M2 = ml_dtypes.float8_e5m2

WAVE_SIZE = {"gfx942": 64, "gfx1100": 32, "gfx90a": 64, "gfx950": 64, "gfx1151": 32, "gfx1201": 32}
# The chips with instructions for FP8_E4M3.
OCP_FP8_CHIPS = ("gfx950", "gfx1201")
GUARD_ELEMENTS = 16
GUARD_BYTE = 0x5A
LARGEST_GUARDED_RESULT = 6144


@dataclass(frozen=True)
class Buffer:
    """A pointer argument: what it holds before the launch and what it must hold after."""

    init: Array | None
    expect: Array | None = None
    tolerance: Mapping[str, float] = field(default_factory=dict)

    @property
    def layout(self) -> Array:
        """An array with the buffer's element type and size."""
        array = self.init if self.init is not None else self.expect
        assert array is not None
        return array


Argument = Buffer | int | float


@dataclass(frozen=True)
class Launch:
    """One launch. `programs` counts work-groups; `args` leaves out the constexprs."""

    name: str
    programs: tuple[int, ...]
    args: Sequence[Argument]


@dataclass(frozen=True)
class Module:
    """One compilation of one kernel."""

    name: str
    kernel: Any
    constants: Mapping[str, object]
    launches: Sequence[Launch]
    options: Mapping[str, object] = field(default_factory=dict)
    targets: Sequence[str] = tuple(WAVE_SIZE)
    line_info: bool = False
    # Tensors of 2 GiB or more get global loads and branches in place of buffer intrinsics.
    large_tensors: bool = False
    # Triton's interpreter lacks libdevice, inline assembly, scaled products and the FNUZ 8-bit floats.
    interpretable: bool = True


def source(values: Array) -> Buffer:
    """A buffer the kernel only reads."""
    return Buffer(values.ravel())


def updated(before: Array, after: ArrayLike, **tolerance: float) -> Buffer:
    """A buffer the kernel changes in place."""
    return Buffer(before.ravel(), np.asarray(after).astype(before.dtype).ravel(), tolerance)


def result(values: ArrayLike, dtype: DTypeLike, **tolerance: float) -> Buffer:
    """A buffer the kernel fills. Small ones end in a guard that shows stray stores."""
    expect = np.asarray(values).astype(dtype).ravel()
    if expect.nbytes > LARGEST_GUARDED_RESULT:
        return Buffer(None, expect, tolerance)
    size = (expect.size + GUARD_ELEMENTS) * expect.itemsize
    init = np.full(size, GUARD_BYTE, np.uint8).view(dtype)
    return Buffer(init, np.concatenate([expect, init[expect.size:]]), tolerance)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def softmax(x: Array) -> Array:
    """Softmax along the last axis, in double precision."""
    e = np.exp(x.astype(F64) - x.astype(F64).max(-1, keepdims=True))
    return np.asarray(e / e.sum(-1, keepdims=True))


def overlapping_rows(storage: Array, rows: int, columns: int, stride: int) -> Array:
    """A strided matrix whose rows may overlap, so that a large operand needs few bytes."""
    return storage[np.arange(rows)[:, None] * stride + np.arange(columns)].astype(F64)


class Inputs:
    """Random inputs that depend on nothing but a name."""

    def __init__(self, name: str) -> None:
        self._random = np.random.RandomState(zlib.crc32(name.encode()))

    def normal(self, dtype: DTypeLike, *shape: int) -> Array:
        return self._random.standard_normal(shape).astype(dtype)

    def uniform(self, dtype: DTypeLike, low: float, high: float, *shape: int) -> Array:
        return self._random.uniform(low, high, shape).astype(dtype)

    def integers(self, dtype: DTypeLike, low: int, high: int, *shape: int) -> Array:
        return self._random.randint(low, high, shape, np.int64).astype(dtype)

    def quarters(self, dtype: DTypeLike, *shape: int) -> Array:
        """Multiples of 1/4 in [-2, 2]: sums of their products are exact in any order."""
        return (self._random.randint(-8, 9, shape) / 4).astype(dtype)

    def permutation(self, dtype: DTypeLike, count: int) -> Array:
        return self._random.permutation(count).astype(dtype)
