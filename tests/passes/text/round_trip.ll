; What is printed after any pass reads back as the same text, and gives the same code from there on.
; RUN: swell %s -mcpu=gfx942 -filetype=obj -o %t --print-after=all 2> %t.sir
; RUN: swell-opt %t.sir | diff - <(grep -v '^;\|^$' %t.sir)
; RUN: swell %s -mcpu=gfx942 -filetype=obj -o %t --print-after=lower_wave_control 2> %t.before
; RUN: swell %s -mcpu=gfx942 -filetype=obj -o %t --print-after=finalize 2> %t.after
; RUN: swell-opt --verify-each --passes=schedule,allocate_registers,finalize %t.before | diff - <(grep -v '^;\|^$' %t.after)
; RUN: not swell-opt %s 2>&1 | FileCheck %s
; CHECK: error: line {{[0-9]+}}: expected 'target' or 'function'

declare hidden float @"é outside"(float)

define amdgpu_kernel void @f(ptr addrspace(1) %p, i32 %n) {
entry:
  %slot = alloca [64 x double], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr double, ptr addrspace(5) %slot, i32 %i
  store volatile double -2.5, ptr addrspace(5) %at
  %next = call i32 asm "v_add_u32 $0, 1, $1 ; \22quoted\22", "=&v,v,~{v7},~{vcc}"(i32 %i)
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  %old = atomicrmw umax ptr addrspace(1) %p, i32 %next syncscope("agent") acquire
  %x = uitofp i32 %old to float
  %y = call float @"é outside"(float %x)
  %z = fneg float %y
  store float %z, ptr addrspace(1) %p
  ret void
}
