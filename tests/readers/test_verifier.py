"""swell refuses what LLVM's verifier refuses, naming the rule, and accepts what it accepts."""

import random

import pytest

from support.llvm_text import module, through_llvm, through_swell

DIAMOND = "br i1 %c, label %a, label %b; a:; %y = add i32 %x, 1; br label %b; b:"
ALLOCA = "%a = alloca i32, addrspace(5)"

# By words of the rule.
INVALID = {
    "must be integers": ["%r = add float %f, %f |"],
    "must be floating-point": ["%r = fadd i32 %x, %x |", "%r = fneg i32 %x |"],
    "cast cannot convert": [
        "%r = trunc i32 %x to i32 |", "%r = zext <2 x i32> %v to i64 |", "%r = bitcast i32 %x to i64 |",
        "%r = bitcast ptr %p to i64 |", "%r = bitcast ptr %p to ptr addrspace(1) |", "%r = fpext half 1.0 to bfloat |",
        "%r = addrspacecast ptr %p to ptr |", "%r = ptrtoaddr ptr %p to i32 |", "%r = bitcast {i32, float} %s to i64 |",
        "@a = global i64 inttoptr (i64 1 to i64)"],
    "icmp compares": ["%r = icmp eq float %f, %f |"],
    "fcmp compares": ["%r = fcmp oeq i32 %x, %x |"],
    "both choices": ["%r = select i1 %c, i32 %x, i64 %w |"],
    "condition must be an i1": ["%r = select i32 %x, i32 %x, i32 %x |",
                                "%r = select <2 x i1> poison, <4 x float> %u, <4 x float> %u |"],
    "cannot have this flag": ["%r = select fast i1 %c, i32 %x, i32 %x |"],
    "base of a getelementptr": ["%r = getelementptr i8, i64 %w, i32 1 |"],
    "index must be an integer": ["%r = getelementptr i8, ptr %p, float %f |"],
    "more indices": ["%r = getelementptr i8, ptr %p, i32 0, i32 0 |"],
    "index into a structure": ["%r = getelementptr {i8}, ptr %p, i32 0, i32 1 |",
                               "%r = getelementptr {i8}, ptr %p, i32 0, i32 %x |",
                               "%r = getelementptr {i8}, ptr %p, i32 0, i64 0 |",
                               "%r = getelementptr {i8, i8}, ptr %p, i32 0, <2 x i32> <i32 0, i32 1> |"],
    "same length": ["%r = getelementptr i8, <4 x ptr> poison, <2 x i32> %v |"],
    "has a size": ["%r = getelementptr %T, ptr %p, i32 1 | %T = type opaque"],
    "extractelement takes": ["%r = extractelement <2 x i32> %v, float %f |"],
    "insertelement takes": ["%r = insertelement <2 x i32> %v, float %f, i32 0 |"],
    "element that is not there": ["%r = shufflevector <2 x i32> %v, <2 x i32> %v, <1 x i32> <i32 4> |"],
    "member's type": ["%r = insertvalue {i32, float} %s, i32 %x, 1 |"],
    "dominate": [f"{DIAMOND}; %r = add i32 %y, 1 |", "%r = add i32 %r, 1 |", "%r = add i32 %y, 1; %y = add i32 %x, 1 |",
                 f"{DIAMOND}; %r = phi i32 [%y, %entry], [%y, %a] |",
                 "br label %b; a:; %y = add i32 %x, 1; br label %b; b:; %r = add i32 %y, 1 |"],
    "entry for each predecessor": [f"{DIAMOND}; %r = phi i32 [%y, %a] |",
                                   f"{DIAMOND}; %r = phi i32 [%y, %a], [%y, %a] |",
                                   f"{DIAMOND}; %r = phi i32 [%y, %a], [0, %b] |",
                                   "br i1 %c, label %a, label %a; a:; %r = phi i32 [0, %entry] |"],
    "different values": ["br i1 %c, label %a, label %a; a:; %r = phi i32 [0, %entry], [1, %entry] |"],
    "come first": ["br label %a; a:; %y = add i32 %x, 1; %r = phi i32 [0, %entry] |"],
    "entry block": ["br label %entry; a: |"],
    "branch must be an i1": ["br i32 %x, label %a, label %a; a: |"],
    "same case twice": ["switch i32 %x, label %a [i32 1, label %a i32 1, label %a]; a: |"],
    "switch's type": ["switch i32 %x, label %a [i64 1, label %a]; a: |"],
    "on an integer": ["switch float %f, label %a []; a: |"],
    "addrspace(5)": ["%a = alloca i32 |"],
    "count of an alloca": ["%a = alloca i32, float %f, addrspace(5) |"],
    "must have a size": ["%r = load %T, ptr %p, align 4 | %T = type opaque",
                         "declare void @h(ptr byval(%T)); %T = type opaque"],
    "must be a pointer": ["%r = load i32, i64 %w |", "store i32 0, i64 %w |"],
    "cannot release": ["%r = load atomic i32, ptr %p release, align 4 |",
                       "store atomic i32 0, ptr %p acq_rel, align 4 |"],
    "power of two": ["%r = load atomic i24, ptr %p acquire, align 4 |", "%r = atomicrmw add ptr %p, i1 %c monotonic |",
                     "store atomic {i32, float} %s, ptr %p release, align 8 |",
                     "%r = load ptr, ptr %p, !align !{i64 3} |"],
    "does not suit its operand": ["%r = atomicrmw add ptr %p, float %f monotonic |",
                                  "%r = atomicrmw fadd ptr %p, i32 %x monotonic |",
                                  "%r = atomicrmw xchg ptr %p, <2 x i32> %v monotonic |"],
    "at least monotonic": ["%r = atomicrmw add ptr %p, i32 %x unordered |"],
    "two integers or pointers": ["%r = cmpxchg ptr %p, float %f, float %f monotonic monotonic |"],
    "cmpxchg that fails": ["%r = cmpxchg ptr %p, i32 %x, i32 %x seq_cst release |"],
    "fence must": ["fence monotonic |"],
    "does not permit calls": ["call amdgpu_kernel void %p() |", "call amdgpu_ps void %p() |"],
    "only an intrinsic": ["declare void @h(metadata)", "call void %p(token none) |"],
    "can only be called": ["store ptr @llvm.trap, ptr %p | declare void @llvm.trap()",
                           "@a = global [1 x ptr] [ptr @llvm.trap]; declare void @llvm.trap()"],
    "cannot be defined": ["define void @llvm.trap() {; ret void; }"],
    "wrong type": ["%r = call i32 @llvm.smax.i32(i32 %x, i64 %w) | declare i32 @llvm.smax.i32(i32, i64)",
                   "%r = call i64 @llvm.amdgcn.workitem.id.x() | declare i64 @llvm.amdgcn.workitem.id.x()",
                   "%r = call i32 @llvm.fabs.i32(i32 %x) | declare i32 @llvm.fabs.i32(i32)"],
    "declared with": ["call void @llvm.trap(i32 0) | declare void @llvm.trap()"],
    "immediate operand": ["%r = call i32 @llvm.ctlz.i32(i32 %x, i1 %c) |",
                          "call void @llvm.amdgcn.s.sleep(i32 poison) |"],
    "choice of a byte": ["%r = call float @llvm.amdgcn.cvt.scalef32.f32.fp8(i32 %x, float %f, i32 4) |"],
    "even number of bytes": ["%r = call i24 @llvm.bswap.i24(i24 1) |"],
    "number of lanes": ["%r = call i32 @llvm.lrint.i32.v4f32(<4 x float> %u) |",
                        "%r = call <4 x i8> @llvm.scmp.v4i8.v2i32(<2 x i32> %v, <2 x i32> %v) |"],
    "within the vector": ["%r = call <2 x float> @llvm.vector.extract.v2f32.v4f32(<4 x float> %u, i64 4) |"],
    "reduction is of": ["%r = call float @llvm.vector.reduce.add.v4f32(<4 x float> %u) |"],
    "name an alloca": ["call void @llvm.lifetime.start.p0(ptr %p) |"],
    "ptrmask takes": ["%r = call ptr @llvm.ptrmask.p0.i32(ptr %p, i32 %x) |"],
    "rounding mode": ['%r = call half @llvm.fptrunc.round.f16.f32(float %f, metadata !"round.dynamic") |'],
    "variadic function": ["call void @llvm.va_start.p0(ptr %p) |"],
    "malformed": ['call void asm "", "0"(i32 %x) |', 'call void asm "", "~v"() |'],
    "each output": ['%r = call i32 asm "", ""() |', '%r = call i32 asm "", "=v,=v"() |'],
    "each input": ['call void asm "", "v,v"(i32 %x) |'],
    "outputs, then inputs": ['%r = call i32 asm "", "v,=v"(i32 %x) |'],
    "tied to one": ['%r = call i32 asm "", "=v,0,0"(i32 %x, i32 %x) |'],
    "elementtype": ['call void asm "", "*m"(ptr %p) |'],
    "caller's signature": ["musttail call void %p() |"],
    "followed by the return": ["define i32 @h() {; %r = musttail call i32 @h(); ret i32 0; }"],
    "caller receives": ["define void @h(i32 inreg %x) {; musttail call void @h(i32 %x); ret void; }"],
    "suit its value's type": ["declare void @h(i32 noalias)", "declare zeroext float @h()",
                              "call void %p(i32 byval(i32) %x) |", "declare void @h(i32 range(i8 0, 1))"],
    "exclude each other": ["declare void @h(i8 zeroext signext)", "declare void @h(ptr byval(i8) inreg)",
                           "declare void @h() noinline alwaysinline"],
    "no meaning": ["declare void @h(i32 noinline)", "declare byval(i8) ptr @h()"],
    "needs noinline": ["declare void @h() optnone"],
    "with sret": ["declare i32 @h(ptr sret(i32))"],
    "denormal mode": ['define void @h() "denormal-fp-math"="ieee.ieee" {; ret void; }'],
    "has no result": ["define amdgpu_kernel i32 @h() {; ret i32 0; }"],
    "no variadic": ["declare amdgpu_kernel void @h(...)"],
    "on the stack": ["declare amdgpu_kernel void @h(ptr addrspace(5) byval(i32))",
                     "declare amdgpu_ps void @h(ptr addrspace(5) byref(i32))"],
    "declaration must be": ["declare internal void @h()"],
    "common variable": ["@a = common global i32 1"],
    "only an array": ["@a = appending global i32 0"],
    "appending linkage": ["@llvm.used = global [0 x ptr] zeroinitializer"],
    "cycle": ["@a = alias i32, ptr @b; @b = alias i32, getelementptr (i8, ptr @a, i64 4)"],
    "name a definition": ["@a = alias i32, ptr @b; @b = external global i32"],
    "linker may replace": ["@a = alias i32, ptr @b; @b = weak alias i32, ptr @c; @c = global i32 0"],
    "pairs of bounds": ["%r = load i32, ptr %p, !range !{i32 0} |", "%r = load i32, ptr %p, !noalias.addrspace !{} |"],
    "value's width": ["%r = load i32, ptr %p, !range !{i64 0, i64 1} |",
                      '%r = load i32, ptr %p, !range !{!"a", !"b"} |',
                      "@a = external addrspace(3) global i8, !absolute_symbol !0; !0 = !{i64 0, i64 1}"],
    "cannot be empty": ["%r = load i32, ptr %p, !range !{i32 1, i32 1} |"],
    "in order and apart": ["%r = load i32, ptr %p, !range !{i32 0, i32 2, i32 2, i32 4} |",
                           "%r = load i32, ptr %p, !range !{i32 4, i32 5, i32 0, i32 1} |",
                           "%r = load i32, ptr %p, !range !{i32 0, i32 2, i32 4, i32 1} |"],
    "!fpmath": ["%r = fdiv float %f, %f, !fpmath !{double 2.5} |", "%r = fdiv float %f, %f, !fpmath !{float -1.0} |",
                "%r = add i32 %x, %x, !fpmath !{float 1.0} |"],
    "!mmra": ["fence acquire, !mmra !0 | !0 = !{!0}", '%r = add i32 %x, %x, !mmra !{!"a", !"b"} |'],
    "module flag": ['!llvm.module.flags = !{!0}; !0 = !{i32 1, !"a"}',
                    '!llvm.module.flags = !{!0, !0}; !0 = !{i32 1, !"a", i32 1}'],
}

