; An instruction is fused into its only user.
; RUN: swell %s -mcpu=gfx942 --verify-each --print-after=share_initial_values -o %t 2>&1 | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: only_user
; CHECK:       v_lshl_add_u32
define i32 @only_user(i32 %a, i32 %b) {
  %shifted = shl i32 %a, 3
  %r = add i32 %shifted, %b
  ret i32 %r
}

; CHECK-LABEL: other_user
; CHECK:       v_lshlrev_b32
; CHECK:       v_add_u32
define i32 @other_user(i32 %a, i32 %b) {
  %shifted = shl i32 %a, 3
  %sum = add i32 %shifted, %b
  %r = mul i32 %sum, %shifted
  ret i32 %r
}

; CHECK-LABEL: merged_bits
; CHECK-NOT:   v_xor_b32
; CHECK:       v_bfi_b32
define i32 @merged_bits(i32 %mask, i32 %a, i32 %b) {
  %differing = xor i32 %a, %b
  %chosen = and i32 %differing, %mask
  %r = xor i32 %chosen, %b
  ret i32 %r
}

; CHECK-LABEL: byte_source
; CHECK-NOT:   v_bfe_u32
; CHECK:       v_sub_u32 {{.*}}byte1
define i32 @byte_source(i32 %a, i32 %b) {
  %shifted = lshr i32 %a, 8
  %byte = and i32 %shifted, 255
  %r = sub i32 %byte, %b
  ret i32 %r
}
