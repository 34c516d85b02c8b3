; RUN: swell -mcpu=gfx942 --verify-each --print-after=simplify %s -o %t 2>&1 | FileCheck %s

; The load has cleared the high bits already.
; CHECK-LABEL: @"needless_mask"
; CHECK: [[BYTE:%[0-9]+]]:b32 = load
; CHECK-NOT: bit_and
; CHECK: ret {{.*}}[[BYTE]]
define i32 @needless_mask(ptr addrspace(1) %p) {
  %byte = load i8, ptr addrspace(1) %p
  %wide = zext i8 %byte to i32
  ret i32 %wide
}

; CHECK-LABEL: @"bytes_put_back"
; CHECK-NOT: {{shl|lshr|bit_or|pack16}}
; CHECK: ret
define i32 @bytes_put_back(i32 %x) {
  %bytes = bitcast i32 %x to <4 x i8>
  %same = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %r = bitcast <4 x i8> %same to i32
  ret i32 %r
}

; CHECK-LABEL: @"small_wide_sum"
; CHECK-NOT: i64
; CHECK: add{{.*}}i32
; CHECK-NOT: i64
; CHECK: ret
define i64 @small_wide_sum(i16 %a, i16 %b) {
  %x = zext i16 %a to i64
  %y = zext i16 %b to i64
  %r = add i64 %x, %y
  ret i64 %r
}

; CHECK-LABEL: @"contracted"
; CHECK: = fma
define float @contracted(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %r = fadd contract float %product, %c
  ret float %r
}

; CHECK-LABEL: @"rounded_twice"
; CHECK: = fmul
; CHECK-NEXT: = fadd
define float @rounded_twice(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %r = fadd contract float %product, %c
  ret float %r
}

; Only the argument can be a signalling NaN.
; CHECK-LABEL: @"quiet_sum"
; CHECK-COUNT-1: fcanonicalize
; CHECK-NOT: fcanonicalize
define float @quiet_sum(float %a, float %b) {
  %sum = fadd float %a, %b
  %r = call float @llvm.maxnum.f32(float %sum, float %b)
  ret float %r
}