VALID = [
    "ret void; a:; %r = add i32 %r, %y; %y = add i32 %x, 1; br label %a; b:; %q = phi i32; %z = add i32 %y, 1 |",
    "br label %b; a:; %y = add i32 %x, 1; br label %b; b:; %r = phi i32 [%y, %a], [0, %entry] |",
    "br label %b; a:; %r = add i32 %y, 1; ret void; b:; %y = add i32 %x, 1; br label %a; d: |",
    "switch i32 %x, label %a [i32 1, label %a]; a:; %r = phi i32 [%x, %entry], [%x, %entry] |",
    "%r = getelementptr {i8, <2 x i8>}, ptr %p, <2 x i32> %v, <2 x i32> splat (i32 1), i8 1 |",
    "%r = bitcast ptr %p to <1 x ptr>; %q = bitcast <2 x i32> %v to double |",
    "%r = load atomic <2 x i32>, ptr %p acquire, align 8; %q = atomicrmw fmaximum ptr %p, <4 x float> %u acq_rel |",
    "%r = call nnan {float, float} %p(); %q = call nnan [2 x [2 x half]] %p() |",
    "%r = load i8, ptr %p, !range !{i8 -8, i8 -4, i8 0, i8 2, i8 100, i8 -100} |",
    f"{ALLOCA}; call void @llvm.lifetime.start.p5(ptr addrspace(5) %a); call void @llvm.lifetime.end.p0(ptr poison) |",
    'call void @llvm.assume(i1 true) ["align"(ptr %p, i64 4)] |',
    '%r = call {i32, i32} asm "", "=v,=&s,0,*m,~{vcc}"(i32 %x, ptr elementtype(i8) %p) |',
    "call void @llvm.unheard.of(metadata !{}) | declare void @llvm.unheard.of(metadata)",
    "declare i64 @llvm.amdgcn.workitem.id.x()",
    "call void @h(i64 %w) | declare i32 @h(i32)",
    "@a = external addrspace(3) global i8, !absolute_symbol !0; !0 = !{i32 -1, i32 -1}",
    "@a = alias i8, getelementptr (i8, ptr @b, i64 1); @b = alias i32, ptr @c; @c = weak global i32 0",
    "define i32 @h(i32 inreg %x, ...) {; %r = musttail call i32 (i32, ...) @h(i32 inreg %x, ...); ret i32 %r; }",
]


