"""The flags that make an operation's result poison, and when each is safe to give."""

import functools
import math
import operator
import re
from collections.abc import Callable
from dataclasses import replace

from .operations import Operation
from .types import Type

# Takes one element of the result, and of each operand.
Condition = Callable[..., object]

# These intrinsics have an argument in place of a flag.
_POISON_ARGUMENT = "poison"
_FAST_MATH = ("fadd", "fsub", "fmul", "fdiv", "fneg", "fabs", "sqrt", "fma", "minnum", "maxnum", "minimum", "maximum",
              "floor", "ceil", "trunc", "roundeven", "round", "copysign", "ldexp", "fcmp", "fpext", "fptrunc", "select")


def _integer_conditions(family: str, t: Type, result: Type) -> dict[str, Condition]:
    signed, bits = t.signed, t.bits
    if family in ("add", "sub", "mul"):
        exact = getattr(operator, family)
        return {"nuw": lambda r, a, b: exact(a, b) == r,
                "nsw": lambda r, a, b: exact(signed(a), signed(b)) == signed(r)}
    table: dict[str, dict[str, Condition]] = {
        "shl": {"nuw": lambda r, a, b: a << b % bits == r, "nsw": lambda r, a, b: signed(a) << b % bits == signed(r)},
        **dict.fromkeys(("lshr", "ashr"), {"exact": lambda r, a, b: r << b % bits & t.mask == a}),
        "udiv": {"exact": lambda r, a, b: r * b == a},
        "sdiv": {"exact": lambda r, a, b: signed(r) * signed(b) == signed(a)},
        "or": {"disjoint": lambda r, a, b: not a & b},
        **dict.fromkeys(("zext", "uitofp"), {"nneg": lambda r, a: signed(a) >= 0}),
        "trunc": {"nuw": operator.eq, "nsw": lambda r, a: result.signed(r) == signed(a)},
        "icmp": {"samesign": lambda r, a, b: signed(a ^ b) >= 0},
        "abs": {_POISON_ARGUMENT: lambda r, a: signed(r) >= 0},
        **dict.fromkeys(("ctlz", "cttz"), {_POISON_ARGUMENT: lambda r, a: a != 0}),
    }
    return table.get(family, {})


def _float_conditions(family: str) -> dict[str, Condition]:
    table: dict[str, Condition] = {"nnan": lambda *values: not any(map(math.isnan, values)),
                                   "ninf": lambda *values: not any(map(math.isinf, values))}
    if family not in ("copysign", "fcmp"):
        table["nsz"] = lambda *values: 0 not in values
    return table if family in _FAST_MATH else {}


@functools.cache
def conditions(operation: Operation) -> dict[str, Condition]:
    """The flags that the operation can have. Each condition takes one lane's result and operands."""
    family, types = operation.name.partition(".")[0], (operation.result, *operation.operands)
    if len({t.count for t in types}) > 1 or ".sat" in operation.name:
        return {}
    if any(t.format for t in operation.operands):
        table = _float_conditions(family)
    else:
        table = _integer_conditions(family, operation.operands[0], operation.result)
    if not operation.result.count:
        return table
    return {flag: functools.partial(_for_all_elements, holds) for flag, holds in table.items()}


def _for_all_elements(holds: Condition, *vectors: tuple[object, ...]) -> bool:
    return all(map(holds, *vectors))


@functools.cache
def with_flags(operation: Operation, flags: tuple[str, ...]) -> Operation:
    """The flags go on the instruction that gives the result."""
    if _POISON_ARGUMENT in flags:
        return replace(operation, template=operation.template.replace("i1 false", "i1 true"))
    return replace(operation, template=re.sub(r"(\$r = \w+)", " ".join((r"\1", *flags)), operation.template))


@functools.cache
def unguarded(operation: Operation) -> Operation:
    """A shift or division that trusts its second operand."""
    return replace(operation, template=f"$r = {operation.name} {operation.result} $a, $b")


@functools.cache
def fenced(operation: Operation) -> Operation:
    """A product that asks to be fused with a sum, but is kept from it."""
    t = operation.result
    return replace(operation, name="fenced",
                   template=f"$r.p = fmul contract {t} $a, $b; $r = call {t} @llvm.arithmetic.fence({t} $r.p)")
