"""Conversions to and from floats of four, six and eight bits, with and without a scale."""

import math
from dataclasses import dataclass

import pytest

from scripts.host.types import BF16, F16, F32, I8
from support.gpu import digest_bits_ir, digest_fields, lines
from support.targets import only

WIDE = {"f32": F32, "f16": F16, "bf16": BF16}
SCALE = "%scale = select i1 %odd, float 0.5, float 2.0\n"
# Clearing one bit of each byte's exponent and setting one of its fraction avoids every infinity and NaN.
FINITE = "%masked = and i32 %x, u0xf7f7f7f7\n%codes = or i32 %masked, u0x01010101\n"


@dataclass(frozen=True)
class Small:
    bits: int
    fraction_bits: int
    bias: int

    def decode(self, code):
        exponent, fraction = divmod(code % (1 << self.bits - 1), 1 << self.fraction_bits)
        size = math.ldexp(fraction + (bool(exponent) << self.fraction_bits),
                          max(exponent, 1) - self.bias - self.fraction_bits)
        return -size if code >> self.bits - 1 & 1 else size

    def encode(self, value):
        """To the nearest, ties to even. The value must be in range."""
        code = min(range(1 << self.bits - 1), key=lambda code: (abs(self.decode(code) - abs(value)), code & 1))
        return code | (value < 0) << self.bits - 1


OCP = {"fp8": Small(8, 3, 7), "bf8": Small(8, 2, 15), "fp6": Small(6, 3, 1), "bf6": Small(6, 2, 3),
       "fp4": Small(4, 1, 1)}
FNUZ = {"fp8": Small(8, 3, 8), "bf8": Small(8, 2, 16)}


def eight_bit(gpu, name):
    return (FNUZ if gpu.target.family == "gfx942" else OCP)[name]


def scale(item):
    return 0.5 if item.odd else 2.0


def codes(item, bits):
    word = item.x & 0xF7F7F7F7 | 0x01010101
    return [word >> shift & (1 << bits) - 1 for shift in range(0, 32, bits)]


def digest_floats(t, values):
    return digest_fields(map(t.format.to_bits, values), t.bits)


def numbers_ir(t, count):
    """%numbers, which lie between -2 and 2 and are exact in every wide format, and its first two, %n0 and %n1."""
    many = t.vector(count)
    return f"""
        %bytes = load <{count} x i8>, ptr addrspace(1) %src, align 4
        %whole = sitofp <{count} x i8> %bytes to {many}
        %numbers = fmul {many} %whole, splat ({t} 0.015625)
        {lines(f"%n{{k}} = extractelement {many} %numbers, i32 {{k}}", 2)}"""


