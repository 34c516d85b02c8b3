; Globals, their properties, types and constants.
source_filename = "a \22name\22\\"
target triple = "amdgcn-amd-amdhsa"
module asm "s_nop 0"
module asm "s_nop 1"

%outer = type { %inner, [2 x %inner] }
%inner = type <{ i8, i32 }>
%0 = type {}
%hidden = type opaque
%word = type i32

$shared = comdat any
$own = comdat nodeduplicate

@0 = private unnamed_addr addrspace(4) constant [4 x i8] c"a\00\FF\\", align 2
@3 = internal addrspace(3) global [0 x i32] undef
@own = linkonce_odr protected local_unnamed_addr addrspace(1) externally_initialized global %word 7, section ".a", comdat, !kind !0 #0
@"with space" = weak_odr hidden addrspace(1) global %inner <{ i8 -1, i32 2 }>, comdat($shared)
@elsewhere = external dso_local thread_local(initialexec) addrspace(1) global %hidden
@maybe = extern_weak addrspace(1) global %outer
@zeros = common addrspace(1) global { i32, [2 x float], %0 } { i32 0, [2 x float] [float 0.0, float 0.0], %0 {} }
@wide = addrspace(1) global [3 x i100] [i100 -1, i100 633825300114114700748351602687, i100 u0x10000000000000000]
@floats = addrspace(1) global { half, bfloat, half, float, double, x86_fp80, fp128, ppc_fp128 } {
  half 0x3E70000000000000, bfloat 0xR7FC1, half -2.5, float 0x36A0000000000000, double 1.0e-320,
  x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL00000000000000014000000000000002,
  ppc_fp128 0xM3FF00000000000000000000000000000 }
@lanes = addrspace(1) global { <2 x i1>, <3 x i16>, <2 x ptr> } {
  <2 x i1> <i1 true, i1 false>, <3 x i16> <i16 1, i16 undef, i16 3>, <2 x ptr> splat (ptr @function) }
@addresses = addrspace(1) global { ptr, i64, ptr addrspace(1) } {
  ptr addrspacecast (ptr addrspace(4) getelementptr inbounds ([4 x i8], ptr addrspace(4) @0, i64 0, i64 1) to ptr),
  i64 sub (i64 ptrtoint (ptr addrspace(1) @later to i64), i64 ptrtoint (ptr addrspace(1) @own to i64)),
  ptr addrspace(1) inttoptr (i64 16 to ptr addrspace(1)) }
@later = available_externally addrspace(1) global [0 x i8] []
@llvm.used = appending global [1 x ptr] [ptr @function], section "llvm.metadata"

@other_name = weak alias void (), ptr @function
@inside = alias i8, getelementptr (i8, ptr addrspace(1) @own, i64 1)

define weak void @function() unnamed_addr #1 section ".text.b" comdat($shared) align 512 prefix i32 1 !kind !0 {
  ret void
}

declare !kind !1 extern_weak amdgpu_gfx <vscale x 2 x i32> @declared(target("a.type"), ...)

attributes #0 = { "key"="value" }
attributes #1 = { noinline }

!named = !{!0, !1}
!named = !{!2}
!0 = distinct !{!0, null, !"text", !{!1}, ptr @function, <2 x i8> <i8 1, i8 2>}
!1 = !{double 1.0}
!2 = !{}

^0 = module: (path: "a)", hash: (0, 0, 0, 0, 0))
^1 = blockcount: 0
