; Source locations become a line table that LLVM's tools accept and resolve, and they never change the code.
; RUN: swell %s -mcpu=gfx942 -o %t.hsaco
; RUN: swell %s -mcpu=gfx942 -filetype=obj -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: for file in %t.hsaco %t.o %t.so; do llvm-dwarfdump --verify --quiet $file; done
; RUN: for file in %t.hsaco %t.so; do
; RUN:   llvm-objdump -d $file | awk '/v_mul_lo|global_store/ { sub(":", "", $(NF - 2)); print "0x" $(NF - 2) }' |
; RUN:     llvm-symbolizer -e $file | FileCheck %s
; RUN: done
; RUN: opt -strip-debug %s | swell - -mcpu=gfx942 -filetype=obj -o %t.stripped.o
; RUN: diff <(llvm-objdump -d - < %t.o) <(llvm-objdump -d - < %t.stripped.o)

; CHECK:      square
; CHECK-NEXT: /src/math.h:300:9
; CHECK:      square
; CHECK-NEXT: /src/main.cl:7:3

define amdgpu_kernel void @square(ptr addrspace(1) %p) !dbg !4 {
  %x = load volatile i32, ptr addrspace(1) %p, !dbg !7
  %y = mul i32 %x, %x, !dbg !8
  store i32 %y, ptr addrspace(1) %p, !dbg !9
  ret void, !dbg !9
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "main.cl", directory: "/src")
!3 = !DIFile(filename: "math.h", directory: "/src")
!4 = distinct !DISubprogram(name: "square", file: !2, line: 4, type: !5, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DISubroutineType(types: !{})
!6 = !DILexicalBlockFile(scope: !4, file: !3, discriminator: 0)
!7 = !DILocation(line: 5, column: 11, scope: !4)
!8 = !DILocation(line: 300, column: 9, scope: !6)
!9 = !DILocation(line: 7, column: 3, scope: !4)
