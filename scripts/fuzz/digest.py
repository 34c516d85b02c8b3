"""Hashing a value of any type into one word, so that a wrong bit anywhere shows in a function's result."""

import functools

from ..host import operations
from ..host.operations import Operation
from ..host.types import I1, I32, Type, Value

FACTOR = 31


@functools.cache
def mix(t: Type) -> Operation:
    """`a = a * FACTOR + word` for each word of b."""
    if t in (I1, I32):
        widen = f"$r.t = {'zext' if t == I1 else 'bitcast'} {t} $b to i32"
        return Operation("mix", I32, (I32, t), f"{widen}; $r.m = mul i32 $a, {FACTOR}; $r = add i32 $r.m, $r.t",
                         lambda total, value: (total * FACTOR + value) & 0xFFFFFFFF)

    size = t.size_bytes
    whole, digest = Type(max(32, 8 * size)), "$a"
    steps = [operations.to_storage(t).ir("$r.s", "$b").strip(), f"$r.j = bitcast {t.storage} $r.s to i{8 * size}",
             f"$r.w = {'zext' if size < 4 else 'bitcast'} i{8 * size} $r.j to {whole}"]
    for shift in range(0, 8 * size, 32):
        name = f"$r.{shift}" if shift + 32 < 8 * size else "$r"
        steps += [f"{name}.h = lshr {whole} $r.w, {shift}",
                  f"{name}.t = {'trunc' if size > 4 else 'bitcast'} {whole} {name}.h to i32",
                  f"{name}.m = mul i32 {digest}, {FACTOR}", f"{name} = add i32 {name}.m, {name}.t"]
        digest = name

    def evaluate(total: int, value: Value) -> int:
        packed = t.pack([value])
        for start in range(0, size, 4):
            total = total * FACTOR + int.from_bytes(packed[start:start + 4], "little")
        return total & I32.mask

    return Operation("mix", I32, (I32, t), "; ".join(steps), evaluate)
