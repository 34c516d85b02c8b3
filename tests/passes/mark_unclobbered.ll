; RUN: swell -mcpu=gfx942 --verify-each --print-after=mark_unclobbered %s -o %t 2>&1 | FileCheck %s

; CHECK-LABEL: @"before_and_after"
; CHECK: load {{.*}}unclobbered
; CHECK: store
; CHECK-NOT: unclobbered
; CHECK: ret
define amdgpu_kernel void @before_and_after(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %q
  %b = load i32, ptr addrspace(1) %p
  store i32 %b, ptr addrspace(1) %q
  ret void
}

; The store of one iteration comes before the load of the next.
; CHECK-LABEL: @"in_a_loop"
; CHECK-NOT: unclobbered
; CHECK: ret
define amdgpu_kernel void @in_a_loop(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  br label %loop
loop:
  %a = load i32, ptr addrspace(1) %p
  %less = sub i32 %a, 1
  store i32 %less, ptr addrspace(1) %q
  %done = icmp eq i32 %a, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
