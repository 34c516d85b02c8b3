; RUN: swell -mcpu=gfx942 -filetype=asm --verify-each %s -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; A uniform branch leaves exec alone.
; CHECK-LABEL: {{^}}uniform:
; CHECK-NOT:   exec
; CHECK:       s_cbranch_scc
; CHECK-NOT:   exec
; CHECK:       s_endpgm
define amdgpu_kernel void @uniform(ptr addrspace(1) %p, i32 %n) {
  %c = icmp eq i32 %n, 3
  br i1 %c, label %then, label %join
then:
  store volatile i32 1, ptr addrspace(1) %p
  br label %join
join:
  store volatile i32 2, ptr addrspace(1) %p
  ret void
}

; Regions that end together restore exec once.
; CHECK-LABEL: {{^}}nested:
; CHECK:       s_and_saveexec_b64 [[OUTER:s\[[0-9:]+\]]]
; CHECK-NOT:   s_mov_b64 exec
; CHECK:       s_mov_b64 exec, [[OUTER]]
; CHECK-NOT:   s_mov_b64 exec
; CHECK:       s_setpc_b64
define void @nested(ptr addrspace(1) %p, i32 %a, i32 %b) {
  %c = icmp eq i32 %a, 3
  br i1 %c, label %outer, label %join
outer:
  store volatile i32 1, ptr addrspace(1) %p
  %d = icmp eq i32 %b, 4
  br i1 %d, label %inner, label %join
inner:
  store volatile i32 2, ptr addrspace(1) %p
  br label %join
join:
  ret void
}

; A divergent loop costs two scalar instructions per iteration.
; CHECK-LABEL: {{^}}loop:
; CHECK:       s_mov_b64 [[ALL:s\[[0-9:]+\]]], exec
; CHECK:       s_and_b64 exec, exec,
; CHECK-NEXT:  s_cbranch_execnz
; CHECK:       s_mov_b64 exec, [[ALL]]
define i32 @loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}
