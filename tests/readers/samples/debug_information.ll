; Locations in inlined calls and in blocks, among debug information that is skipped.
target triple = "amdgcn-amd-amdhsa"

@variable = addrspace(1) global i32 0, !dbg !12

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) !dbg !4 {
entry:
    #dbg_value(i32 %n, !9, !DIExpression(DW_OP_plus_uconst, 1), !7)
  br label %loop, !dbg !7
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    #dbg_value(!DIArgList(i32 %i, i32 %n), !9, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !7)
  %next = add i32 %i, 1, !dbg !8
  store i32 %next, ptr addrspace(1) %out, !dbg !8
  %again = icmp ult i32 %next, %n, !dbg !DILocation(line: 9, scope: !DILexicalBlockFile(scope: !4, file: !3, discriminator: 2))
  br i1 %again, label %loop, label %exit, !llvm.loop !14
exit:
  ret void, !dbg !7
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0, !15, !16}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, producer: "a ) ; (", emissionKind: FullDebug, globals: !{!12})
!2 = !DIFile(filename: "kernel.c", directory: "/source", checksumkind: CSK_MD5, checksum: "00000000000000000000000000000000")
!3 = !DIFile(directory: "", filename: "helper.h")
!4 = distinct !DISubprogram(name: "kernel", scope: null, file: !2, line: 3, type: !DISubroutineType(types: !{null, !10}),
                            flags: DIFlagPrototyped | DIFlagAllCallsDescribed, ; a comment, with a )
                            spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !1, retainedNodes: !{!9})
!5 = distinct !DISubprogram(name: "helper", linkageName: "_Z6helperv", file: !3, line: 20, type: !11, spFlags: DISPFlagDefinition, unit: !1)
!6 = distinct !DILexicalBlock(scope: !5, file: !3, line: 21, column: 2)
!7 = !DILocation(line: 4, column: 7, scope: !4)
!8 = !DILocation(line: 22, column: 5, scope: !6, inlinedAt: !7, isImplicitCode: true)
!9 = !DILocalVariable(name: "n", arg: 2, scope: !4, file: !2, line: 3, type: !10)
!10 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!11 = !DISubroutineType(types: !{})
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression())
!13 = distinct !DIGlobalVariable(name: "variable", scope: !1, file: !2, line: 1, type: !10, isLocal: false, isDefinition: true)
!14 = distinct !{!14, !7, !{!"llvm.loop.unroll.disable"}}
!15 = !{i32 7, !"Dwarf Version", i32 5}
!16 = !{i32 1, !"amdhsa_code_object_version", i32 500}
