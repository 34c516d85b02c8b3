"""Files as people and older tools save them compile the same as clean ones."""

import subprocess
from pathlib import Path

import pytest

from scripts import code_object
from support.samples import KERNEL, with_code_object_version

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
