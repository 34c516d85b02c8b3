; A constant that needs a register is set before the loop, and an accumulator is cleared once for both ways to the exit.
; RUN: swell %s -mcpu=gfx942 --verify-each -filetype=asm -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: guarded:
; CHECK:       v_mov_b32{{.*}}, 0{{$}}
; CHECK-NOT:   v_mov_b32{{.*}}, 0{{$}}
; CHECK:       0x12345
; CHECK-NOT:   v_mov_b32{{.*}}, 0{{$}}
; CHECK:       [[LOOP:.LBB[0-9_]+]]:
; CHECK:       v_mul_lo_u32
; CHECK:       s_cbranch_scc{{[01]}} [[LOOP]]
define i32 @guarded(i32 inreg %count, i32 %a) {
entry:
  %any = icmp sgt i32 %count, 0
  br i1 %any, label %loop, label %exit
loop:
  %index = phi i32 [%count, %entry], [%next, %loop]
  %hash = phi i32 [0, %entry], [%product, %loop]
  %mixed = xor i32 %hash, %a
  %product = mul i32 %mixed, 74565
  %next = add i32 %index, -1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  %r = phi i32 [0, %entry], [%product, %loop]
  ret i32 %r
}
