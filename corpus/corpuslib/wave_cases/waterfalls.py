"""Operands that the hardware wants uniform and the program makes divergent."""

from ..target import Target
from .kernel import HEADER, ITEMS, KERNEL_ENTRY, MASK, Module, input_words


def divergent_call(_target: Target) -> Module:
    """Each lane calls its own function, twice, with arguments and a result."""
    ir = f"""{HEADER}\
define hidden i32 @sum(i32 %a, i32 %b) {{
  %r = add i32 %a, %b
  ret i32 %r
}}

define hidden i32 @product(i32 %a, i32 %b) {{
  %r = mul i32 %a, %b
  ret i32 %r
}}

define hidden i32 @difference(i32 %a, i32 %b) {{
  %r = sub i32 %a, %b
  ret i32 %r
}}

@table = hidden addrspace(4) constant [3 x ptr] [ptr @sum, ptr @product, ptr @difference]

{KERNEL_ENTRY}\
  %byte = and i32 %x, 255
  %which = urem i32 %byte, 3
  %slot = getelementptr ptr, ptr addrspace(4) @table, i32 %which
  %callee = load ptr, ptr addrspace(4) %slot
  %once = call i32 %callee(i32 %x, i32 123)
  %twice = call i32 %callee(i32 %once, i32 %id)
  store i32 %twice, ptr addrspace(1) %dst
  ret void
}}
"""
    callees = [int.__add__, int.__mul__, int.__sub__]
    expected = []
    for item, x in enumerate(input_words()[:ITEMS]):
        callee = callees[(x & 255) % 3]
        expected.append(callee(callee(x, 123) & MASK, item))
    return Module(ir, expected)


def divergent_descriptor(target: Target) -> Module:
    """Each lane loads through its own buffer descriptor; a read past its end gives zero."""
    ir = f"""{HEADER}{KERNEL_ENTRY}\
  %window = and i32 %x, 48
  %base = getelementptr i32, ptr addrspace(1) %in, i32 %window
  %descriptor = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, \
i16 0, i64 320, i32 {target.raw_buffer_flags})
  %offset = shl i32 %id, 2
  %result = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %descriptor, \
i32 %offset, i32 0, i32 0)
  store i32 %result, ptr addrspace(1) %dst
  ret void
}}
"""
    words = input_words()
    return Module(ir, [words[(words[i] & 48) + i] if i < 80 else 0 for i in range(ITEMS)])
