"""A constant expression means what the plain constant does, wherever that may stand."""

import pytest

from support.llvm_text import module, through_swell

ADDRESS = "ptrtoint (ptr addrspace(1) @g to i64)"
PAIR = "<2 x i32> <i32 1, i32 2>"
INITIALISERS = [
    ("ptr inttoptr (i32 add (i32 -1, i32 2) to ptr)", "i64 1"),
    ("ptr inttoptr (i32 trunc (i64 4294967297 to i32) to ptr)", "i64 1"),
    ("i64 ptrtoint (ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)) to i64)", "i64 4294967295"),
    ("i64 ptrtoint (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) null, i32 -4) to i64)", "i64 4294967292"),
    ("ptr getelementptr (<4 x i24>, ptr null, i64 0, i64 2)", "i64 6"),
    ("i32 sub (i32 9, i32 xor (i32 5, i32 1))", "i32 5"),
    ("i128 add (i128 18446744073709551615, i128 1)", "i128 18446744073709551616"),
    ("i32 add (i32 bitcast (float 1.0 to i32), i32 1)", "i32 1065353217"),
    (f"i64 add (i64 8, i64 {ADDRESS})", f"i64 add (i64 {ADDRESS}, i64 8)"),
    (f"<2 x i32> add ({PAIR}, <2 x i32> splat (i32 3))", "<2 x i32> <i32 4, i32 5>"),
    (f"<2 x i16> trunc ({PAIR} to <2 x i16>)", "<2 x i16> <i16 1, i16 2>"),
    (f"i32 extractelement ({PAIR}, i32 1)", "i32 2"),
    (f"<2 x i32> insertelement ({PAIR}, i32 7, i32 0)", "<2 x i32> <i32 7, i32 2>"),
    (f"<2 x i32> shufflevector (<2 x i32> zeroinitializer, {PAIR}, <2 x i32> <i32 3, i32 0>)", "i64 2"),
    # Where an operand is undefined, these are the values that LLVM chooses.
    (f"i64 add (i64 undef, i64 {ADDRESS})", "i64 undef"),
    (f"i64 sub (i64 {ADDRESS}, i64 poison)", "i64 poison"),
    (f"i64 xor (i64 0, i64 {ADDRESS})", f"i64 {ADDRESS}"),
    (f"<2 x i32> xor ({PAIR}, <2 x i32> <i32 undef, i32 1>)", "<2 x i32> <i32 undef, i32 3>"),
    (f"i32 extractelement ({PAIR}, i32 undef)", "i32 poison"),
    (f"<2 x i32> insertelement ({PAIR}, i32 7, i32 2)", "<2 x i32> poison"),
    (f"<2 x i32> shufflevector ({PAIR}, {PAIR}, <2 x i32> <i32 undef, i32 0>)", "<2 x i32> <i32 undef, i32 1>"),
    ("<2 x ptr addrspace(1)> getelementptr (i8, ptr addrspace(1) @g, <2 x i64> undef)",
     "<2 x ptr addrspace(1)> splat (ptr addrspace(1) @g)"),
    ("<3 x i5> <i5 1, i5 -1, i5 17>", "i16 18401"),
]


def assembly(text):
    outcome = through_swell(module(text), "-mcpu=gfx942", "-filetype=asm")
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def variable(initialiser):
    return f"@g = addrspace(1) global i8 1; @v = addrspace(1) global {initialiser}, align 16"


@pytest.mark.parametrize("expression, plain", INITIALISERS)
def test_initialiser(expression, plain):
    assert assembly(variable(expression)) == assembly(variable(plain))


def test_address_that_is_cut_and_widened_is_refused():
    text = variable("ptr inttoptr (i32 ptrtoint (ptr addrspace(1) @g to i32) to ptr)")
    assert through_swell(module(text), "-mcpu=gfx942").returncode == 3


@pytest.mark.parametrize("body", [
    "switch i32 %x, label %a [i32 $, label %b]; b:; store i32 1, ptr %p; br label %a; a:",
    "call void @llvm.amdgcn.s.sleep(i32 $)",
    "%a = getelementptr {i8, i32}, ptr %p, i32 0, i32 $; store i32 1, ptr %a",
    "%a = alloca i32, i32 $, addrspace(5); store volatile i32 1, ptr addrspace(5) %a",
])
def test_operand_that_must_be_a_number(body):
    assert assembly(body.replace("$", "add (i32 -1, i32 2)") + "|") == assembly(body.replace("$", "1") + "|")
