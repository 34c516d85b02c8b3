; A kernel's figures cover everything that it can call.
; RUN: swell %s -mcpu=gfx1100 -filetype=asm -o - | FileCheck %s

define internal void @leaf() noinline {
  %big = alloca [1000 x i32], addrspace(5)
  call void asm sideeffect "", "v,~{v39}"(ptr addrspace(5) %big)
  ret void
}

define internal void @even() noinline {
  call void @odd()
  call void @leaf()
  ret void
}

define internal void @odd() noinline {
  call void @even()
  call void asm sideeffect "", "~{v70}"()
  ret void
}

; CHECK-LABEL: .amdhsa_kernel direct
; CHECK:       .amdhsa_next_free_vgpr 40
; CHECK:       .amdhsa_private_segment_fixed_size 40{{[0-9][0-9]$}}
; CHECK:       .amdhsa_uses_dynamic_stack 0
define amdgpu_kernel void @direct() {
  call void @leaf()
  ret void
}

; CHECK-LABEL: .amdhsa_kernel recursive
; CHECK:       .amdhsa_next_free_vgpr 71
; CHECK:       .amdhsa_private_segment_fixed_size 40{{[0-9][0-9]$}}
; CHECK:       .amdhsa_uses_dynamic_stack 1
define amdgpu_kernel void @recursive() {
  call void @even()
  ret void
}

; CHECK-LABEL: .amdhsa_kernel entering_elsewhere
; CHECK:       .amdhsa_next_free_vgpr 71
; CHECK:       .amdhsa_private_segment_fixed_size 40{{[0-9][0-9]$}}
define amdgpu_kernel void @entering_elsewhere() {
  call void @odd()
  ret void
}

; CHECK-LABEL: .amdhsa_kernel outside
; CHECK:       .amdhsa_next_free_sgpr 106
; CHECK:       .amdhsa_uses_dynamic_stack 1
declare void @elsewhere()
define amdgpu_kernel void @outside() {
  call void @elsewhere()
  ret void
}
