; RUN: swell -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=asm %s -o - | FileCheck %s --check-prefix=V4
; RUN: swell -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1100 -filetype=asm %s -o - | FileCheck %s --check-prefix=MESA

; Code object version 4 has 56 bytes of hidden arguments, and lists those that are left out.
; V4:      global_load_dword {{.*}} offset:16
; V4:      .value_kind: hidden_global_offset_z
; V4-NEXT: .offset: 40
; V4-NEXT: .size: 8
; V4-NEXT: .value_kind: hidden_none
; V4:      .kernarg_segment_size: 72
; V4-NOT:  uses_dynamic_stack

; For Mesa the code starts with a header: its version, the chip's, and the distance to the first instruction.
; MESA:      .amdgpu_hsa_kernel hidden
; MESA-NEXT: .long 0x1
; MESA-NEXT: .long 0x2
; MESA-NEXT: .long 0xb0001
; MESA-NEXT: .long 0x0
; MESA-NEXT: .long 0x100
; MESA:      global_load_b32 {{.*}} offset:12
define amdgpu_kernel void @hidden(ptr addrspace(1) %out, i32 %unused) "amdgpu-no-hostcall-ptr" {
  %arguments = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %first = load volatile i32, ptr addrspace(4) %arguments
  store i32 %first, ptr addrspace(1) %out
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}
