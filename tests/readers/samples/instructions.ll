; Every instruction, with each of its flags and with what may be left out.
target triple = "amdgcn-amd-amdhsa"

%pair = type { i8, <3 x float> }

define i32 @operators(i32 %a, float %x, <4 x i16> %v, ptr addrspace(1) %p, %pair %s) {
  %1 = add nuw nsw i32 %a, -1
  %2 = sub nsw i32 %1, u0xFF
  %5 = udiv exact i32 %2, s0x0F /* a gap */
  mul i32 %5, 4294967295
  %7 = or disjoint i32 %6, 1
  %"a b" = ashr exact i32 %7, 2
  %f = fadd fast float %x, 0x3FB99999A0000000
  %g = fmul nnan ninf nsz arcp contract afn float %f, -1.5e+00
  %h = fneg reassoc float %g
  %r = frem float %h, 0x7FF0000020000000
  %t = trunc nuw nsw i32 %"a b" to i8
  %z = zext nneg i8 %t to i64
  %u = uitofp nneg i64 %z to half
  %e = fpext nnan half %u to double
  %i = ptrtoaddr ptr addrspace(1) %p to i64
  %flat = addrspacecast ptr addrspace(1) %p to ptr
  %c = icmp samesign ult i32 %a, 7
  %d = fcmp nsz ult <2 x float> zeroinitializer, splat (float 1.0)
  %m = select nnan i1 %c, float %r, float undef
  %q = getelementptr inbounds nuw %pair, ptr addrspace(1) %p, i64 1, i32 1
  %qs = getelementptr nusw i8, ptr addrspace(1) %p, <4 x i16> %v
  %l = extractelement <4 x i16> %v, i8 %t
  %w = insertelement <4 x i16> poison, i16 %l, i64 0
  %b = shufflevector <4 x i16> %w, <4 x i16> %v, <3 x i32> <i32 7, i32 poison, i32 0>
  %all = shufflevector <4 x i16> %w, <4 x i16> poison, <8 x i32> zeroinitializer
  %k = extractvalue %pair %s, 0
  %n = insertvalue { i8, [2 x i8] } zeroinitializer, i8 %k, 1, 1
  %o = freeze i32 %a
  ret i32 %o
}

define void @memory(ptr %p, i32 %n) {
  %a = alloca %pair, addrspace(5)
  %b = alloca i16, i32 %n, align 64, addrspace(5)
  %v = load <3 x float>, ptr addrspace(5) %a
  %w = load volatile i128, ptr %p, align 4294967296, !nontemporal !0, !invariant.load !{}
  store %pair poison, ptr %p
  %x = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store atomic i32 %x, ptr %p syncscope("singlethread") release, align 8
  %y = atomicrmw volatile uinc_wrap ptr %p, i64 1 seq_cst
  %z = atomicrmw fminimum ptr %p, <2 x half> <half 0xH3C00, half 2.0> monotonic, !amdgpu.no.remote.memory !{}
  %c = cmpxchg weak ptr %p, ptr null, ptr %p syncscope("workgroup") acq_rel monotonic
  fence syncscope("wavefront-one-as") release
  %next = va_arg ptr %p, i32
  unreachable
}

define fastcc i32 @flow(i32 %0, i1 %again) {
  br label %"the loop"
later:
  ret i32 %early
"the loop":
  %i = phi i32 [ 0, %1 ], [ %early, %"the loop" ], [ %0, %2 ]
  %f = phi nnan float [ 0.0, %1 ], [ %f, %"the loop" ], [ -0.0, %2 ]
  %early = add i32 %i, 1
  switch i32 %early, label %later [ i32 1, label %"the loop"
                                    i32 -2, label %2 ]
  br i1 %again, label %"the loop", label %later, !prof !{!"branch_weights", i32 1, i32 2}
  uselistorder i32 %early, { 2, 1, 0 }
}

declare i32 @printf(ptr, ...)

define float @calls(ptr %target, float %x, i64 %wide) convergent {
  %token = call token @llvm.experimental.convergence.entry()
  %a = tail call fastcc noundef i32 @flow(i32 inreg 1, i1 zeroext true) convergent [ "convergencectrl"(token %token) ]
  %b = notail call i32 (ptr, ...) @printf(ptr nonnull null, double 1.0, i32 %a)
  %c = call nsz cc 77 float %target(float %x) nounwind
  %d = call i32 asm sideeffect "v_mov_b32 $0, $1\0A", "=v,v"(i32 %b)
  %e = call i32 @llvm.ctpop(i32 %d)
  %f = call i64 @llvm.ctpop(i64 %wide)
  %g = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  call void @llvm.assume(i1 true) [ "align"(ptr %target, i64 8), "nonnull"(ptr %target) ]
  ret float %c
}

!0 = !{i32 1}
