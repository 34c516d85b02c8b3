; LDS reads pair up, but not across a store that may overlap the second.
; RUN: swell %s -mcpu=gfx942 --verify-each --print-after=share_initial_values -o %t 2>&1 | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: far_apart
; CHECK:       ds_read2st64_b32
define i32 @far_apart(ptr addrspace(3) %base) {
  %first = load i32, ptr addrspace(3) %base
  %at = getelementptr i8, ptr addrspace(3) %base, i32 4096
  %second = load i32, ptr addrspace(3) %at
  %r = add i32 %first, %second
  ret i32 %r
}

; CHECK-LABEL: store_between
; CHECK:       ds_read_b32
; CHECK:       ds_write_b32
; CHECK:       ds_read_b32
define i32 @store_between(ptr addrspace(3) %base, ptr addrspace(3) %other) {
  %first = load i32, ptr addrspace(3) %base
  store i32 0, ptr addrspace(3) %other
  %at = getelementptr i8, ptr addrspace(3) %base, i32 64
  %second = load i32, ptr addrspace(3) %at
  %r = add i32 %first, %second
  ret i32 %r
}
