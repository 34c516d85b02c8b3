"""A program that knows nothing of swell, and prints which back end compiled it: triton_program.py [SETTING]."""

import os
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def fill(data):
    tl.store(data, 1.0)


if sys.argv[1:]:
    os.environ["SWELL_TRITON"] = sys.argv[1]
kernel = triton.compile(triton.compiler.ASTSource(fill, {"data": "*fp32"}), GPUTarget("hip", "gfx942", 64))
print("swell" if hasattr(kernel.metadata, "swell_version") else "llvm")
