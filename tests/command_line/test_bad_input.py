"""Bad input ends in a message and a status, and leaves the output as it was."""

import os
import random
import resource
import subprocess
from pathlib import Path

import pytest

from scripts import paths
from support.samples import KERNEL, PROGRAM


def with_statement(statement, top=""):
    return KERNEL.replace("  ret void", f"  {statement}\n  ret void") + top


# Name -> (input, flags, status, words of the message).
FAILURES = {
    "syntax": ("define nonsense", [], 1, ["in.ll"]),
    "not-ir": ("\x7fELF\0\0\0", [], 1, ["in.ll"]),
    "broken-ssa": (with_statement("%a = add i32 %b, 1\n%b = add i32 %a, 1"), [], 1, ["in.ll", "dominate"]),
    "other-target": (KERNEL.replace("amdgcn-amd-amdhsa", "x86_64-linux-gnu"), [], 1, ["x86_64"]),
    "unknown-chip": (PROGRAM, ["-mcpu=gfx9999"], 3, ["gfx9999", "gfx942", "gfx1100"]),
    "no-chip": (PROGRAM, [], 2, ["-mcpu"]),
    "conflicting-chip": (KERNEL, ["-mcpu=gfx1100"], 3, ["gfx942", "gfx1100"]),
    "too-much-lds": (with_statement("store i32 1, ptr addrspace(3) @big",
                                    "@big = addrspace(3) global [70000 x i8] poison"), [], 1, ["scale", "LDS"]),
    "undefined-function": (with_statement("call void @missing()", "declare hidden void @missing()"), [], 1,
                           ["missing"]),
    "unsupported-type": (with_statement("%q = fpext float %old to fp128\n%s = fmul fp128 %q, %q\n"
                                        "store fp128 %s, ptr addrspace(1) %p"), [], 3, ["in.ll", "scale", "fp128"]),
    "unsupported-intrinsic": (with_statement("call void @llvm.x86.sse2.pause()"), [], 3, ["scale", "sse2.pause"]),
    "bad-assembly": (with_statement('call void asm sideeffect "v_nonsense v0", ""()'), [], 1, ["scale", "v_nonsense"]),
}


@pytest.mark.parametrize("name", FAILURES)
def test_failure_is_explained(swell, name):
    text, flags, status, words = FAILURES[name]
    Path("in.ll").write_text(text)
    Path("out").write_text("earlier")
    message = swell("in.ll", "-o", "out", *flags, status=status).stderr
    assert [word for word in words if word not in message] == [], message
    assert Path("out").read_text() == "earlier"
    assert sorted(os.listdir()) == ["in.ll", "out"]


@pytest.mark.parametrize("arguments, name", [(["absent.ll"], "absent.ll"), (["."], "'.'"),
                                             (["in.ll", "-o", "absent/out"], "absent/out"),
                                             (["in.ll", "-o", "/dev/full"], "/dev/full")])
def test_file_that_cannot_be_read_or_written(swell, arguments, name):
    assert name in swell(*arguments, status=1).stderr


def test_write_that_fails_half_way(swell):
    Path("out").write_text("earlier")
    swell("in.ll", "-o", "out", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert Path("out").read_text() == "earlier"
    assert sorted(os.listdir()) == ["in.ll", "out"]


def test_truncated_bitcode(swell):
    bitcode = subprocess.check_output(["llvm-as-22", "in.ll", "-o", "-"])
    for length in range(4, len(bitcode) // 2, 97):
        swell("-", "-o", "-", input=bitcode[:length], status=1)


def test_corrupt_bitcode_never_ends_in_a_signal():
    bitcode = subprocess.check_output(["llvm-as-22", "-o", "-"], input=PROGRAM.encode())
    generator = random.Random(1)
    for _ in range(100):
        damaged = bytearray(bitcode)
        damaged[generator.randrange(8, len(damaged))] ^= 1 << generator.randrange(8)
        result = subprocess.run([paths.SWELL, "-", "-o", "-", "-mcpu=gfx942"], input=damaged, capture_output=True,
                                timeout=60, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 31,) * 2))
        assert result.returncode in (0, 1, 2, 3), result.stderr
        assert (b"error:" in result.stderr) == (result.returncode != 0)


def test_nesting_that_exhausts_the_stack_of_the_reader(swell):
    depth = 1_000_000
    swell("-", "-o", "-", "-mcpu=gfx942", status=1,
          input=f"@g = addrspace(1) global {'[1 x ' * depth}i8{']' * depth} zeroinitializer".encode())
