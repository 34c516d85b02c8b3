; RUN: swell -mcpu=gfx942 --verify-each --print-after=simplify %s -o %t 2>&1 | FileCheck %s

; CHECK-LABEL: @"shared_base"
; CHECK: load [[BASE:%[0-9]+]]{{.*}}offset=40
; CHECK: load [[BASE]]{{.*}}offset=-12
define i32 @shared_base(ptr addrspace(1) %p, i32 %i) {
  %j = add nsw i32 %i, 10
  %k = add nsw i32 %i, -3
  %at.j = getelementptr i32, ptr addrspace(1) %p, i32 %j
  %at.k = getelementptr i32, ptr addrspace(1) %p, i32 %k
  %a = load i32, ptr addrspace(1) %at.j
  %b = load i32, ptr addrspace(1) %at.k
  %r = add i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @"index_may_wrap"
; CHECK-NOT: offset=
; CHECK: ret
define i32 @index_may_wrap(ptr addrspace(1) %p, i32 %i) {
  %j = add i32 %i, 10
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %j
  %r = load i32, ptr addrspace(1) %at
  ret i32 %r
}
