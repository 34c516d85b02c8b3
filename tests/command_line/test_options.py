"""Flags, inputs, outputs and exit statuses."""

import subprocess
from pathlib import Path

import pytest

from scripts import code_object, paths
from support.samples import PROGRAM

TO_STDOUT = ("in.ll", "-o", "-")


def test_defaults_are_o2_hsaco_and_the_chip_of_the_ir(swell):
    explicit = swell(*TO_STDOUT, "-O2", "-filetype=hsaco", "-mcpu=gfx942", "-mtriple=amdgcn-amd-amdhsa").stdout
    assert swell(*TO_STDOUT).stdout == explicit
    assert explicit[:4] == b"\x7fELF"


def test_output_is_named_after_the_input(swell):
    swell("in.ll")
    assert Path("in.hsaco").read_bytes() == swell(*TO_STDOUT).stdout


@pytest.mark.parametrize("spelling", [["--filetype=asm"], ["-filetype", "asm"], ["--filetype", "asm"]])
def test_flags_take_one_dash_or_two(swell, spelling):
    assert swell(*TO_STDOUT, *spelling).stdout == swell(*TO_STDOUT, "-filetype=asm").stdout


def test_several_inputs_in_one_process(swell):
    Path("other.ll").write_text(PROGRAM)
    swell("in.ll", "other.ll", "-mcpu=gfx942")
    for name in ("in", "other"):
        assert Path(f"{name}.hsaco").read_bytes() == swell(f"{name}.ll", "-mcpu=gfx942", "-o", "-").stdout


@pytest.mark.parametrize("filetype", ["hsaco", "obj", "asm"])
def test_same_bytes_for_any_number_of_threads(swell, filetype):
    outputs = {swell("-", "-o", "-", "-mcpu=gfx942", f"-filetype={filetype}", f"-j{threads}",
                     input=PROGRAM.encode()).stdout for threads in (1, 2, 3, 16)}
    assert len(outputs) == 1


@pytest.mark.parametrize("setting, fuses", [("fast", True), ("on", False), ("off", False)])
def test_contraction(swell, setting, fuses):
    assert (b"v_fma" in swell(*TO_STDOUT, "-filetype=asm", f"-fp-contract={setting}").stdout) == fuses


@pytest.mark.parametrize("flags, lanes", [([], 32), (["-mattr=+wavefrontsize64"], 64),
                                          (["-mattr=-real-true16,+cumode"], 32)])
def test_features(swell, flags, lanes):
    swell("-", "-o", "out", "-mcpu=gfx1100", *flags, input=PROGRAM.encode())
    assert {kernel[".wavefront_size"] for kernel in code_object.read_metadata(Path("out"))["amdhsa.kernels"]} == {lanes}


def test_debugging_flags_leave_the_output_alone(swell):
    result = swell(*TO_STDOUT, "--verify-each", "--time-passes", "--print-after=lower", "-disable-verify")
    assert result.stdout == swell(*TO_STDOUT).stdout
    assert "scale" in result.stderr and "total" in result.stderr


def test_help_and_version(swell):
    assert b"-mcpu" in swell("--help").stdout
    assert swell("--version").stdout.startswith(b"swell ")


@pytest.mark.parametrize("arguments", [[], ["in.ll", "--nonsense"], ["in.ll", "-O7"], ["in.ll", "-filetype=exe"],
                                       ["in.ll", "-j0"], ["in.ll", "-o"], ["in.ll", "in.ll", "-o", "out"],
                                       ["in.ll", "--print-after=nonsense"]], ids=" ".join)
def test_wrong_usage(swell, arguments):
    swell(*arguments, status=2)


def test_binary_holds_no_code_generator_and_needs_no_llvm_library():
    assert "LLVM" not in subprocess.check_output(["llvm-readelf-22", "--dynamic", paths.SWELL], text=True)
    contents = paths.SWELL.read_bytes()
    assert b"amdgpu_kernel" in contents
    for text in (b"AMDGPU DAG->DAG Pattern Instruction Selection", b"SI Lower control flow", b"SIInstrInfo",
                 b"Greedy Register Allocator"):
        assert text not in contents
