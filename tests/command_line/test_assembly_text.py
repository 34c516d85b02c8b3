"""-filetype=asm reassembles to the same bytes, also where LLVM's syntax cannot say what they do."""

import random
from pathlib import Path

import pytest

from corpuslib.target import Target
from scripts import reassembly
from support.gpu import succeed

RESERVED_SDWA = 0x5336c0f9, 0x0f002605


def compile_words(swell, target, words):
    text = "\\0A".join(f".long {word}" for word in words)
    Path("in.ll").write_text('target triple = "amdgcn-amd-amdhsa"\n'
                             f'define amdgpu_kernel void @k() {{ call void asm sideeffect "{text}", ""() ret void }}')
    swell("in.ll", f"-mcpu={target.mcpu}", "-o", "out.hsaco")
    return reassembly.check(target, Path("in.ll"), Path("out.hsaco"))


@pytest.mark.parametrize("words, line", [
    ([0xcc200002, 0x0a01ff04, 0x3dcccccd], ".long 0xcc200002, 0xa01ff04, 0x3dcccccd"),  # printed as 0xcccd
    ([0xcc200002, 0x0a01ff04, 0x42f60000], ".long 0xcc200002, 0xa01ff04, 0x42f60000"),  # refused by the assembler
    ([0xd7030002, 0x20020904], ".long 0xd7030002, 0x20020904"),  # its negation is not printed
    ([0x5a040880, 0xf2], "v_fmaak_f32 v2, 0, v4, 0xf2"),
    ([0x5a040880, 0xe0], "v_fmaak_f32 v2, 0, v4, 0xe0"),
])
def test_words_stand_in_only_for_text_that_loses_bits(swell, words, line):
    succeed(compile_words(swell, Target("gfx1100"), words))
    assert f"\t{line}" in Path("out.s").read_text()


@pytest.mark.parametrize("chip", ["gfx908", "gfx950", "gfx1010", "gfx1100", "gfx1201"])
def test_any_words_come_back(swell, chip):
    generator = random.Random(0)
    succeed(compile_words(swell, Target(chip), [*RESERVED_SDWA, *(generator.getrandbits(32) for _ in range(2000))]))


def test_the_check_sees_one_bit(swell):
    succeed(compile_words(swell, Target("gfx1100"), [0x7e0402ff, 0x1234]))
    Path("out.hsaco").rename("other.hsaco")
    succeed(compile_words(swell, Target("gfx1100"), [0x7e0402ff, 0x11234]))
    outcome = reassembly.check(Target("gfx1100"), Path("in.ll"), Path("other.hsaco"))
    assert not outcome.ok and "reassembles to other code" in outcome.message
