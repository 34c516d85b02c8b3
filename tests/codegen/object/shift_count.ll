; From gfx90a on, CDNA misreads a 64-bit shift's count from the wave's last VGPR.
; RUN: swell %s -mcpu=gfx90a -filetype=asm -o - | FileCheck %s
; RUN: swell %s -mcpu=gfx9-4-generic -filetype=asm -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK:      v_swap_b32 [[LOW:v[0-5]]], v7
; CHECK-NEXT: v_lshlrev_b64 v[{{[0-9:]+}}], [[LOW]],
; CHECK-NEXT: v_swap_b32 [[LOW]], v7
define amdgpu_kernel void @f() {
  %both = call {i32, i64} asm sideeffect "", "={v7},={v[2:3]}"()
  %count = extractvalue {i32, i64} %both, 0
  %value = extractvalue {i32, i64} %both, 1
  %wide = zext i32 %count to i64
  %shifted = shl i64 %value, %wide
  call void asm sideeffect "", "{v[2:3]}"(i64 %shifted)
  ret void
}
