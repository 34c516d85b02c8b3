; A small divergent switch changes exec nowhere.
; RUN: swell %s -mcpu=gfx942 --verify-each -filetype=asm -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: small_switch:
; CHECK-NOT:   exec
; CHECK-COUNT-2: v_cndmask_b32
; CHECK-NOT:   exec
; CHECK:       s_setpc_b64
define i32 @small_switch(i32 %which, i32 %a, i32 %b) {
entry:
  switch i32 %which, label %never [i32 0, label %sum
                                   i32 1, label %difference
                                   i32 2, label %mixed]
sum:
  %s = add i32 %a, %b
  br label %join
difference:
  %d = sub i32 %a, %b
  br label %join
mixed:
  %m = xor i32 %a, %b
  br label %join
never:
  unreachable
join:
  %r = phi i32 [%s, %sum], [%d, %difference], [%m, %mixed]
  ret i32 %r
}
