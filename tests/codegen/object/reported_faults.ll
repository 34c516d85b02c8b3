; Faults that are known from reports. llc 22 makes the first two mistakes itself.
; RUN: sed -n '/^;-- cdna/,/^;-- end/p' %s | swell -mcpu=gfx950 -filetype=asm - | FileCheck %s --check-prefix=CDNA
; RUN: sed -n '/^;-- rdna/,/^;-- end/p' %s | swell -mcpu=gfx1201 -filetype=asm - | FileCheck %s --check-prefix=RDNA
; RUN: not swell -mcpu=gfx90a -mattr=+enable-flat-scratch %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=REFUSED
; REFUSED: does not support the feature '+enable-flat-scratch' on gfx90a

;-- cdna
; CDNA-LABEL: overwritten_data:
; CDNA:       buffer_store_dwordx4 v[0:3], {{.*}}, s{{[0-9]+}} offen
; CDNA-NEXT:  s_nop 0
; CDNA-NEXT:  v_pk_mul_f32 v[0:1]
define <4 x float> @overwritten_data(<4 x float> %v, i32 %at, ptr addrspace(8) inreg %buffer, i32 inreg %offset) {
  call void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float> %v, ptr addrspace(8) %buffer, i32 %at, i32 %offset, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %square = fmul <4 x float> %v, %v
  ret <4 x float> %square
}

; CDNA-LABEL: unlike_products:
; CDNA:       v_mfma_f32_16x16x32_f16
; CDNA-NEXT:  s_nop
; CDNA-NEXT:  v_mfma_f32_16x16x16_f16
define <4 x float> @unlike_products(<4 x float> %c, <8 x half> %a, <4 x half> %b) {
  %r = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  %s = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %b, <4 x half> %b, <4 x float> %r, i32 0, i32 0, i32 0)
  ret <4 x float> %s
}
;-- end

;-- rdna
; The other waves must not pass the barrier while the cache is still being invalidated.
; RDNA:      global_inv scope:SCOPE_DEV
; RDNA-NEXT: s_wait_loadcnt 0x0
; RDNA-NEXT: s_barrier_signal
define amdgpu_kernel void @acquire_for_all(ptr addrspace(1) %flag) {
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}
;-- end
