"""Modules as text, put through swell's front half or LLVM 22's."""

import subprocess

from scripts import paths

TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n'
PARAMETERS = ("i1 %c, i32 %x, i64 %w, float %f, ptr %p, ptr addrspace(1) %g, ptr addrspace(3) %l, <2 x i32> %v, "
              "<4 x float> %u, {i32, float} %s")


def module(text):
    """Lines are separated by ";". Those before a "|" are the body of @f, which has a value of each usual type."""
    body, bar, rest = text.rpartition("|")
    function = f"define void @f({PARAMETERS}) {{; entry:; {body}; ret void; }};" if bar else ""
    return ("" if "target triple" in text else TRIPLE) + (function + rest).replace(";", "\n") + "\n"


def through_swell(text, *flags):
    return subprocess.run([paths.SWELL, *(flags or ["--emit-llvm"]), "-", "-o", "-"], input=text, capture_output=True,
                          text=True, timeout=60)


def through_llvm(text, passes="verify"):
    return subprocess.run([paths.LLVM_BIN / "opt", f"-passes={passes}", "-S"], input=text, capture_output=True,
                          text=True, timeout=60)
