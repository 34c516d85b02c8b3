"""Bad input ends in a message and a status, and leaves the output as it was."""

import os
import random
import resource
import subprocess
from pathlib import Path

import pytest

from scripts import paths
from support.limits import capped
from support.samples import KERNEL, PROGRAM, with_statement

WIDE_COPY = with_statement("%all = load <16 x i32>, ptr addrspace(1) %p\nstore <16 x i32> %all, ptr addrspace(1) %data")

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
    "newer-instruction": (with_statement("%a = invented i32 %id"), [], 1, ["line 10", "invented", "LLVM 15 to 24"]),
    "newer-intrinsic": (with_statement("call void @llvm.amdgcn.invented()", "declare void @llvm.amdgcn.invented()"),
                        [], 3, ["scale", "llvm.amdgcn.invented"]),
    "too-few-sgprs": (KERNEL, ["--max-sgprs=4"], 1, ["scale", "register budget"]),
    "too-few-vgprs": (WIDE_COPY, ["--max-vgprs=1"], 3, ["scale", "register budget"]),
    "too-few-vgprs-by-attribute": (WIDE_COPY.replace(") #0", ') #0 "amdgpu-num-vgpr"="1"'), [], 3, ["register budget"]),
    "undefined-variable": (with_statement("store i32 1, ptr addrspace(1) @missing",
                                          "@missing = external addrspace(1) global i32"), [], 1, ["missing"]),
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
                                timeout=60, preexec_fn=capped())
        assert result.returncode in (0, 1, 2, 3), result.stderr
        assert (b"error:" in result.stderr) == (result.returncode != 0)


def test_debug_scope_whose_file_is_no_file(swell):
    debug_info = """
        !llvm.module.flags = !{!0}
        !llvm.dbg.cu = !{!1}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: "."))
        !2 = distinct !DISubprogram(name: "scale", unit: !1, spFlags: DISPFlagDefinition,
                                    type: !DISubroutineType(types: !{}))
        !3 = !DILocation(line: 1, scope: !DILexicalBlock(scope: !2, file: !{}))"""
    text = KERNEL.replace("#0 {", "#0 !dbg !2 {").replace("3.0", "3.0, !dbg !3") + debug_info
    assert swell("-", "-o", "-", input=text.encode()).stdout == swell("in.ll", "-o", "-").stdout


def test_internal_error_names_the_pass_and_the_function():
    broken = 'target "gfx942"\nfunction @"f"\nb0:\n  %1:b32 = add.i32 %0, 1\n  ret\n'
    result = subprocess.run([paths.BIN / "swell-opt", "-", "--verify-each"], input=broken, capture_output=True,
                            text=True)
    assert result.returncode == 4
    assert "in function 'f': internal error in parse" in result.stderr and "report it" in result.stderr
