; A vector instruction reads one SGPR or literal on gfx942, and two on gfx11.
; RUN: swell %s -mcpu=gfx942 --verify-each -filetype=asm -o - | FileCheck %s --check-prefixes=CHECK,GFX942
; RUN: swell %s -mcpu=gfx1100 --verify-each -filetype=asm -o - | FileCheck %s --check-prefixes=CHECK,GFX11
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: two_scalars:
; GFX942:      v_mov_b32{{.*}} [[COPY:v[0-9]+]], s1
; GFX942:      v_fma{{c?}}_f32{{.*}} s0, [[COPY]]
; GFX11-NOT:   v_mov_b32
; GFX11:       v_fma_f32 v0, s0, s1, v0
define float @two_scalars(float inreg %a, float inreg %b, float %c) {
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %r
}

; CHECK-LABEL: literal_in_long_encoding:
; GFX942:      s_mov{{k_i32|_b32}} [[K:s[0-9]+]], 0x3e8
; GFX942:      v_mul_lo_u32 v0, v0, [[K]]
; GFX11:       v_mul_lo_u32 v0, v0, 0x3e8
define i32 @literal_in_long_encoding(i32 %a) {
  %r = mul i32 %a, 1000
  ret i32 %r
}

; CHECK-LABEL: literal_addend:
; CHECK-NOT:   _mov_b32
; CHECK:       v_fmaak_f32 v0, v{{[01]}}, v{{[01]}}, 0x40500000
define float @literal_addend(float %a, float %b) {
  %r = call float @llvm.fma.f32(float %a, float %b, float 3.25)
  ret float %r
}
