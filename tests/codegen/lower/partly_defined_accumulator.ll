; The result may not partly overlap the accumulator, even where that is undefined. The allocation checker says so.
; RUN: swell -mcpu=gfx942 --verify-each -filetype=asm %s -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-COUNT-2: v_mfma_f32_16x16x1_4b_f32
define amdgpu_kernel void @twice(float %a, float %b) {
  %seed = call float asm sideeffect "", "={a0}"()
  %first = insertelement <16 x float> poison, float %seed, i32 0
  %product = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float %a, float %b, <16 x float> %first, i32 0, i32 0, i32 0)
  %second = insertelement <16 x float> %product, float %seed, i32 8
  %result = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float %a, float %b, <16 x float> %second, i32 0, i32 0, i32 0)
  %element = extractelement <16 x float> %result, i32 3
  call void asm sideeffect "", "{a1}"(float %element)
  ret void
}
