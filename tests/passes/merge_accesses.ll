; RUN: swell -mcpu=gfx942 --verify-each --print-after=merge_accesses %s -o %t 2>&1 | FileCheck %s

; CHECK-LABEL: @"neighbours"
; CHECK: load {{.*}}bytes=8
; CHECK-NOT: load
; CHECK: store {{.*}}bytes=8
; CHECK-NOT: store
; CHECK: ret
define void @neighbours(ptr addrspace(1) %p) {
  %next = getelementptr i32, ptr addrspace(1) %p, i64 1
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %next
  store i32 %b, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %next
  ret void
}

; CHECK-LABEL: @"store_between"
; CHECK: load {{.*}}bytes=4
; CHECK: store
; CHECK: load {{.*}}bytes=4
define i32 @store_between(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %next = getelementptr i32, ptr addrspace(1) %p, i64 1
  %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %q
  %b = load i32, ptr addrspace(1) %next
  ret i32 %b
}
