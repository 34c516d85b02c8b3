; A matrix result may equal its accumulator or avoid it, even where the accumulator's members are undefined.
; RUN: swell -mcpu=gfx942 -filetype=asm --verify-each %s -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK: v_mfma_f32_16x16x1_4b_f32 v[{{(1[6-9]|[2-9][0-9])}}:{{[0-9]+}}], v{{[0-9]+}}, v{{[0-9]+}}, v[0:15]
define <16 x float> @partly_undefined(float %kept, float %a) {
  %start = insertelement <16 x float> poison, float %kept, i32 0
  %product = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float %a, float %a, <16 x float> %start, i32 0, i32 0, i32 0)
  %result = insertelement <16 x float> %product, float %kept, i32 1
  ret <16 x float> %result
}
