"""The checks can fail: each test breaks swell's correct code as a faulty pass would, and expects to be caught."""

import re

import pytest

from corpuslib import launch, wave_cases
from corpuslib.target import Target
from scripts import toolchain
from scripts.process import capture
from support.gpu import succeed

TARGET = Target("gfx942")

# Name -> (the wave case, the lines to delete from its assembly, what the emulator must say).
FAULTS = {
    "wait-dropped": ("irreducible-loop", r"s_waitcnt vmcnt", "missing wait"),
    "wait-state-dropped": ("wwm-reduce", r"s_nop", "hazard"),
    "whole-wave-register-not-saved": ("wwm-callee", r"scratch_(store|load)_dword", "an inactive lane"),
    "spill-lanes-not-saved": ("sgpr-spill-callee", r"scratch_(store|load)_dword", "calling convention"),
    "mask-not-merged": ("temporal-divergence", r"s_and_b64 s\[[\d:]+\], (s\[[\d:]+\]|vcc), exec", "elements differ"),
    "waterfall-left-out": ("divergent-descriptor", r"s_cbranch_execnz", "elements differ"),
}


def run_assembly(text, cases, directory):
    assembly, relocatable, output = (directory / name for name in ("test.s", "test.o", "test.hsaco"))
    assembly.write_text(text)
    succeed(capture(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={TARGET.mcpu}", "-filetype=obj", assembly,
                     "-o", relocatable]))
    succeed(toolchain.link([relocatable], output))
    return toolchain.emulate(output, cases)


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_caught(name, tmp_path):
    case, deleted, complaint = FAULTS[name]
    module, source = wave_cases.BUILDERS[case](TARGET), tmp_path / "test.ll"
    source.write_text(module.ir)
    cases = launch.write_cases(source, [module.case(case)])
    correct = succeed(capture(toolchain.compile_command("swell", TARGET, source, "-", ["-filetype=asm"]))).stdout
    succeed(run_assembly(correct, cases, tmp_path))

    broken, count = re.subn(rf"(?m)^\t{deleted}.*\n", "", correct)
    assert count > 0
    outcome = run_assembly(broken, cases, tmp_path)
    assert outcome.status == 1
    assert complaint in outcome.message
