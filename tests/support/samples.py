"""Small modules for tests of the command line."""

KERNEL = """\
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @scale(ptr addrspace(1) %data, float %factor) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr float, ptr addrspace(1) %data, i32 %id
  %old = load float, ptr addrspace(1) %p
  %product = fmul float %old, %factor
  %new = fadd float %product, 3.0
  store float %new, ptr addrspace(1) %p
  ret void
}

attributes #0 = { "target-cpu"="gfx942" }
"""

# For any chip, with data of each kind, a call and a loop.
PROGRAM = """\
target triple = "amdgcn-amd-amdhsa"

@table = internal addrspace(4) constant [3 x i32] [i32 1, i32 2, i32 3]
@counter = protected addrspace(1) global i32 7
@zeros = protected addrspace(1) global [64 x i32] zeroinitializer
@link = protected addrspace(1) global ptr addrspace(1) @counter
@tile = internal addrspace(3) global [64 x i32] poison

define internal fastcc i32 @look_up(i32 %i) noinline {
  %p = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %r = load i32, ptr addrspace(4) %p
  ret i32 %r
}

define amdgpu_kernel void @first(ptr addrspace(1) noalias %out, i32 %n, i16 %short, <2 x double> %pair) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %step = call fastcc i32 @look_up(i32 %i)
  %next = add i32 %i, %step
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store i32 %next, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @second(ptr addrspace(3) align 8 %scratchpad, ptr addrspace(1) readonly %in)
    "amdgpu-flat-work-group-size"="64,64" !reqd_work_group_size !{i32 64, i32 1, i32 1} {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  %target = load ptr addrspace(1), ptr addrspace(1) @link
  store volatile i32 %groups, ptr addrspace(3) @tile
  store i32 %groups, ptr addrspace(1) %target
  store i32 %groups, ptr addrspace(1) @zeros
  ret void
}
"""


def with_statement(statement, top=""):
    return KERNEL.replace("  ret void", f"  {statement}\n  ret void") + top


def with_code_object_version(module, version):
    return module + f'!llvm.module.flags = !{{!9}}\n!9 = !{{i32 1, !"amdhsa_code_object_version", i32 {version}00}}\n'
