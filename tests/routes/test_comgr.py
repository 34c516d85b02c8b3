from pathlib import Path

import pytest

from corpuslib.target import Target
from scripts import paths, toolchain
from support.samples import PROGRAM, with_code_object_version

pytestmark = pytest.mark.slow
# What depends on the code itself.
OWN_CHOICES = ("gpr_count", "_spill_count", ".private_segment_fixed_size")


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("version", [4, 5, 6, "triton"])
def test_comgr_reads_ours_as_it_does_llcs(user, conda, chip, version):
    source = user.folder / "program.ll"
    # Unless told otherwise, llc takes any callee to be recursive.
    source.write_text(with_code_object_version(PROGRAM.replace("noinline", "noinline norecurse"), version))
    if version == "triton":
        source = paths.ROOT / f"corpus/triton/{chip}/layernorm_f16.bc"
    user.run(f"clang-22 {Path(__file__).with_name('comgr_dump.c')} -idirafter {conda}/include "
             f"{conda}/lib/libamd_comgr.so -Wl,-rpath,{conda}/lib -o dump")

    def read(compiler):
        toolchain.make_code_object(compiler, Target(chip), source, user.folder / "out.hsaco").checked()
        facts = (line.split("=", 1) for line in user.run("./dump < out.hsaco").stdout.splitlines())
        return {key: None if key.endswith(OWN_CHOICES) else value for key, value in facts}

    ours = read("swell")
    assert ours["isa"] == f"amdgcn-amd-amdhsa--{chip}"
    assert "symbol/" + ours["metadata/amdhsa.kernels/0/.symbol"] in ours
    assert ours == read("llc")
