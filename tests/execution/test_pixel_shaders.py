import re

import pytest

from corpuslib import launch, pixel_shaders
from corpuslib.target import Target
from scripts import toolchain
from scripts.process import capture
from support.assembly import LLVM_MC, assert_fails
from support.gpu import succeed

PROGRAMS = [*pixel_shaders.WITHOUT_HELPERS, *pixel_shaders.WITH_HELPERS]
TIGHT = ["--max-sgprs=24", "--max-vgprs=12"]


@pytest.fixture(params=[False, True], ids=["wave32", "wave64"])
def rdna(request):
    return Target("gfx1100", wave64=request.param)


def assembly_of(source, target, compiler="swell"):
    return succeed(capture(toolchain.compile_command(compiler, target, source, "-", ["-filetype=asm"]))).stdout


@pytest.mark.parametrize("flags", [["-O2"], ["-O0", *TIGHT, "-amdgpu-spill-sgpr-to-vgpr=0"], TIGHT], ids=" ".join)
@pytest.mark.parametrize("program", PROGRAMS)
def test_result(rdna, tmp_path, program, flags):
    source = pixel_shaders.write_one(program, rdna, tmp_path)
    output = source.with_suffix(".o")
    succeed(toolchain.make_code_object("swell", rdna, source, output, ["-filetype=obj", "--verify-each", *flags]))
    succeed(toolchain.emulate(output, launch.cases_path(source)))


@pytest.mark.parametrize("program", pixel_shaders.WITH_HELPERS)
def test_fails_without_the_whole_quad_switch(rdna, tmp_path, program):
    source = pixel_shaders.write_one(program, rdna, tmp_path)
    broken, output = tmp_path / "broken.s", tmp_path / "broken.o"
    broken.write_text(re.sub(r"s_wqm_b\d+ exec.*", "", assembly_of(source, rdna)))
    succeed(capture([LLVM_MC, "-triple=amdgcn-mesa-mesa3d", "-mcpu=gfx1100", "-filetype=obj", broken,
                     f"-mattr=+wavefrontsize{rdna.wave_size},-real-true16", "-o", output]))
    assert_fails(toolchain.emulate(output, launch.cases_path(source)), "elements differ")


def test_exec_is_switched_no_more_often_than_by_llc(rdna, tmp_path):
    def writes_of_exec(assembly):
        return len(re.findall(r"^\s*(s_\w+ exec|s_\w+saveexec|v_cmpx)", assembly, re.MULTILINE))

    sources = [pixel_shaders.write_one(program, rdna, tmp_path) for program in PROGRAMS]
    ours = sum(writes_of_exec(assembly_of(source, rdna)) for source in sources)
    assert 0 < ours <= sum(writes_of_exec(assembly_of(source, rdna, "llc")) for source in sources)
