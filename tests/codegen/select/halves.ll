; Halves of registers are read and written in place.
; RUN: swell %s -mcpu=gfx942 --verify-each -filetype=asm -o - | FileCheck %s --check-prefixes=CHECK,GFX942
; RUN: swell %s -mcpu=gfx1100 --verify-each -filetype=asm -o - | FileCheck %s --check-prefixes=CHECK,GFX11
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: swizzled:
; CHECK:       v_pk_mul_f16 v0, v0, v1 op_sel:[0,1] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
define <2 x half> @swizzled(<2 x half> %a, <2 x half> %b) {
  %swapped = shufflevector <2 x half> %b, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %negated = fneg <2 x half> %swapped
  %r = fmul <2 x half> %a, %negated
  ret <2 x half> %r
}

; CHECK-LABEL: widened:
; CHECK:       v_fma_mix_f32 v0, v0, v1, v2 op_sel:[1,0,0] op_sel_hi:[1,0,0]
define float @widened(<2 x half> %a, float %b, float %c) {
  %high = extractelement <2 x half> %a, i32 1
  %wide = fpext half %high to float
  %r = call float @llvm.fma.f32(float %wide, float %b, float %c)
  ret float %r
}

; With SRAM ECC, which gfx942 may have, a load of one half would destroy the other.
; CHECK-LABEL: gathered:
; GFX942-NOT:  d16
; GFX11:       ds_load_u16_d16_hi
; CHECK:       s_setpc_b64
define <2 x i16> @gathered(ptr addrspace(3) %first, ptr addrspace(3) %second) {
  %low = load i16, ptr addrspace(3) %first
  %high = load i16, ptr addrspace(3) %second
  %half = insertelement <2 x i16> poison, i16 %low, i32 0
  %r = insertelement <2 x i16> %half, i16 %high, i32 1
  ret <2 x i16> %r
}
