; A wait for a mark leaves in flight all that was issued after the mark's last asynchronous load.
; RUN: swell -mcpu=gfx950 -filetype=asm %s -o - | FileCheck %s --implicit-check-not=vmcnt
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: uneven:
define amdgpu_kernel void @uneven(ptr addrspace(1) %p, ptr addrspace(3) %lds) {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  store i32 0, ptr addrspace(1) %p
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
; There is no third mark, and the second wait for one mark has nothing left to do.
  call void @llvm.amdgcn.wait.asyncmark(i16 2)
; CHECK:      vmcnt(4)
; CHECK-NEXT: s_sleep 1
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  call void @llvm.amdgcn.s.sleep(i32 1)
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
; CHECK:      s_sleep 2
  call void @llvm.amdgcn.s.sleep(i32 2)
; CHECK-NEXT: vmcnt(1)
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  ret void
}

; The path with fewer loads decides.
; CHECK-LABEL: paths:
define amdgpu_kernel void @paths(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 %n) {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  %more = icmp eq i32 %n, 0
  br i1 %more, label %extra, label %join
extra:
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  br label %join
join:
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
; CHECK: vmcnt(2)
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  ret void
}

; Neither the fences, the barrier nor the read wait for the later stages.
; CHECK-LABEL: pipeline:
define amdgpu_kernel void @pipeline(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 %n) {
entry:
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
; CHECK: vmcnt(4)
; CHECK: s_barrier
; CHECK: ds_read_b32
  call void @llvm.amdgcn.wait.asyncmark(i16 2)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %step = load i32, ptr addrspace(3) %lds
  %next = add i32 %i, %step
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
; CHECK: vmcnt(2)
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  ret void
}

; A load that is not asynchronous is still waited for by the read, and not by the mark.
; CHECK-LABEL: mixed:
define amdgpu_kernel void @mixed(ptr addrspace(1) %p, ptr addrspace(3) %lds) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
; CHECK:      vmcnt(1)
; CHECK-NEXT: ds_read_b32
  %word = load i32, ptr addrspace(3) %lds
  store i32 %word, ptr addrspace(1) %p
  ret void
}
