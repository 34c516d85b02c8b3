; Another wave may overwrite the memory once this one has reached the barrier, so the scalar load must have ended.
; RUN: swell %s -mcpu=gfx1201 -O2 --disable-pass=schedule -filetype=asm -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK:      s_load_b32 {{.*}} 0x40
; CHECK-NOT:  s_barrier_signal
; CHECK:      s_wait_kmcnt 0x0
; CHECK:      s_barrier_signal
define amdgpu_kernel void @f(ptr addrspace(1) %p) {
  %q = getelementptr inbounds i32, ptr addrspace(1) %p, i32 16
  %old = load i32, ptr addrspace(1) %q
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %q
  ret void
}
