; RUN: swell -mcpu=gfx942 --verify-each --print-after=schedule %s -o %t 2>&1 | FileCheck %s

; CHECK-LABEL: @"loads_first"
; CHECK-COUNT-2: global_load_dword
; CHECK: v_sin_f32
define float @loads_first(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load float, ptr addrspace(1) %p
  %sine = call float @llvm.amdgcn.sin.f32(float %a)
  %b = load float, ptr addrspace(1) %q
  %r = fadd float %sine, %b
  ret float %r
}

; CHECK-LABEL: @"held_back"
; CHECK: global_load_dword
; CHECK: v_sin_f32
; CHECK: sched_barrier
; CHECK: global_load_dword
define float @held_back(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load float, ptr addrspace(1) %p
  %sine = call float @llvm.amdgcn.sin.f32(float %a)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b = load float, ptr addrspace(1) %q
  %r = fadd float %sine, %b
  ret float %r
}

; The load from LDS passes the store, and the one from global memory cannot.
; CHECK-LABEL: @"past_a_store"
; CHECK: ds_read_b32
; CHECK: global_store_dword
; CHECK: global_load_dword
define i32 @past_a_store(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(3) %l) {
  %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %q
  %b = load i32, ptr addrspace(1) %p
  %c = load i32, ptr addrspace(3) %l
  %r = add i32 %b, %c
  ret i32 %r
}
