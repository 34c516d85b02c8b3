"""Graphics state that the pixel-shader suite does not reach."""

import struct
import zlib

import pytest

from corpuslib import launch
from corpuslib.target import Target
from scripts import toolchain
from support.assembly import assert_fails
from support.gpu import succeed

WHOLE_SCREEN = [{"vertices": [[0, 0], [8, 0], [0, 8]], "attributes": []}]
# Its long edge passes through the centres of pixels, which belong to the triangle on its other side.
CORNER = [{"vertices": [[0, 0], [2, 0], [0, 2]], "attributes": []}]


def export(red="1.0", done="true"):
    return (f"call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float {red}, float 0.0, float 0.5, float 1.0,"
            f" i1 {done}, i1 true)")


def run(directory, function, case, *options):
    source, output = directory / "shader.ll", directory / "shader.o"
    source.write_text(f'target triple = "amdgcn-mesa-mesa3d"\n{function}')
    succeed(toolchain.make_code_object("llc", Target("gfx1100"), source, output, ["-filetype=obj"]))
    cases = launch.write_cases(source, [{"name": "test", "shader": "main", "wave_size": 32, **case}])
    return toolchain.emulate(output, cases, *toolchain.allowances("llc"), *options)


def draw(directory, body, reds, *options, triangles=WHOLE_SCREEN, parameters="", args=()):
    """`reds` has one entry for each pixel of a 2 by 2 picture: None where nothing is drawn."""
    pixels = [channel for red in reds for channel in ([0] * 4 if red is None else [red, 0, 0.5, 1])]
    expect = launch.output_buffer("f32", pixels, abs=1e-6)["buffer"]["expect"]
    return run(directory, f"define amdgpu_ps void @main({parameters}) {{\n{body}\nret void\n}}",
               {"width": 2, "height": 2, "triangles": triangles, "args": list(args),
                "targets": [{"index": 0, "format": "rgba32f", "expect": expect}]}, *options)


def test_fill_rule_and_png(tmp_path):
    picture = tmp_path / "out.png"
    succeed(draw(tmp_path, export(), [1, None, None, None], "--png", picture, triangles=CORNER))
    contents = picture.read_bytes()
    assert struct.unpack(">II", contents[16:24]) == (2, 2)
    # No PNG filter changes the first pixel.
    assert zlib.decompress(contents[contents.index(b"IDAT") + 4:])[1:5] == bytes([255, 0, 128, 255])


def test_the_last_export_must_be_marked(tmp_path):
    assert_fails(draw(tmp_path, export(done="false"), [1] * 4), "without marking its last export done")


def test_helper_lanes_may_not_store(tmp_path):
    body = f"""call void asm sideeffect "s_wqm_b32 exec_lo, exec_lo", ""()
               store i32 1, ptr addrspace(1) %out
               {export()}"""
    assert_fails(draw(tmp_path, body, [1] * 4, triangles=CORNER, parameters="ptr addrspace(1) inreg %out",
                      args=[{"buffer": {"size": 4}}]), "a helper lane stores to memory.*lane 1")


@pytest.mark.parametrize("address, texture_filter, expected", [
    ("repeat", "nearest", 2), ("mirror", "nearest", 3), ("clamp", "nearest", 4), ("border", "nearest", 0),
    ("repeat", "linear", 1.75),
])
def test_sampler_modes(tmp_path, address, texture_filter, expected):
    body = f"""%red = call float @llvm.amdgcn.image.sample.lz.2d.f32.f32(i32 1, float 1.3125, float 0.5,
                   <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
               {export("%red")}"""
    args = [{"image": {"format": "r32f", "width": 4, "height": 1, "init": launch.pack("f32", [1, 2, 3, 4]).hex()}},
            {"sampler": {"filter": texture_filter, "mip_filter": "none", "address": address}}]
    succeed(draw(tmp_path, body, [expected] * 4, parameters="<8 x i32> inreg %image, <4 x i32> inreg %sampler",
                 args=args))


def test_compute_shader(tmp_path):
    function = """define amdgpu_cs void @main(ptr addrspace(1) inreg %out, i32 inreg %group, i32 %item) {
                    %first = shl i32 %group, 2
                    %index = add i32 %first, %item
                    %dst = getelementptr i32, ptr addrspace(1) %out, i32 %index
                    store i32 %group, ptr addrspace(1) %dst
                    ret void
                  }"""
    succeed(run(tmp_path, function,
                {"grid": [8], "workgroup": [4], "args": [launch.output_buffer("u32", [0] * 4 + [1] * 4)]}))
