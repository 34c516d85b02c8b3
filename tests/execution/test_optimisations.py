"""Random straight-line code of the shapes that the optimiser rewrites, against the host's answers.

Every work-item's value is known while the code is made, so an instruction carries each flag that is true of it.
"""

import operator
import random
from dataclasses import dataclass

import pytest

from corpuslib.wave_cases.kernel import ITEMS
from support.gpu import PLAIN, U, V, WORDS, Item, digest, digest_ir
from support.memory import OWN_WORDS, fill_and_digest, own_bytes, pattern

WIDTHS = (8, 16, 32, 32, 32, 64, 64)
ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "shl": operator.lshift,
              "and": operator.and_, "or": operator.or_, "xor": operator.xor, "lshr": operator.rshift,
              "ashr": operator.rshift}
RELATIONS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt,
             "ge": operator.ge}


@dataclass(frozen=True)
class Value:
    name: str
    bits: int
    items: tuple

    def __str__(self):
        return f"i{self.bits} {self.name}"

    def numbers(self, signed):
        return [number - (number >> (self.bits - 1) << self.bits) * signed for number in self.items]


def constant(number, bits):
    return Value(str(number % (1 << bits)), bits, (number % (1 << bits),) * ITEMS)


class Code:
    def __init__(self, seed):
        self.random, self.lines = random.Random(seed), []
        self.values = [Value("%x", 32, tuple(WORDS[:ITEMS])), Value("%y", 32, tuple(WORDS[128:][:ITEMS])),
                       Value("%u", 32, (U,) * ITEMS), Value("%v", 32, (V,) * ITEMS),
                       Value("%id", 32, tuple(range(ITEMS)))]

    def emit(self, text):
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}"

    def define(self, text, bits, numbers):
        self.values.append(Value(self.emit(text), bits, tuple(number % (1 << bits) for number in numbers)))
        return self.values[-1]

    def convert(self, value, bits, signed=None):
        if value.bits == bits:
            return value
        signed = self.random.random() < 0.4 if signed is None else signed
        kind = "trunc" if bits < value.bits else "sext" if signed else "zext"
        return self.define(f"{kind} {value} to i{bits}", bits, value.numbers(signed))

    def binary(self, kind, a, b):
        def exact(signed):
            return list(map(ARITHMETIC[kind], a.numbers(signed), b.numbers(signed)))

        flags = []
        if kind in ("add", "sub", "mul", "shl"):
            flags += ["nuw"] * all(0 <= number < 1 << a.bits for number in exact(False))
            flags += ["nsw"] * all(-1 << (a.bits - 1) <= number < 1 << (a.bits - 1) for number in exact(True))
        if kind == "or" and not any(map(operator.and_, a.items, b.items)):
            flags.append("disjoint")
        flags = [flag for flag in flags if self.random.random() < 0.8]
        return self.define(f"{kind} {' '.join(flags)} {a}, {b.name}", a.bits, exact(kind == "ashr"))

    def pick(self, bits):
        recent = self.values[-3:] if self.random.random() < 0.7 else self.values
        return self.convert(self.random.choice(recent), bits)

    def count(self, bits):
        if self.random.random() < 0.15:
            mask = self.random.choice((bits - 1, bits // 2 - 1))
            return self.binary("and", self.pick(bits), constant(mask, bits))
        return constant(self.random.randrange(0, bits, self.random.choice((1, 8))), bits)

    def operand(self, bits):
        choice = self.random.randrange(6)
        if choice < 3:
            return self.pick(bits)
        run = (1 << self.random.randrange(0, bits + 1, self.random.choice((1, 8)))) - 1
        return constant((run, run << self.random.randrange(bits), self.random.randrange(-9, 10))[choice - 3], bits)

    def compare(self, bits):
        a, b, relation = self.pick(bits), self.operand(bits), self.random.choice(list(RELATIONS))
        sign = "" if relation in ("eq", "ne") else self.random.choice("su")
        results = map(RELATIONS[relation], a.numbers(sign == "s"), b.numbers(sign == "s"))
        return self.define(f"icmp {sign}{relation} {a}, {b.name}", 1, results)

    def select(self, bits):
        test = self.compare(self.random.choice(WIDTHS))
        if self.random.random() < 0.3:
            test = self.binary("xor", test, constant(1, 1))
        a, b = self.operand(bits), self.operand(bits)
        self.define(f"select {test}, {a}, {b}", bits, map(lambda t, x, y: x if t else y, test.items, a.items, b.items))

    def shuffle_bytes(self):
        sources, result = [self.pick(32), self.pick(32)], constant(0, 32)
        for place in self.random.sample(range(0, 32, 8), self.random.randint(2, 4)):
            origin = self.random.choice((place, *range(0, 32, 8)))
            byte = self.binary("lshr", self.random.choice(sources), constant(origin, 32))
            byte = self.binary("shl", self.binary("and", byte, constant(255, 32)), constant(place, 32))
            result = self.binary("or", result, byte)

    def stride_products(self):
        index, stride, base = self.pick(32), self.pick(32), self.pick(32)
        for _ in range(3):
            neighbour = self.binary("add", index, constant(self.random.randrange(-2, 4), 32))
            self.binary("add", self.binary("mul", neighbour, stride), base)

    def step(self):
        bits, choice = self.random.choice(WIDTHS), self.random.random()
        if choice < 0.12:
            return self.select(bits)
        if choice < 0.18:
            return self.shuffle_bytes() if choice < 0.16 else self.stride_products()
        kind = self.random.choice(list(ARITHMETIC))
        self.binary(kind, self.pick(bits), self.count(bits) if "sh" in kind else self.operand(bits))

    def words(self, values):
        halves = [self.binary("lshr", value, constant(32, 64)) for value in values if value.bits == 64]
        return [self.convert(value, 32) for value in (*values, *halves)]

    def index(self, targets):
        """An i64 with these values, computed with constants on both sides of an extension."""
        inner, outer = self.random.randrange(-8, 9), self.random.randrange(-8, 9)
        hidden = self.define(f'call i32 asm "", "=v,0"(i32 {targets.name})', 32, targets.items)
        start = self.binary("sub", hidden, constant(inner + outer, 32))
        start = self.define(f'call i32 asm "", "=v,0"({start})', 32, start.items)
        near = self.binary("add", start, constant(inner, 32))
        wide = self.convert(near, 64, signed=min(near.numbers(True)) < 0 or self.random.random() < 0.5)
        return self.binary("add", wide, constant(outer, 64))


@pytest.mark.parametrize("seed", range(12))
def test_integer_expressions(gpu, seed):
    code, kept = Code(seed), []
    for _ in range(120):
        del code.values[5:]
        for _ in range(code.random.randint(2, 6)):
            code.step()
        kept += code.words([code.values[-1], *code.random.sample(code.values, 1)])
    gpu.check("\n".join(code.lines) + "\n" + digest_ir([value.name for value in kept]),
              lambda item: digest(value.items[item.id] for value in kept), settings=PLAIN)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("space", ("global", "lds", "private", "flat-lds"))
def test_neighbouring_accesses(gpu, space, seed):
    """Runs of loads and stores from a few bases, which may overlap."""
    code, kept = Code(seed), []
    top, setup, pointer = own_bytes(space)
    memory = [pattern(Item(index, gpu.target.wave_size)) for index in range(ITEMS)]
    bases = [("%own", (0,) * ITEMS)]
    for source in code.values[:3:2][:seed % 3]:
        index = code.index(code.binary("and", source, constant(3, 32)))
        bases.append((code.emit(f"getelementptr i64, {pointer} %own, {index}"), [8 * each for each in index.items]))
    for _ in range(24):
        (base, starts), stores = code.random.choice(bases), code.random.random() < 0.5
        size = code.random.choice((1, 2, 4, 8))
        first = code.random.randrange(0, 4 * OWN_WORDS - 24 - 4 * size + 1, size)
        for offset in code.random.sample(range(first, first + 4 * size, size), code.random.randint(2, 4)):
            address = f"{pointer} {code.emit(f'getelementptr inbounds i8, {pointer} {base}, i32 {offset}')}"
            places = [slice(start + offset, start + offset + size) for start in starts]
            if stores:
                data = code.operand(8 * size)
                code.lines.append(f"store {data}, {address}, align {size}")
                for own, place, number in zip(memory, places, data.items):
                    own[place] = number.to_bytes(size, "little")
            else:
                numbers = [int.from_bytes(own[place], "little") for own, place in zip(memory, places)]
                kept += code.words([code.define(f"load i{8 * size}, {address}, align {size}", 8 * size, numbers)])

    def expected(item):
        own = memory[item.id]
        words = [int.from_bytes(own[start:start + 4], "little") for start in range(0, len(own), 4)]
        return digest([digest(words), *(value.items[item.id] for value in kept)])

    body = fill_and_digest(pointer, "%after", "\n".join(code.lines))
    gpu.check(setup + body + digest_ir(["%after", *(value.name for value in kept)]), expected, top, PLAIN)
