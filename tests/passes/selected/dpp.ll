; A DPP move goes into its user if the lanes that it skips come out the same.
; RUN: swell %s -mcpu=gfx942 --verify-each --print-after=share_initial_values -o %t 2>&1 | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: old_is_identity
; CHECK-NOT:   v_mov_b32
; CHECK:       v_min_u32 {{.*}}dpp
define i32 @old_is_identity(i32 %a) {
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %r = call i32 @llvm.umin.i32(i32 %moved, i32 %a)
  ret i32 %r
}

; CHECK-LABEL: old_matters
; CHECK:       v_mov_b32 {{.*}}dpp
; CHECK:       v_min_u32
define i32 @old_matters(i32 %a) {
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 5, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %r = call i32 @llvm.umin.i32(i32 %moved, i32 %a)
  ret i32 %r
}
