; RUN: swell -mcpu=gfx942 -filetype=asm --verify-each %s -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: {{^}}shared:
; CHECK:       v_readfirstlane_b32
; CHECK-COUNT-2: buffer_load_dword
; CHECK:       s_cbranch_execnz
; CHECK-NOT:   v_readfirstlane_b32
; CHECK:       s_setpc_b64
define i32 @shared(ptr addrspace(8) %descriptor, i32 %first, i32 %second) {
  %a = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %descriptor, i32 %first, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %descriptor, i32 %second, i32 0, i32 0)
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: {{^}}uniform:
; CHECK-NOT:   exec
; CHECK:       s_setpc_b64
define i32 @uniform(ptr addrspace(8) inreg %descriptor, i32 %offset) {
  %a = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %descriptor, i32 %offset, i32 0, i32 0)
  ret i32 %a
}

; The argument is set inside the loop, because the call destroys it.
; CHECK-LABEL: {{^}}call:
; CHECK:       v_readfirstlane_b32
; CHECK:       v_mov_b32_e32 v0, 7
; CHECK:       s_swappc_b64
; CHECK:       s_cbranch_execnz
define i32 @call(ptr %callee) {
  %a = call i32 %callee(i32 7)
  ret i32 %a
}
