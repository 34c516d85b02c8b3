"""Text and bitcode of LLVM 22 are read as it reads them, and those of older and newer ones mean the same."""

import re
import struct
import subprocess
from pathlib import Path

import pytest

from scripts import oracle
from support import bitstream
from support.bitstream import Block
from support.samples import PROGRAM

SAMPLES = Path(__file__).with_name("samples")


def assemble(text, version=22):
    return subprocess.check_output([f"llvm-as-{version}", "-o", "-"], input=text.encode())


def sample(name):
    return (SAMPLES / f"{name}.ll").read_text()


def missing(printed, *parts):
    return [part for part in parts if part not in printed]


@pytest.mark.parametrize("name", ["instructions", "globals", "attributes", "debug_information"])
def test_llvm_22_agrees(name):
    readings = oracle.judge([SAMPLES / f"{name}.ll"])
    assert [(each.form, each.verdict, each.reason) for each in readings] == [("text", "same", ""),
                                                                             ("bitcode", "same", "")]


@pytest.mark.parametrize("as_bitcode", [False, True], ids=["text", "bitcode"])
def test_llvm_15(read, as_bitcode):
    printed = read(assemble(sample("llvm_15"), 15) if as_bitcode else sample("llvm_15"))
    assemble(printed)
    assert missing(printed, "type { ptr addrspace(1), ptr, ptr }", "global ptr addrspace(1) @head",
                   "captures(none) %out", "argmem: readwrite", "= icmp ult i64", "= select i1", "= zext i32",
                   "= lshr i64", "!DILocation(line: 2, column: 1") == []
    assert "llvm.dbg.value" not in printed


def test_llvm_15_writes_what_it_is_given(read):
    text = PROGRAM + "declare i32 @llvm.amdgcn.workitem.id.x()\ndeclare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()"
    bitcode = subprocess.check_output(["llvm-as-15", "-opaque-pointers", "-o", "-"], input=text.encode())
    assert re.findall(r"^  .*", read(bitcode), re.M) == re.findall(r"^  .*", read(text), re.M) != []


def test_newer_text(read):
    printed = subprocess.check_output(["llvm-dis-22"], input=assemble(read(sample("llvm_24")))).decode()
    assert missing(printed, 'module asm "s_nop 1"',
                   "half 0xH2E66, bfloat 0xR7FC1, fp128 0xL00000000000000003FFF800000000000",
                   "[float 0x3FF7154760000000, float 0x3FB99999A0000000, float 0xFFF0000000000000, "
                   "float 0x7FF8000000000000, float 0xFFF80000A0000000, float 0x7FF0000020000000, float 3.000000e+00]",
                   '[2 x i8] c"ab"', "load i64", "inttoptr i64", "uitofp nneg i32", "!amdgpu.ignore.denormal.mode",
                   '"denormal-fp-math"="dynamic,dynamic" "denormal-fp-math-f32"="preserve-sign,ieee"') == []


@pytest.mark.parametrize("modes, strings", [
    ("ieee", []),
    ("preservesign", ['"denormal-fp-math"="preserve-sign,preserve-sign"']),
    ("float: positivezero", ['"denormal-fp-math-f32"="positive-zero,positive-zero"']),
    ("ieee|dynamic, float: ieee", ['"denormal-fp-math"="ieee,dynamic"', '"denormal-fp-math-f32"="ieee,ieee"'])])
def test_denormal_modes(read, modes, strings):
    printed = read(f"define void @f() denormal_fpenv({modes}) {{ ret void }}")
    assert [word for word in printed.split() if "denormal" in word] == strings


def newer_module(attribute, instruction):
    """float @f(b32), whose first instruction has the argument as its operand."""
    return bitstream.module(
        Block(bitstream.TYPES, [(27, 32), (3,), (21, 0, 1, 0)]),
        Block(bitstream.ATTRIBUTE_GROUPS, [(3, 1, 0xFFFFFFFF, *attribute)]),
        Block(bitstream.ATTRIBUTE_LISTS, [(2, 1)]),
        (8, 0, 1, 2, 0, 0, 0, 1, 0, 0, 0), (7, 1, 1, 0, 1 << 2 | 2, 3, 0, 0, 0),
        Block(bitstream.CONSTANTS, [(1, 0), (35, 7 << 1)]),
        Block(bitstream.FUNCTION, [(1, 1), instruction, (10, 1)]))


# With the flag nnan, which lies above nneg.
UITOFP = (3, 1, 1, 5, 2 << 1)


def test_newer_bitcode(read):
    printed = read(newer_module((1, 106, 0b0101_0000, 0, 109), UITOFP))
    assert missing(printed, "@g = addrspace(1) global i32 7", "= uitofp i32 %0 to float",
                   '{ "denormal-fp-math-f32"="preserve-sign,preserve-sign" }') == []


@pytest.mark.parametrize("attribute, instruction, words", [
    ((0, 500), UITOFP, ["attribute", "500", "LLVM 15 to"]),
    ((0, 18), (68, 1, 1, 1), ["'f'", "bitextract"]),
    ((0, 18), (99,), ["'f'", "instruction", "99"])])
def test_unknown_bitcode_is_refused_by_number(read, attribute, instruction, words):
    assert missing(read(newer_module(attribute, instruction), status=3), *words) == []


def test_wrapped_bitcode(read):
    bitcode = assemble(sample("instructions"))
    assert read(struct.pack("<5I", 0x0B17C0DE, 0, 20, len(bitcode), 0) + bitcode + bytes(12)) == read(bitcode)


def test_symbolic_address_spaces(read):
    printed = read('@g = addrspace("G") global ptr addrspace("A") null\n'
                   '@h = addrspace("G") global ptr addrspace("P") null')
    assert missing(printed, "@g = addrspace(1) global ptr addrspace(5) null", "@h = addrspace(1) global ptr null") == []


@pytest.mark.parametrize("old, new", [
    ('"Debug Info Version", i32 3', '"Debug Info Version", i32 2'),
    ("column: 7, scope: !4", "column: 7, scope: !5"),
    ("inlinedAt: !7", "inlinedAt: !8"),
    ("DILexicalBlock(scope: !5", "DILexicalBlock(scope: !6"),
    ("scope: !5, file: !3", "scope: !5, file: !10"),
    ("!{!14, !7,", "!{!14, !DILocation(scope: !0),")],
    ids=["version", "owner", "inlining-cycle", "scope-cycle", "file", "loop"])
def test_broken_debug_information_is_dropped(read, old, new):
    assert "!dbg" in read(sample("debug_information"))
    assert "!dbg" not in read(sample("debug_information").replace(old, new))
