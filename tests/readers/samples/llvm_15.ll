; Typed pointers, and the attributes, constant expressions and debug calls that LLVM 22 no longer writes.
target triple = "amdgcn-amd-amdhsa"

%list = type { %list addrspace(1)*, void (%list)*, [2 x %list]* }

@head = addrspace(1) global %list zeroinitializer
@bytes = addrspace(1) global i8 addrspace(1)* bitcast (%list addrspace(1)* @head to i8 addrspace(1)*)
@table = addrspace(1) constant { [2 x i32] } { [2 x i32] [i32 1, i32 2] }

define amdgpu_kernel void @kernel(i64 addrspace(1)* nocapture %out, i8 addrspace(4)* %in) argmemonly !dbg !2 {
  call void @llvm.dbg.value(metadata i8 addrspace(4)* %in, metadata !4, metadata !DIExpression()), !dbg !3
  %to = bitcast i64 addrspace(1)* %out to i8 addrspace(1)*
  call void @llvm.memcpy.p1i8.p4i8.i64(i8 addrspace(1)* %to, i8 addrspace(4)* %in, i64 8, i1 false), !dbg !3
  store i64 select (i1 icmp ult (i64 ptrtoint (%list addrspace(1)* @head to i64), i64 99),
                    i64 zext (i32 ptrtoint (%list addrspace(1)* @head to i32) to i64),
                    i64 lshr (i64 ptrtoint (%list addrspace(1)* @head to i64), i64 3)), i64 addrspace(1)* %out
  store i32 5, i32 addrspace(1)* getelementptr ({ [2 x i32] }, { [2 x i32] } addrspace(1)* @table, i32 0, inrange i32 0, i32 1)
  ret void
}

declare void @llvm.dbg.value(metadata, metadata, metadata) readnone
declare void @llvm.memcpy.p1i8.p4i8.i64(i8 addrspace(1)*, i8 addrspace(4)*, i64, i1)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !DIFile(filename: "a.cl", directory: "."))
!2 = distinct !DISubprogram(name: "kernel", unit: !1, spFlags: DISPFlagDefinition,
                            type: !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !{}))
!3 = !DILocation(line: 2, column: 1, scope: !2)
!4 = !DILocalVariable(name: "in", scope: !2)
