; Each kind of memory takes a constant offset only where that cannot change the address.
; RUN: swell %s -mcpu=gfx942 --verify-each -filetype=asm -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: scalar_base:
; CHECK:       global_load_dword v0, v0, s[0:1] offset:-64
define i32 @scalar_base(ptr addrspace(1) inreg %base, i32 %bytes) {
  %wide = zext i32 %bytes to i64
  %at = getelementptr i8, ptr addrspace(1) %base, i64 %wide
  %before = getelementptr i8, ptr addrspace(1) %at, i64 -64
  %r = load i32, ptr addrspace(1) %before
  ret i32 %r
}

; CHECK-LABEL: scalar_load:
; CHECK:       s_load_dword s{{[0-9]+}}, s[0:1], 0x400
define i32 @scalar_load(ptr addrspace(4) inreg %base) {
  %at = getelementptr i8, ptr addrspace(4) %base, i64 1024
  %r = load i32, ptr addrspace(4) %at
  ret i32 %r
}

; The base could lie in another aperture than the sum.
; CHECK-LABEL: flat_out_of_bounds:
; CHECK:       flat_load_dword v0, v[{{[0-9:]+}}]{{$}}
define i32 @flat_out_of_bounds(ptr %base) {
  %at = getelementptr i8, ptr %base, i64 16
  %r = load i32, ptr %at
  ret i32 %r
}

; CHECK-LABEL: flat_in_bounds:
; CHECK:       flat_load_dword v0, v[0:1] offset:16
define i32 @flat_in_bounds(ptr %base) {
  %at = getelementptr inbounds i8, ptr %base, i64 16
  %r = load i32, ptr %at
  ret i32 %r
}

; A sum that wraps is in range, but its terms added by the hardware are not.
; CHECK-LABEL: buffer_may_wrap:
; CHECK:       v_add_u32{{.*}} 16
; CHECK:       buffer_load_dword v0, v0, s[0:3], 0 offen{{$}}
define i32 @buffer_may_wrap(<4 x i32> inreg %descriptor, i32 %offset) {
  %sum = add i32 %offset, 16
  %r = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %descriptor, i32 %sum, i32 0, i32 0)
  ret i32 %r
}

; CHECK-LABEL: buffer_cannot_wrap:
; CHECK:       buffer_load_dword v0, v0, s[0:3], 0 offen offset:16
define i32 @buffer_cannot_wrap(<4 x i32> inreg %descriptor, i32 %offset) {
  %sum = add nuw i32 %offset, 16
  %r = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %descriptor, i32 %sum, i32 0, i32 0)
  ret i32 %r
}

; CHECK-LABEL: lds_under_aligned:
; CHECK:       ds_read2_b64 v[{{[0-9:]+}}], v0 offset0:2 offset1:3
define <4 x i32> @lds_under_aligned(ptr addrspace(3) %base) {
  %at = getelementptr i8, ptr addrspace(3) %base, i32 16
  %r = load <4 x i32>, ptr addrspace(3) %at, align 8
  ret <4 x i32> %r
}
