; Where scratch goes through a descriptor in s[0:3], inline assembly may not have an operand there.
; RUN: swell %s -mcpu=gfx942 -o %t
; RUN: if swell %s -mcpu=gfx90a -o %t 2> %t.error; then exit 1; fi
; RUN: FileCheck %s < %t.error
target triple = "amdgcn-amd-amdhsa"

; CHECK: in function 'f': {{.*}}inline assembly that names the scratch descriptor
define i32 @f() {
  %x = call i32 asm "s_mov_b32 $0, 1", "={s1}"()
  ret i32 %x
}
