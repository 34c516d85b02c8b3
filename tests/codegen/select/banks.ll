; Uniform integers stay on the scalar unit, and a uniform value leaves its VGPR only where that pays.
; RUN: swell %s -mcpu=gfx942 --verify-each -filetype=asm -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: uniform_choice:
; CHECK-NOT:   v_cmp
; CHECK:       s_cmp_lt_i32
; CHECK-NEXT:  s_cselect_b32
define i32 @uniform_choice(i32 inreg %a, i32 inreg %b, i32 inreg %c) {
  %less = icmp slt i32 %a, 5
  %r = select i1 %less, i32 %b, i32 %c
  ret i32 %r
}

; CHECK-LABEL: uniform_float:
; CHECK-NOT:   v_readfirstlane
; CHECK:       s_setpc_b64
define i32 @uniform_float(float inreg %a) {
  %whole = fptosi float %a to i32
  %r = add i32 %whole, 7
  ret i32 %r
}

; CHECK-LABEL: uniform_division:
; CHECK:       v_readfirstlane_b32
; CHECK-NOT:   v_mul_hi_u32
; CHECK:       s_mul_hi_u32
define i32 @uniform_division(i32 inreg %a, i32 inreg %b) {
  %r = udiv i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: negated_compare:
; CHECK:       v_cmp_nlt_f32
; CHECK-NOT:   s_not_b64
; CHECK:       s_setpc_b64
define i64 @negated_compare(float %a, float %b) {
  %less = fcmp olt float %a, %b
  %not = xor i1 %less, true
  %r = call i64 @llvm.amdgcn.ballot.i64(i1 %not)
  ret i64 %r
}
