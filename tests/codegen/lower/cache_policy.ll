; Each chip ignores the policy bit that the other uses for its third cache bit.
; RUN: swell -mcpu=gfx942 -filetype=asm %s -o - | FileCheck %s --check-prefix=CDNA
; RUN: swell -mcpu=gfx1100 -filetype=asm %s -o - | FileCheck %s --check-prefix=RDNA
target triple = "amdgcn-amd-amdhsa"

; CDNA: buffer_store_dword {{.*}} offen sc0{{$}}
; CDNA: tbuffer_store_format_x {{.*}} offen nt sc1{{$}}
; RDNA: buffer_store_b32 {{.*}} offen glc dlc{{$}}
; RDNA: tbuffer_store_format_x {{.*}} format:[BUF_FMT_32_FLOAT] offen slc{{$}}
define amdgpu_kernel void @stores(ptr addrspace(8) %buffer, float %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.amdgcn.raw.ptr.buffer.store(float %x, ptr addrspace(8) %buffer, i32 %id, i32 0, i32 5)
  call void @llvm.amdgcn.raw.ptr.tbuffer.store(float %x, ptr addrspace(8) %buffer, i32 %id, i32 0, i32 22, i32 18)
  ret void
}
