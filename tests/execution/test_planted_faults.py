"""The checks can fail: each test makes the compiler go wrong in one pass, and expects that to be caught.

swell prints its IR just before the fault, and swell-opt runs the rest of the passes on it. That text has no kernel
descriptors, so the resulting instructions replace those in swell's own assembly.
"""

import re
from dataclasses import dataclass

import pytest

from corpuslib import launch, wave_cases
from corpuslib.target import Target
from scripts import paths, toolchain
from scripts.process import capture
from support.gpu import succeed

TARGET = Target("gfx942")
FUNCTION_BODY = re.compile(r"^(\w+):\n(?:(?:\t[a-z]|\.L).*\n)+", re.M)


@dataclass(frozen=True)
class Fault:
    """A pass is left out or, if there is an `edit`, has its result changed."""

    wave_case: str
    faulty_pass: str
    emulator_says: str
    edit: tuple[str, str] | None = None
    verifier_says: str | None = None


FAULTS = {
    "waits-left-out": Fault("irreducible-loop", "insert_waits", "missing wait"),
    "last-wait-dropped": Fault("wwm-reduce", "insert_waits", "missing wait", (r"(?s)(.*)  s_waitcnt[^\n]*", r"\1")),
    "wait-states-left-out": Fault("wwm-reduce", "insert_wait_states", "hazard"),
    "whole-wave-register-not-saved": Fault("wwm-callee", "allocate_registers", "an inactive lane",
                                           (r" wave_registers=\S+", ""), "a Wave value"),
    "spill-lanes-not-saved": Fault("sgpr-spill-callee", "allocate_registers", "calling convention",
                                   (r" wave_registers=\S+", "")),
    "mask-not-merged": Fault("temporal-divergence", "select_instructions", "elements differ",
                             ("leave_loop_mask", "copy"), "leaves a divergent loop"),
    "waterfall-left-out": Fault("divergent-descriptor", "insert_waterfalls", "elements differ"),
}


class Compilation:
    def __init__(self, wave_case, directory):
        module, source = wave_cases.BUILDERS[wave_case](TARGET), directory / "test.ll"
        source.write_text(module.ir)
        self.directory = directory
        self.cases = launch.write_cases(source, [module.case(wave_case)])
        flags = ["-filetype=asm", "--print-after=all"]
        outcome = succeed(capture(toolchain.compile_command("swell", TARGET, source, "-", flags)))
        self.assembly = outcome.stdout
        self.ir_after = {}
        for name, text in re.findall(r"^; after (\w+)\n(.*?)\n\n", outcome.stderr, re.M | re.S):
            self.ir_after[name] = self.ir_after.get(name, "") + text + "\n"

    def ir_before(self, name):
        passes = list(self.ir_after)
        return self.ir_after[passes[passes.index(name) - 1]]

    def resume(self, ir, last_done, *flags):
        passes, path = list(self.ir_after), self.directory / "test.sir"
        path.write_text(ir)
        rest = ",".join([*passes[passes.index(last_done) + 1:], "encode"])
        return capture([paths.BIN / "swell-opt", path, f"--passes={rest}", "-filetype=asm", *flags])

    def run(self, ir, last_done):
        bodies = {found[1]: found[0] for found in FUNCTION_BODY.finditer(succeed(self.resume(ir, last_done)).stdout)}
        assembly, relocatable, output = (self.directory / name for name in ("test.s", "test.o", "test.hsaco"))
        assembly.write_text(FUNCTION_BODY.sub(lambda found: bodies[found[1]], self.assembly))
        succeed(capture(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={TARGET.mcpu}", "-filetype=obj", assembly,
                         "-o", relocatable]))
        succeed(toolchain.link([relocatable], output))
        return toolchain.emulate(output, self.cases)


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_caught(name, tmp_path):
    fault = FAULTS[name]
    compilation = Compilation(fault.wave_case, tmp_path)
    correct = compilation.ir_after[fault.faulty_pass]
    succeed(compilation.run(correct, fault.faulty_pass))

    broken = re.sub(*fault.edit, correct) if fault.edit else compilation.ir_before(fault.faulty_pass)
    assert broken != correct
    outcome = compilation.run(broken, fault.faulty_pass)
    assert outcome.status == 1 and fault.emulator_says in outcome.message
    if fault.verifier_says:
        outcome = compilation.resume(broken, fault.faulty_pass, "--verify-each")
        assert outcome.status == 4 and fault.verifier_says in outcome.message
