; RUN: swell -mcpu=gfx1100 -filetype=asm --verify-each %s -o - | FileCheck %s
target triple = "amdgcn-mesa-mesa3d"

; CHECK-LABEL: {{^}}explicit_level:
; CHECK-NOT:   exec
; CHECK:       s_endpgm
define amdgpu_ps void @explicit_level(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
  %x = call float @llvm.amdgcn.image.sample.lz.2d.f32.f32(i32 1, float %u, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %x, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; CHECK-LABEL: {{^}}store_between_samples:
; CHECK:       s_mov_b32 [[LIVE:s[0-9]+]], exec_lo
; CHECK-NEXT:  s_wqm_b32 exec_lo, exec_lo
; CHECK:       image_sample
; CHECK:       s_and_saveexec_b32 [[QUADS:s[0-9]+]], [[LIVE]]
; CHECK:       buffer_store_b32
; CHECK:       s_mov_b32 exec_lo, [[QUADS]]
; CHECK:       image_sample
; CHECK:       s_and_b32 exec_lo, exec_lo,
; CHECK:       exp mrt0
define amdgpu_ps void @store_between_samples(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, float %u) {
  %x = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %u, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.f32(float %x, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  %y = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %x, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %y, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; The shader's next part gets the helper lanes too.
; CHECK-LABEL: {{^}}quad_outputs:
; CHECK:       s_wqm_b32 exec_lo, exec_lo
; CHECK-NOT:   exec
; CHECK:       v_add_f32
; CHECK-NOT:   exec_lo
; CHECK-LABEL: {{^}}initial_exec:
; CHECK:       s_mov_b32 exec_lo, 15
; CHECK:       v_add_f32
define amdgpu_ps float @quad_outputs(float %u) "amdgpu-ps-wqm-outputs" {
  %x = fadd float %u, 1.0
  ret float %x
}

define amdgpu_gs float @initial_exec(float %u) {
  call void @llvm.amdgcn.init.exec(i64 15)
  %x = fadd float %u, 1.0
  ret float %x
}
