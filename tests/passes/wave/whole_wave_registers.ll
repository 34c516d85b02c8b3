; RUN: swell -mcpu=gfx942 -filetype=asm --verify-each %s -o - | FileCheck %s
; The set survives printing and parsing: finalize saves it from the text alone.
; RUN: swell -mcpu=gfx942 %s -filetype=obj -o %t --print-after=allocate_registers 2> %t.sir
; RUN: grep -q wave_registers=v %t.sir
; RUN: swell-opt --passes=finalize,encode -filetype=asm %t.sir | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

declare hidden void @other()

; v40 holds spilled scalars and is callee-saved too, yet is saved once.
; CHECK-LABEL: {{^}}function:
; CHECK:       s_or_saveexec_b64 [[EXEC:s\[[0-9:]+\]]], -1
; CHECK-DAG:   scratch_store_dword off, [[WWM:v[0-9]]], s33
; CHECK-DAG:   scratch_store_dword off, v40, s33
; CHECK:       s_mov_b64 exec, [[EXEC]]
; CHECK-NOT:   scratch_store_dword off, v40
; CHECK:       s_swappc_b64
; CHECK:       v_add_u32_dpp [[WWM]],
; CHECK-NOT:   scratch_load_dword v40
; CHECK:       s_or_saveexec_b64 [[EXEC]], -1
; CHECK-DAG:   scratch_load_dword [[WWM]], off, s33
; CHECK-DAG:   scratch_load_dword v40, off, s33
; CHECK:       s_mov_b64 exec, [[EXEC]]
; CHECK-NOT:   scratch_load
; CHECK:       s_setpc_b64
define i32 @function() convergent "amdgpu-no-workitem-id-x" {
  call void @other()
  %x = call i32 asm sideeffect "v_mov_b32 $0, 1", "=v"()
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %filled, i32 273, i32 15, i32 15, i1 true)
  %sum = add i32 %filled, %moved
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  ret i32 %result
}

; CHECK-LABEL: {{^}}kernel:
; CHECK-NOT:   scratch_
; CHECK:       s_endpgm
define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %written = call i32 @llvm.amdgcn.writelane.i32(i32 5, i32 3, i32 %x)
  store i32 %written, ptr addrspace(1) %out
  ret void
}
