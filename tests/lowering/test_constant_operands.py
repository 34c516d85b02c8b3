"""A constant in a mixed, 16-bit, packed, dot or 64-bit operand acts as it would in a register, and reassembles."""

import re

import pytest

from corpuslib import launch
from scripts import reassembly
from support.gpu import succeed
from support.targets import RDNA, only, since

# Inline in one type and not in another, or just beside such a constant.
HALVES = [0, 1, 64, 65, 0xffff, 0xfff0, 0x8000, 0x3c00, 0xc400, 0x3118, 0x3f80, 0x3e22, 0x57b0]
DWORDS = [*HALVES, *(half << 16 for half in HALVES[1:]), *(half * 0x10001 for half in HALVES[1:]),
          0xfffffff0, 0x3e22f983, 0x3e230000, 0x3dcccccd, 0x42f60000, 0xc0800000, 0x3c004000]
QWORDS = [0, 1, 64, 65, 2 ** 64 - 1, 2 ** 64 - 17, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 63, 0x3f800000, 0x3f800000 << 32,
          0x3f8000003f800000, 0x3e22f9833e22f983, 0x100000001, 0x3ff00000, 0x3ff << 52, 0x405ec << 44,
          0x3fc45f306dc9c882, 0x3fc45f30 << 32]
BITS = {"half": 16, "bfloat": 16, "i16": 16, "float": 32, "i32": 32, "<2 x half>": 32, "<2 x i16>": 32,
        "<2 x bfloat>": 32, "double": 64, "i64": 64, "<2 x float>": 64}
WIDENED = "%w = fpext half %h to float; "
NARROWED = "; %r = fptrunc float %m to half"


def operations(*rows):
    return [(t, result or t, body) for types, result, *bodies in rows for t in types for body in bodies]


# The type of %x and of the constant %k, that of %r if it differs, and what to compute. %h is a half, %f a float.
EVERYWHERE = operations(
    (["float"], None, WIDENED + "%r = fmul $ %w, %k", WIDENED + "%r = call $ @llvm.fma($ %w, $ %x, $ %k)"),
    (["float"], "half", WIDENED + "%m = fsub $ %k, %w" + NARROWED, "%m = fmul $ %x, %k" + NARROWED),
    (["<2 x half>"], "float", "%p = insertelement $ %k, half %h, i32 1; %e = extractelement $ %p, i32 0; "
                              "%w = fpext half %e to float; %r = call float @llvm.fma(float %w, float %f, float %f)"),
    (["half", "<2 x half>", "double", "<2 x float>"], None, "%r = fsub $ %k, %x",
     "%r = call $ @llvm.fma($ %x, $ %k, $ %x)", "%r = call $ @llvm.fma($ %x, $ %x, $ %k)"),
    (["half", "double"], None, "%r = fdiv $ %k, %x", "%c = fcmp olt $ %x, %k; %r = select i1 %c, $ %x, $ %k"),
    (["half", "<2 x half>"], None, "%r = call $ @llvm.maxnum($ %x, $ %k)"),
    (["half"], "float", "%r = fpext $ %k to float"),
    (["i16"], "half", "%r = sitofp $ %k to half", "%r = call half @llvm.ldexp(half %h, $ %k)"),
    (["i16", "<2 x i16>", "i64"], None, "%r = lshr $ %k, %x", "%r = call $ @llvm.sadd.sat($ %x, $ %k)"),
    (["<2 x i16>", "i64"], None, "%r = mul $ %x, %k", "%r = sub $ %k, %x", "%r = call $ @llvm.smax($ %x, $ %k)"),
)


def dot(name, t, total, clamp=", i1 0"):
    """With the constant as a factor, and as the sum so far."""
    other = {"float": "float %f", "half": "half %h", "bfloat": "bfloat 1.5", "i32": "i32 %id"}[total]
    factor = f"%z = zext i16 %word to i32; %y = mul i32 %z, 65537; %v = bitcast i32 %y to {t}; "
    return [(t, total, f"%r = call {total} @llvm.amdgcn.{name}($ %x, $ %k, {other}{clamp})"),
            (total, total, f"{factor}%r = call $ @llvm.amdgcn.{name}({t} %v, {t} %v, $ %k{clamp})")]


