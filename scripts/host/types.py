"""LLVM's first-class types. On the host an integer is unsigned, a float is a Python float and a vector is a tuple."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from . import floats

Value = Any


@dataclass(frozen=True)
class Type:
    # Of one element.
    bits: int
    format: floats.Format | None = None
    # 0 for a scalar.
    count: int = 0

    def __str__(self) -> str:
        return self._text

    @functools.cached_property
    def _text(self) -> str:
        element = self.format.name if self.format else f"i{self.bits}"
        return f"<{self.count} x {element}>" if self.count else element

    @property
    def label(self) -> str:
        """A spelling that fits in a symbol name."""
        return f"v{self.count}{self.element}" if self.count else str(self)

    @functools.cached_property
    def element(self) -> "Type":
        return self.vector(0)

    def vector(self, count: int) -> "Type":
        return replace(self, count=count)

    def integer(self, bits: int) -> "Type":
        """An integer type of the same shape."""
        return Type(bits, None, self.count)

    @functools.cached_property
    def storage(self) -> "Type":
        """The integer type that carries values of this one to and from memory with no undefined bits."""
        return self.integer(max(8, 1 << (self.bits - 1).bit_length()))

    @functools.cached_property
    def size_bytes(self) -> int:
        return self.storage.bits // 8 * (self.count or 1)

    @functools.cached_property
    def mask(self) -> int:
        return (1 << self.bits) - 1

    @property
    def zero(self) -> Value:
        zero = 0.0 if self.format else 0
        return (zero,) * self.count if self.count else zero

    def signed(self, value: int) -> int:
        return value - (value >> (self.bits - 1) << self.bits)

    def literal(self, value: Value) -> str:
        """A scalar given for a vector fills it."""
        if isinstance(value, tuple):
            return f"<{', '.join(f'{self.element} {self.element.literal(part)}' for part in value)}>"
        if self.count:
            return f"splat ({self.element} {self.element.literal(value)})"
        return f"0x{floats.DOUBLE.to_bits(value):016X}" if self.format else str(self.signed(value & self.mask))

    def boundary_values(self) -> list[Value]:
        return list(_boundary_values(self))

    def pack(self, values: Iterable[Value]) -> bytes:
        """The bytes of `storage` values."""
        parts = [part for value in values for part in value] if self.count else values
        size = self.storage.bits // 8
        return b"".join((self.format.to_bits(part) if self.format else part).to_bytes(size, "little") for part in parts)

    def unpack(self, data: bytes, offset: int) -> Value:
        if self.count:
            starts = range(offset, offset + self.size_bytes, self.element.size_bytes)
            return tuple(self.element.unpack(data, start) for start in starts)
        bits = int.from_bytes(data[offset:offset + self.size_bytes], "little") & self.mask
        return self.format.from_bits(bits) if self.format else bits


@functools.cache
def _boundary_values(type_: Type) -> list[Value]:
    if type_.count:
        parts = _boundary_values(type_.element)
        return [tuple(parts[(first + index * (first + 1)) % len(parts)] for index in range(type_.count))
                for first in range(max(len(parts), 4))]
    if type_.format:
        return type_.format.boundary_values()
    sign, middle = 1 << (type_.bits - 1), 1 << type_.bits // 2
    values = [0, 1, -1, sign, sign - 1, 7, -10, middle, middle - 1, type_.bits - 1, 64, 65, 0xFFFFFF, 0x1000000,
              0x9E3779B97F4A7C15F39CC0605CEDC835, 0x3243F6A8885A308D313198A2E0370734 >> (128 - type_.bits * 3 // 4)]
    return list(dict.fromkeys(value & type_.mask for value in values))


I1, I8, I16, I32, I64, I128 = (Type(bits) for bits in (1, 8, 16, 32, 64, 128))
F16, BF16, F32, F64 = (Type(form.bits, form) for form in (floats.HALF, floats.BFLOAT, floats.FLOAT, floats.DOUBLE))
