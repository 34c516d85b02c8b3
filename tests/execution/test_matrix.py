"""Every matrix and dot-product intrinsic gives what llc's code gives. The emulator's own tests check the arithmetic."""

import pytest

from corpuslib.target import Target
from scripts import paths, toolchain
from scripts.process import capture
from support.gpu import succeed

CDNA, RDNA, RDNA64 = Target("gfx942"), Target("gfx1100"), Target("gfx1100", wave64=True)
EIGHT_BIT_FLOATS = [f"{a}.{b}" for a in ("fp8", "bf8") for b in ("fp8", "bf8")]
BLOCKS = {"32x32x4": 32, "16x16x4": 16, "4x4x4": 4}
HALF_SHAPES = {**BLOCKS, "32x32x8": 16, "16x16x16": 4}


def vector(count, element):
    return f"<{count} x {element}>"


def dense(name, source, result):
    return CDNA, f"mfma.{name}", source, source, result, "{a}, {b}, {c}, i32 0, i32 0, i32 0"


def sparse(name, count, element, result):
    return (CDNA, f"smfmac.{name}", vector(count, element), vector(2 * count, element), result,
            "{a}, {b}, {c}, i32 %indices, i32 0, i32 1")


def wave_matrix(target):
    dwords = 256 // target.wave_size
    for name, element in (("f16", "half"), ("bf16", "i16")):
        source = vector(16, element)
        yield target, f"wmma.f32.16x16x16.{name}", source, source, vector(dwords, "float"), "{a}, {b}, {c}"
        # The tied form keeps the halves that it does not compute.
        for half in ("true", "false"):
            yield (target, f"wmma.{name}.16x16x16.{name}.tied", source, source, vector(2 * dwords, element),
                   "{a}, {b}, {c}, i1 " + half)
    for name, count in (("iu8", 4), ("iu4", 2)):
        yield (target, f"wmma.i32.16x16x16.{name}", vector(count, "i32"), vector(count, "i32"), vector(dwords, "i32"),
               "i1 true, {a}, i1 false, {b}, {c}, i1 true")


def dot(target, name, source="i32", result="i32", arguments="{a}, {b}, {c}, i1 true"):
    return target, name, source, source, result, arguments


INTRINSICS = [
    *(dense(f"f32.{shape}f32", "float", vector(count, "float"))
      for shape, count in {"32x32x1": 32, "16x16x1": 16, "4x4x1": 4, "32x32x2": 16, "16x16x4": 4}.items()),
    *(dense(f"f32.{shape}{name}", vector(4, element), vector(count, "float"))
      for name, element in (("f16", "half"), ("bf16.1k", "i16")) for shape, count in HALF_SHAPES.items()),
    *(dense(f"i32.{shape}i8", "i32", vector(count, "i32")) for shape, count in BLOCKS.items()),
    *(dense(f"{name}.{shape}.{pair}", "i64", vector(count, element))
      for shape, count in (("16x16x32", 4), ("32x32x16", 16))
      for name, element, pairs in (("i32", "i32", ["i8"]), ("f32", "float", EIGHT_BIT_FLOATS)) for pair in pairs),
    dense("f32.16x16x8.xf32", "<2 x float>", "<4 x float>"), dense("f32.32x32x4.xf32", "<2 x float>", "<16 x float>"),
    dense("f64.16x16x4f64", "double", "<4 x double>"), dense("f64.4x4x4f64", "double", "double"),
    *(sparse(f"f32.{shape}.{name}", 4, element, vector(count, "float"))
      for shape, count in (("16x16x32", 4), ("32x32x16", 16)) for name, element in (("f16", "half"), ("bf16", "i16"))),
    *(sparse(f"{name}.{shape}.{pair}", 2, "i32", vector(count, element))
      for shape, count in (("16x16x64", 4), ("32x32x32", 16))
      for name, element, pairs in (("i32", "i32", ["i8"]), ("f32", "float", EIGHT_BIT_FLOATS)) for pair in pairs),
    *wave_matrix(RDNA), *wave_matrix(RDNA64),
    *(dot(target, name) for target in (CDNA, RDNA) for name in ("udot4", "udot8", "sdot4", "sdot8")),
    *(dot(target, "fdot2", "<2 x half>", "float") for target in (CDNA, RDNA)),
    *(dot(CDNA, name, "<2 x i16>") for name in ("udot2", "sdot2")),
    *(dot(RDNA, name, arguments="i1 true, {a}, i1 false, {b}, {c}, i1 false") for name in ("sudot4", "sudot8")),
    dot(RDNA, "fdot2.f16.f16", "<2 x half>", "half", "{a}, {b}, {c}"),
    dot(RDNA, "fdot2.bf16.bf16", "<2 x bfloat>", "bfloat", "{a}, {b}, {c}"),
    dot(RDNA, "fdot2.f32.bf16", "<2 x bfloat>", "float"),
]


def kernel(name, a, b, c, arguments):
    """The first accumulator outlives its product, and the second does not."""
    def call(accumulator):
        return f"call {c} @llvm.amdgcn.{name}({arguments.format(a=f'{a} %a', b=f'{b} %b', c=f'{c} {accumulator}')})"

    return f"""target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @main(ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %cs, ptr addrspace(1) %ds)
    "amdgpu-flat-work-group-size"="1,256" {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = and i32 %id, {15 if name.startswith("wmma") else 63}
  %a.at = getelementptr {a}, ptr addrspace(1) %as, i32 %row
  %b.at = getelementptr {b}, ptr addrspace(1) %bs, i32 %row
  %c.at = getelementptr {c}, ptr addrspace(1) %cs, i32 %id
  %d.at = getelementptr {c}, ptr addrspace(1) %ds, i32 %id
  %a = load {a}, ptr addrspace(1) %a.at
  %b = load {b}, ptr addrspace(1) %b.at
  %c = load {c}, ptr addrspace(1) %c.at
  %indices = or i32 0, u0xd8e4c94e
  %once = {call("%c")}
  %twice = {call("%once")}
  store {c} %twice, ptr addrspace(1) %c.at
  store {c} %c, ptr addrspace(1) %d.at
  ret void
}}
"""


@pytest.mark.parametrize("intrinsic", INTRINSICS, ids=lambda intrinsic: f"{intrinsic[0]}-{intrinsic[1]}")
def test_intrinsic(tmp_path, intrinsic):
    target, *signature = intrinsic
    source, reference, ours = tmp_path / "kernel.ll", tmp_path / "llc.hsaco", tmp_path / "swell.hsaco"
    source.write_text(kernel(*signature))
    succeed(toolchain.make_code_object("llc", target, source, reference))
    succeed(toolchain.make_code_object("swell", target, source, ours, ["--verify-each"]))
    assert succeed(capture([paths.SWELL_RUN, "--compare", reference, ours])).stdout.endswith("1 passed, 0 failed\n")
