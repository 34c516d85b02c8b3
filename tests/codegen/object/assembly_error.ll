; An error in inline assembly points at its text, with the operands filled in.
; RUN: not swell %s -mcpu=gfx942 -o %t 2>&1 | FileCheck %s --strict-whitespace

; CHECK:      error: in function 'k': in inline assembly: invalid operand for instruction
; CHECK-NEXT: {{^}}  s_mov_b32 v{{[0-9]}}, 2
; CHECK-NEXT: {{^}}            ^

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = call i32 asm "v_mov_b32 $0, 1\0As_mov_b32 $0, 2", "=v"()
  store i32 %x, ptr addrspace(1) %p
  ret void
}