GROUPS = [
    pytest.param(EVERYWHERE, id="arithmetic"),
    pytest.param(dot("fdot2", "<2 x half>", "float"), id="dot", marks=only(*since("gfx908"), *RDNA[1:])),
    pytest.param(dot("sdot2", "<2 x i16>", "i32"), id="integer_dot", marks=only(*since("gfx908"), "gfx1030")),
    pytest.param(dot("fdot2.f32.bf16", "<2 x bfloat>", "float"), id="bfloat_dot",
                 marks=only("gfx950", *since("gfx1100"))),
    pytest.param([*dot("fdot2.f16.f16", "<2 x half>", "half", ""),
                  *dot("fdot2.bf16.bf16", "<2 x bfloat>", "bfloat", "")],
                 id="narrow_dot", marks=only(*since("gfx1100"))),
]


def difference(t, result, body, constant, index):
    """IR that stores whether the results differ when %k is this constant and when it is the same bits from memory."""
    def instance(side, k):
        text = re.sub(r"%(?!(?:x|h|f|id|word)\b)(\w+)", rf"%\1.{side}{index}",
                      f"%k = bitcast i{BITS[t]} {k} to $; {body}")
        return f"{text}; %{side}{index} = bitcast {result} %r.{side}{index} to i{BITS[result]}; ".replace("$", t)

    def is_nan(side):
        return f"fcmp uno {result} %r.{side}{index}, 0.0" if result in ("half", "float", "double") else "or i1 0, 0"

    loaded = instance("loaded", "LOADED").replace("LOADED", f"%bits{index}")
    return (f"%at{index} = getelementptr i64, ptr addrspace(1) %in, i32 {index}; "
            f"%bits{index} = load volatile i{BITS[t]}, ptr addrspace(1) %at{index}; "
            f"{instance('given', constant)}{loaded}"
            f"%same{index} = icmp eq i{BITS[result]} %given{index}, %loaded{index}; %a{index} = {is_nan('given')}; "
            f"%b{index} = {is_nan('loaded')}; %nans{index} = and i1 %a{index}, %b{index}; "
            f"%ok{index} = or i1 %same{index}, %nans{index}; %byte{index} = zext i1 %ok{index} to i8; "
            f"%to{index} = getelementptr [2 x i8], ptr addrspace(1) %out, i32 {index}, i32 %id; "
            f"store i8 %byte{index}, ptr addrspace(1) %to{index}; ")


@pytest.mark.parametrize("rows", GROUPS)
def test_constant_operands(program, target, rows):
    for number, (t, result, body) in enumerate(rows):
        constants = {16: HALVES, 32: DWORDS, 64: QWORDS}[BITS[t]]
        # One lane has ordinary numbers, and the other tiny ones, beside which a denormal constant shows.
        ordinary, tiny = {16: (0x3d01, 3), 32: (0x3fa23d01, 0x20003), 64: (0x3ff43d013fa23d01, 0x200000003)}[BITS[t]]
        start = (f"%odd = trunc i32 %id to i1; %raw = select i1 %odd, i{BITS[t]} {tiny}, i{BITS[t]} {ordinary}; "
                 f"%x = bitcast i{BITS[t]} %raw to {t}; %word = select i1 %odd, i16 0, i16 16100; "
                 "%h = bitcast i16 %word to half; %f = uitofp i32 %id to float; ")
        checks = "".join(difference(t, result, body, constant, index) for index, constant in enumerate(constants))
        program.kernel(f"row{number}", start + checks,
                       [launch.output_buffer("u8", [1] * 2 * len(constants)), launch.input_buffer("u64", constants)], 2)
    code_object = program.check()
    succeed(reassembly.check(target, program.gpu.source, code_object))
    assert not re.findall(r"\.long.*|v_fma_mix.*(?:0x|lit).*", code_object.with_suffix(".s").read_text())
