; RUN: swell -mcpu=gfx942 --verify-each --print-after=promote_allocas %s -o %t 2>&1 | FileCheck %s

; CHECK-LABEL: @"indexed"
; CHECK-NOT: frame_address
; CHECK: extract_dynamic
define i32 @indexed(<4 x i32> %v, i32 %i) {
  %array = alloca [4 x i32], align 16, addrspace(5)
  store <4 x i32> %v, ptr addrspace(5) %array
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %r = load i32, ptr addrspace(5) %at
  ret i32 %r
}

; CHECK-LABEL: @"escapes"
; CHECK: frame_address
; CHECK: load {{.*}}space=scratch
define i32 @escapes(ptr addrspace(1) %p) {
  %cell = alloca i32, addrspace(5)
  store ptr addrspace(5) %cell, ptr addrspace(1) %p
  %r = load i32, ptr addrspace(5) %cell
  ret i32 %r
}