def numbers(item, count):
    data = b"".join(word.to_bytes(4, "little") for word in item.words(-(-count // 4)))
    return [I8.signed(byte) / 64 for byte in data[:count]]


def replace_field(word, index, bits, low, high):
    return word & ~((1 << 2 * bits) - 1 << 2 * bits * index) | (low | high << bits) << 2 * bits * index


@only("gfx942", "gfx950", "gfx1201")
@pytest.mark.parametrize("name", FNUZ)
def test_from_eight_bits(gpu, name):
    gpu.check(f"""{FINITE}
        {lines(f"%e{{k}} = call float @llvm.amdgcn.cvt.f32.{name}(i32 %codes, i32 {{k}})", 4)}
        %low = call <2 x float> @llvm.amdgcn.cvt.pk.f32.{name}(i32 %codes, i1 false)
        %high = call <2 x float> @llvm.amdgcn.cvt.pk.f32.{name}(i32 %codes, i1 true)
        %all0 = shufflevector <2 x float> %low, <2 x float> %high,
                              <8 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 2, i32 3>
        {lines("%all{n} = insertelement <8 x float> %all{k}, float %e{k}, i32 {k}", 4)}
        {digest_bits_ir("%all4", "<8 x float>", 8)}""",
              lambda item: digest_floats(F32, map(eight_bit(gpu, name).decode, codes(item, 8) * 2)))


@only("gfx942", "gfx950", "gfx1201")
@pytest.mark.parametrize("name, half", [("fp8", 0), ("fp8", 1), ("bf8", 1)])
def test_to_eight_bits(gpu, name, half):
    gpu.check(f"""{numbers_ir(F32, 2)}
        %r = call i32 @llvm.amdgcn.cvt.pk.{name}.f32(float %n0, float %n1, i32 %y, i1 {half})""",
              lambda item: replace_field(item.y, half, 8, *map(eight_bit(gpu, name).encode, numbers(item, 2))))


@only("gfx950")
@pytest.mark.parametrize("wide", WIDE)
@pytest.mark.parametrize("name, part", [("fp8", 1), ("bf8", 0), ("fp4", 1), ("fp4", 2)])
def test_scaled_pair_from(gpu, name, part, wide):
    small, t = OCP[name], WIDE[wide]
    gpu.check(f"""{SCALE}{FINITE}
        %pair = call {t.vector(2)} @llvm.amdgcn.cvt.scalef32.pk.{wide}.{name}(
            i32 %codes, float %scale, {"i32" if small.bits == 4 else "i1"} {part})
        {digest_bits_ir("%pair", t.vector(2), t.bits // 16)}""",
              lambda item: digest_floats(t, (small.decode(code) * scale(item)
                                             for code in codes(item, small.bits)[2 * part:][:2])))


@only("gfx950")
@pytest.mark.parametrize("name, byte", [("fp8", 1), ("bf8", 2)])
def test_scaled_one_from(gpu, name, byte):
    def expected(item):
        value = OCP[name].decode(codes(item, 8)[byte]) * scale(item)
        return F32.format.to_bits(value) ^ (item.y & 0xFFFF | F16.format.to_bits(value) << 16)

    gpu.check(f"""{SCALE}{FINITE}
        %single = call float @llvm.amdgcn.cvt.scalef32.f32.{name}(i32 %codes, float %scale, i32 {byte})
        %old = bitcast i32 %y to <2 x half>
        %pair = call <2 x half> @llvm.amdgcn.cvt.scalef32.f16.{name}(<2 x half> %old, i32 %codes, float %scale,
                                                                    i32 {byte}, i1 true)
        %a = bitcast float %single to i32
        %b = bitcast <2 x half> %pair to i32
        %r = xor i32 %a, %b""", expected)


@only("gfx950")
@pytest.mark.parametrize("wide", WIDE)
@pytest.mark.parametrize("name, part", [("fp8", 1), ("bf8", 0), ("fp4", 1), ("fp4", 2)])
def test_scaled_pair_to(gpu, name, part, wide):
    small, t = OCP[name], WIDE[wide]
    word, selector = ("i32", "i32") if small.bits == 4 else ("<2 x i16>", "i1")
    sources = "float %n0, float %n1" if t == F32 else f"{t.vector(2)} %numbers"
    gpu.check(f"""{SCALE}{numbers_ir(t, 2)}
        %old = bitcast i32 %y to {word}
        %new = call {word} @llvm.amdgcn.cvt.scalef32.pk.{name}.{wide}({word} %old, {sources}, float %scale,
                                                                     {selector} {part})
        %r = bitcast {word} %new to i32""",
              lambda item: replace_field(item.y, part, small.bits,
                                         *(small.encode(number / scale(item)) for number in numbers(item, 2))))


@only("gfx950")
@pytest.mark.parametrize("wide", WIDE)
@pytest.mark.parametrize("name", ["fp6", "bf6"])
def test_six_bits_there_and_back(gpu, name, wide):
    small, t, many = OCP[name], WIDE[wide], WIDE[wide].vector(32)
    pack = f"%packed = call <6 x i32> @llvm.amdgcn.cvt.scalef32.pk32.{name}.{wide}({many} %numbers, float %scale)"
    if t == F32:  # This one interleaves two sources.
        pack = "".join(f"%half{k} = shufflevector {many} %numbers, {many} poison, <16 x i32> "
                       f"<{', '.join(f'i32 {index}' for index in range(k, 32, 2))}>\n" for k in (0, 1))
        pack += (f"%packed = call <6 x i32> @llvm.amdgcn.cvt.scalef32.2xpk16.{name}.f32(<16 x float> %half0, "
                 "<16 x float> %half1, float %scale)")
    gpu.check(f"""{SCALE}{numbers_ir(t, 32)}{pack}
        %back = call {many} @llvm.amdgcn.cvt.scalef32.pk32.{wide}.{name}(<6 x i32> %packed, float 4.0)
        {digest_bits_ir("%back", many, t.bits)}""",
              lambda item: digest_floats(t, (4 * small.decode(small.encode(number / scale(item)))
                                             for number in numbers(item, 32))), settings=[["-O2"], ["-O0"]], items=8)