@pytest.mark.parametrize("rule, text", [(rule, text) for rule, texts in INVALID.items() for text in texts])
def test_invalid(rule, text):
    result = through_swell(module(text))
    assert result.returncode == 1 and "the IR is not valid" in result.stderr and rule in result.stderr, result.stderr
    assert through_llvm(module(text)).returncode != 0


@pytest.mark.parametrize("text", VALID)
def test_valid(text):
    result = through_swell(module(text))
    assert result.returncode == 0, result.stderr
    for form in module(text), result.stdout:
        assert through_llvm(form).stderr == ""


def test_the_message_names_the_function_and_the_instruction():
    message = through_swell(module("define void @broken(float %f) {; %r = add float %f, %f; ret void; }")).stderr
    assert "broken" in message and "= add float %f, %f" in message


def reached(successors, without=None):
    seen, pending = set(), [0]
    while pending:
        block = pending.pop()
        if block != without and block not in seen:
            seen.add(block)
            pending += successors[block]
    return seen


def flow_graph(successors, uses):
    """Each block defines a value. `uses` are pairs of the defining block and the using one."""
    lines = []
    for block, (first, second) in enumerate(successors):
        lines += [f"b{block}:", f"%d{block} = freeze i1 %c"]
        lines += [f"freeze i1 %d{above}" for above, below in uses if below == block]
        lines.append(f"br i1 %c, label %b{first}, label %b{second}")
    return module(f"define void @h(i1 %c) {{; {';'.join(lines)}; }}")


@pytest.mark.parametrize("seed", range(20))
def test_dominance_in_random_graphs(seed):
    rng, count = random.Random(seed), 24
    successors = [[min(block + rng.randint(1, 2), count - 1), rng.randint(1, min(block + 3, count - 1))]
                  for block in range(count)]
    pairs = {(above, below): below not in reached(successors, without=above)
             for above in range(count) for below in range(count)}
    assert through_swell(flow_graph(successors, [pair for pair in pairs if pairs[pair]])).returncode == 0
    nearest = sorted((pair for pair in pairs if not pairs[pair] and pair[0] < pair[1]), key=lambda p: p[1] - p[0])
    for pair in rng.sample(nearest[:30], 5):
        assert "dominate" in through_swell(flow_graph(successors, [pair])).stderr
