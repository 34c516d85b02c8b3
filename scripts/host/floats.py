"""Correctly rounded arithmetic in LLVM's floating-point formats, on Python floats."""

import math
import struct
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    # Counting the implicit bit.
    precision: int
    # For the struct module; bfloat is the upper half of its code.
    code: str

    @property
    def max_exponent(self) -> int:
        return (1 << (self.bits - self.precision - 1)) - 1

    def round(self, value: float) -> float:
        """Rounding a double's sum, product, quotient or root again is exact: it has over twice the precision."""
        if self.name == "bfloat":
            return self.round_ratio(*value.as_integer_ratio()) if value and math.isfinite(value) else value
        try:
            return float(struct.unpack(self.code, struct.pack(self.code, value))[0])
        except OverflowError:
            return math.copysign(math.inf, value)

    def round_exact(self, value: Fraction | int) -> float:
        return self.round_ratio(value.numerator, value.denominator)

    def round_ratio(self, numerator: int, denominator: int) -> float:
        """Round to nearest, ties to even."""
        size = abs(numerator)
        exponent = size.bit_length() - denominator.bit_length()
        exponent -= size << max(-exponent, 0) < denominator << max(exponent, 0)
        step = max(exponent, 1 - self.max_exponent) - self.precision + 1
        divisor = denominator << max(step, 0)
        steps, rest = divmod(size << max(-step, 0), divisor)
        steps += 2 * rest + steps % 2 > divisor
        result = math.inf if steps.bit_length() + step > self.max_exponent + 1 else math.ldexp(steps, step)
        return -result if numerator < 0 else result

    def fma(self, a: float, b: float, c: float) -> float:
        if not (a and b and math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        (p, q), (r, s), (t, u) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
        return self.round_ratio(p * r * u + t * q * s, q * s * u)

    def to_bits(self, value: float) -> int:
        """Every NaN gives the same bits."""
        data = struct.pack(self.code, math.nan if math.isnan(value) else value)
        return int.from_bytes(data[-self.bits // 8:], "little")

    def from_bits(self, bits: int) -> float:
        data = bits.to_bytes(self.bits // 8, "little").rjust(struct.calcsize(self.code), b"\0")
        return float(struct.unpack(self.code, data)[0])

    def boundary_values(self) -> list[float]:
        infinity, one, smallest_normal = self.to_bits(math.inf), self.to_bits(1.0), 1 << (self.precision - 1)
        edges = [self.from_bits(bits) for bits in (1, smallest_normal - 1, smallest_normal, one + 1, infinity - 1)]
        plain = [0.0, -0.0, 1.0, -0.5, 2.5, -1 / 3, 1000.7, -2.0 ** 31, 2.0 ** 40 / 3, math.inf, -math.inf, math.nan]
        return [*map(self.round, plain), *edges]


HALF = Format("half", 16, 11, "<e")
BFLOAT = Format("bfloat", 16, 8, "<f")
FLOAT = Format("float", 32, 24, "<f")
DOUBLE = Format("double", 64, 53, "<d")


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def square_root(a: float) -> float:
    return math.sqrt(a) if a >= 0 else math.nan


def minimum(a: float, b: float) -> float:
    """NaN if either is; -0 is below +0."""
    return math.nan if math.isnan(a) or math.isnan(b) else min(a, b, key=lambda x: (x, math.copysign(1, x)))


def minimum_number(a: float, b: float) -> float:
    return b if math.isnan(a) else a if math.isnan(b) else minimum(a, b)


def round_half_away(a: float) -> int:
    fraction, whole = math.modf(abs(a))
    return int(whole) + (fraction >= 0.5)


def scale(a: float, exponent: int) -> float:
    try:
        return math.ldexp(a, exponent)
    except OverflowError:
        return math.copysign(math.inf, a)
