"""Files as people and older tools save them compile the same as clean ones."""

import subprocess
from pathlib import Path

import pytest

from scripts import code_object
from support.gpu import lines
from support.samples import KERNEL, with_code_object_version, with_statement

TO_STDOUT = ("in.ll", "-o", "-")

SAVED = {
    "crlf": KERNEL.replace("\n", "\r\n").encode(),
    "byte-order-mark": KERNEL.encode("utf-8-sig"),
    "latin-1-comment": ("; été\n" + KERNEL).encode("latin-1"),
    "no-last-newline": KERNEL.rstrip().encode(),
    "brackets-in-text": f'{KERNEL}; {"(" * 2000}\n/* "{"[" * 2000} */ !0 = !{{!"{"<" * 2000}"}}'.encode(),
}

# KERNEL with the typed pointers, data layout, attributes and metadata of LLVM 15.
OLD_KERNEL = """
target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-n32:64-S32-A5-G1-ni:7"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @scale(float addrspace(1)* %data, float %factor) "target-cpu"="gfx942" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr float, float addrspace(1)* %data, i32 %id
  %old = load float, float addrspace(1)* %p
  %product = fmul float %old, %factor
  %new = fadd float %product, 3.0
  store float %new, float addrspace(1)* %p
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x() nounwind readnone speculatable willreturn
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdgpu_code_object_version", i32 400}
!1 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !{null})
"""


@pytest.mark.parametrize("name", ["kernel.ll", "kernel.bc", "kernel", "a b é.txt"])
def test_text_and_bitcode_are_told_apart_by_content(swell, name):
    expected = swell(*TO_STDOUT).stdout
    for content in (KERNEL.encode(), subprocess.check_output(["llvm-as-22", "in.ll", "-o", "-"])):
        Path(name).write_bytes(content)
        assert swell(name, "-o", "-").stdout == expected
        assert swell("-", "-o", "-", input=content).stdout == expected


def test_large_bitcode_keeps_the_names_of_arguments(swell):
    """The names of a large function's other values are dropped as it is read."""
    steps = lines("%step{n} = add i32 %step{k}, %id", 8000)
    text = with_statement(f"%step0 = add i32 %id, 1\n{steps}store i32 %step8000, ptr addrspace(1) @pair")
    Path("in.ll").write_text(text.replace("define", """
        @pair = addrspace(1) global { i32, i32 } { i32 1, i32 2 }
        define amdgpu_kernel void @earlier(i32 %unused) { ret void }
        define"""))
    bitcode = subprocess.check_output(["llvm-as-22", "in.ll", "-o", "-"])
    swell("-", "-o", "out", "-O0", input=bitcode)
    kernels = code_object.read_metadata(Path("out"))["amdhsa.kernels"]
    assert [argument[".name"] for kernel in kernels for argument in kernel[".args"] if ".name" in argument] == [
        "unused", "data", "factor"]
    assert Path("out").read_bytes() == swell(*TO_STDOUT, "-O0").stdout


@pytest.mark.parametrize("name", SAVED)
def test_text_as_editors_save_it(swell, name):
    assert swell("-", "-o", "-", input=SAVED[name]).stdout == swell(*TO_STDOUT).stdout


def test_text_of_llvm_15(swell):
    Path("in.ll").write_text(with_code_object_version(KERNEL, 4))
    assert swell("-", "-o", "-", input=OLD_KERNEL.encode()).stdout == swell(*TO_STDOUT).stdout


def test_symbol_names_with_spaces_and_accents(swell):
    Path("in.ll").write_text(KERNEL.replace("@scale", '@"mise à l\'échelle"'))
    swell("in.ll", "-o", "direct")
    subprocess.run(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "assembled"],
                   input=swell(*TO_STDOUT, "-filetype=asm").stdout, check=True)
    for output in ("direct", "assembled"):
        assert code_object.read_metadata(Path(output))["amdhsa.kernels"][0][".name"] == "mise à l'échelle"
