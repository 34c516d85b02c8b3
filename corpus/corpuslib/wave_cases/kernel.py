"""Kernels of the shape `main(out, in)`, in which each work-item stores one word."""

import random
from dataclasses import dataclass

from .. import launch

MASK = 0xFFFFFFFF
ITEMS = 100  # Not a multiple of the wave size, so the last wave starts partly inactive.
HEADER = """\
target triple = "amdgcn-amd-amdhsa"
"""
KERNEL_ENTRY = """\
define amdgpu_kernel void @main(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %src = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %dst = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %src
"""


@dataclass(frozen=True)
class Module:
    """LLVM IR and the word that each work-item must store."""

    ir: str
    expected: list[int]

    def case(self, name: str) -> launch.Case:
        buffers = [launch.output_buffer("u32", self.expected), launch.input_buffer("u32", input_words())]
        size = [len(self.expected), 1, 1]
        return launch.case(name, "main", size, size, buffers)


def input_words() -> list[int]:
    generator = random.Random(1)
    return [generator.getrandbits(32) for _ in range(256)]
