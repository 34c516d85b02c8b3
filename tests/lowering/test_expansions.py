"""Operations that become a sequence of instructions, against the host's answers."""

import math
import random
import struct

import pytest

FLUSH = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'


def signed(value, bits):
    value %= 1 << bits
    return value - (value >> (bits - 1) << bits)


def divide(operation, a, b, bits):
    a, b = (signed(x, bits) if operation[0] == "s" else x % (1 << bits) for x in (a, b))
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient if operation.endswith("div") else a - quotient * b


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_division_by_constants(program, bits):
    top, rng = 1 << (bits - 1), random.Random(bits)
    divisors = [1, 2, 3, 7, 14, 64, 100, 641 % top, top - 1, top, top + 1, -2, -7, top // 3, rng.randrange(3, top)]
    for number, divisor in enumerate(filter(None, divisors)):
        multiples = [limit // abs(divisor) * abs(divisor) for limit in (top - 1, 2 * top - 1)]
        inputs = [0, 1, -1, top, top - 1, divisor, divisor - 1, *multiples, *(m - 1 for m in multiples),
                  *(-m for m in multiples), *(rng.getrandbits(bits) for _ in range(16))]
        for operation in ("udiv", "sdiv", "urem", "srem"):
            program.mapping(f"{operation}{number}", f"i{bits}", f"%r = {operation} i{bits} %x, {signed(divisor, bits)}",
                            inputs, [divide(operation, x, divisor, bits) for x in inputs])
    program.check()


@pytest.mark.parametrize("bits", [32, 64])
def test_division_of_operands_known_to_be_narrow(program, bits):
    rng, ir = random.Random(bits), f"i{bits}"
    inputs = [-1, 1 << 31, *(rng.getrandbits(bits) >> rng.randrange(bits) for _ in range(254))]
    for narrow in (9, 21, 22, 23, 24, 31, 32)[:6 if bits == 32 else 7]:
        for operation, extend in (("udiv", "zext"), ("urem", "zext"), ("sdiv", "sext"), ("srem", "sext")):
            def read(value):
                return signed(value, narrow) if extend == "sext" else value % (1 << narrow)

            body = (f"%t = trunc {ir} %x to i{narrow}; %a = {extend} i{narrow} %t to {ir}; "
                    f"%m = trunc i32 %id to i8; %o = or i8 %m, 1; %b = {extend} i8 %o to {ir}; "
                    f"%r = {operation} {ir} %a, %b")
            divisors = [signed(i | 1, 8) if extend == "sext" else i | 1 for i in range(256)]
            program.mapping(f"{operation}{narrow}", ir, body, inputs,
                            [divide(operation, read(x), b, bits) for x, b in zip(inputs, divisors)])
    program.check()


def test_division_of_a_short_dividend_by_a_long_divisor(program):
    divisors = [1, -1, 7, -7, 1 << 31, -1 << 31, (1 << 32) - 1, 1 << 32, -1 << 32, (1 << 32) + 7, 1 << 63]
    for number, dividend in enumerate((0, 100, -100, -1 << 31, (1 << 31) - 1)):
        for operation in ("udiv", "urem", "sdiv", "srem"):
            for extend, value in (("zext", dividend % (1 << 32)), ("sext", dividend)):
                body = (f"%d = add i32 %id, {dividend}; %n = call i32 @llvm.amdgcn.readfirstlane(i32 %d); "
                        f"%a = {extend} i32 %n to i64; %r = {operation} i64 %a, %x")
                program.mapping(f"{operation}_{extend}{number}", "i64", body, divisors,
                                [divide(operation, value, divisor, 64) for divisor in divisors])
    program.check()


def test_exact_division(program):
    inputs = [24 * k for k in (0, 1, -1, 12345, -89478485, 89478485)]
    program.mapping("positive", "i32", "%r = sdiv exact i32 %x, 24", inputs, [x // 24 for x in inputs])
    program.mapping("negative", "i64", "%r = sdiv exact i64 %x, -12", inputs, [x // -12 for x in inputs])
    program.check()


@pytest.mark.parametrize("attributes", ["", FLUSH])
def test_elementary_functions(program, attributes):
    rng = random.Random(1)
    small = [single(rng.uniform(-30, 30)) for _ in range(64)]
    positive = [single(2 ** rng.uniform(-125 if attributes else -148, 127)) for _ in range(64)]
    for name, host, inputs in (("exp", math.exp, [*small, 88.5, -87]), ("exp2", lambda x: 2 ** x, small),
                               ("exp10", lambda x: 10 ** x, small), ("log", math.log, positive),
                               ("log2", math.log2, positive), ("log10", math.log10, positive)):
        expected = [host(x) for x in inputs]
        program.mapping(name, "f32", f"%r = call float @llvm.{name}(float %x)", inputs, expected, attributes, ulp=2)
        program.mapping(f"{name}_afn", "f32", f"%r = call afn float @llvm.{name}(float %x)", inputs, expected,
                        attributes, rel=1e-5)
    program.check()


@pytest.mark.parametrize("attributes", ["", FLUSH])
def test_division_and_roots_meet_their_accuracy(program, attributes):
    rng = random.Random(2)
    inputs = [single(2 ** rng.uniform(-120, 120)) for _ in range(256)]
    program.add("!0 = !{float 2.5}")
    for name, note, ulp in (("exact", "", 0), ("relaxed", ", !fpmath !0", 2)):
        for label, body, host in (("over", "fdiv float 3.0, %x", lambda x: 3 / x),
                                  ("under", "fdiv float %x, 7.0", lambda x: x / 7),
                                  ("inverse", "fdiv float -1.0, %x", lambda x: -1 / x),
                                  ("root", "call float @llvm.sqrt(float %x)", math.sqrt)):
            program.mapping(f"{label}_{name}", "f32", f"%r = {body}{note}", inputs, list(map(host, inputs)),
                            attributes, ulp=ulp)
    program.mapping("special", "f32", "%r = fdiv float 3.0, %x", [0.0, -0.0, math.inf, math.nan],
                    [math.inf, -math.inf, 0.0, math.nan], attributes)
    program.check()


def test_float_remainder_is_exact(program):
    inputs = [0.0, 0.5, -7.25, 2.75, 1e4, -3e38, 16777215.0]
    for element, ir_type, values in (("f32", "float", list(map(single, inputs))), ("f64", "double", [*inputs, 1e300])):
        program.mapping(element, element, f"%r = frem {ir_type} %x, -2.75", [*values, math.inf],
                        [*(math.fmod(x, -2.75) for x in values), math.nan])
    program.check()


def test_switch(program):
    targets = {0: 1, 1: 1, 2: 1, 5: 2, 9: 3, 10: 2, 11: 0, -1: 3, 100: 1, -128: 2}
    cases = " ".join(f"i8 {value}, label %b{target}" for value, target in targets.items())
    arms = "; ".join(f"b{k}:; br label %join" for k in range(1, 4))
    body = (f"%n = trunc i32 %x to i8; switch i8 %n, label %b0 [{cases}]; {arms}; b0:; br label %join; join:; "
            "%r = phi i32 [0, %b0], [1, %b1], [2, %b2], [3, %b3]")
    inputs = [value + 0x100 * value for value in range(256)]
    program.mapping("choose", "i32", body, inputs, [targets.get(signed(x, 8), 0) for x in inputs])
    program.check()


def test_directed_rounding(program):
    step, tiny, largest = 2 ** -10, 2 ** -24, 65504
    # An input, and what it rounds down and up to as a half.
    rows = [(1.0, 1.0, 1.0), (1 + step / 4, 1, 1 + step), (2 - step / 4, 2 - step, 2), (1e-30, 0.0, tiny),
            (1e9, largest, math.inf), (math.inf,) * 3]
    rows += [(-x, -up, -down) for x, down, up in rows]
    for mode, pick in (("downward", min), ("upward", max), ("towardzero", lambda *both: min(both, key=abs))):
        body = (f'%h = call half @llvm.fptrunc.round(float %x, metadata !"round.{mode}"); '
                "%r = fpext half %h to float")
        program.mapping(mode, "f32", body, [row[0] for row in rows], [pick(*row[1:]) for row in rows])
    program.check()


def test_fraction_and_integer_power(program):
    inputs = [2.75, -0.25, -3.0, math.inf]
    program.mapping("fraction", "f32", "%s = call {float, float} @llvm.modf(float %x); "
                    "%r = extractvalue {float, float} %s, 0", inputs, [math.modf(x)[0] for x in inputs])
    program.mapping("constant", "f32", "%r = call float @llvm.powi(float %x, i32 5)", inputs, [x ** 5 for x in inputs])
    program.mapping("variable", "f32", "%n = sub i32 %id, 3; %r = call float @llvm.powi(float %x, i32 %n)",
                    [2.0] * 12, [2.0 ** (k - 3) for k in range(12)])
    program.check()
