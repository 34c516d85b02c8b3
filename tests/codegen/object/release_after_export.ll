; RDNA3.5 keeps its VGPRs while an export may still be reading them.
; RUN: swell %s -mcpu=gfx1150 -filetype=asm -o - | FileCheck %s --check-prefix=KEPT
; RUN: swell %s -mcpu=gfx1100 -filetype=asm -o - | FileCheck %s --check-prefix=FREED
target triple = "amdgcn-mesa-mesa3d"

; KEPT:     exp mrt0
; KEPT-NOT: s_sendmsg
; KEPT:     s_endpgm
; FREED:    s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
define amdgpu_ps void @main(float %x) {
  call void asm sideeffect "", "~{v120}"()
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %x, float %x, float %x, float %x, i1 true, i1 true)
  ret void
}
