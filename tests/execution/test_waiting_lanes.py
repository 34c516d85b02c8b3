"""Lanes that wait keep their registers and their stack, whatever the others do."""

import pytest

from corpuslib.wave_cases.kernel import MASK
from support.gpu import FULL_WAVES, PLAIN, digest, digest_bits_ir
from support.targets import CDNA, only, since

OCTET = "<8 x i32>"


def product(target, result, factor, accumulator):
    """A matrix instruction on eight words, or two on four. What it gives with lanes off is unspecified."""
    if target.is_rdna:
        words = 4 if target.generation == 11 else 2
        return f"""%f = insertelement <{words} x i32> zeroinitializer, i32 {factor}, i32 0
            {result} = call {OCTET} @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 0, <{words} x i32> %f, i1 0,
                <{words} x i32> %f, {OCTET} {accumulator}, i1 0)"""
    return f"""%half = shufflevector {OCTET} {accumulator}, {OCTET} poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
        %once = call <4 x i32> @llvm.amdgcn.mfma.i32.4x4x4i8(i32 {factor}, i32 {factor}, <4 x i32> %half, i32 0, i32 0,
            i32 0)
        %twice = call <4 x i32> @llvm.amdgcn.mfma.i32.4x4x4i8(i32 {factor}, i32 {factor}, <4 x i32> %once, i32 0, i32 0,
            i32 0)
        {result} = shufflevector <4 x i32> %once, <4 x i32> %twice,
            {OCTET} <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>"""


def after_branch(condition, work):
    """%old where the condition is false, else the %new that `work` computes; digested."""
    return f"""
        %old = load {OCTET}, ptr addrspace(1) %src, align 4
        %chosen = {condition}
        br i1 %chosen, label %work, label %join
      work:
        {work}
        br label %join
      join:
        %merged = phi {OCTET} [ %old, %entry ], [ %new, %work ]
        {digest_bits_ir("%merged", OCTET, 8)}"""


@only(*CDNA)
@pytest.mark.parametrize("place", ["kernel", "callee", "branch of a callee"])
@pytest.mark.parametrize("condition, is_chosen", [("icmp ult i32 %id, 64", lambda item: item.id < 64),
                                                  ("icmp ult i32 %id, 32", lambda item: item.id < 32)],
                         ids=["a wave", "half a wave"])
def test_matrix_instruction_beside_waiting_lanes(gpu, place, condition, is_chosen):
    """Each four lanes have a product of their own, so half a wave gets known results."""
    def expected(item):
        old = item.words(8)
        return digest([word + 9 * step & MASK for step in (1, 2) for word in old[:4]] if is_chosen(item) else old)

    work = product(gpu.target, "%new", "3", "%old")
    guarded = f"""br i1 %go, label %work, label %join
        work:\n{work}\nbr label %join
        join:\n%merged = phi {OCTET} [ %old, %entry ], [ %new, %work ]\nret {OCTET} %merged"""
    bodies = {"callee": f"{work}\nret {OCTET} %new", "branch of a callee": guarded}
    top = "" if place == "kernel" else (f"define internal {OCTET} @f({OCTET} %old, i1 %go) convergent {{\nentry:\n"
                                        f"{bodies[place]}\n}}")
    call = f"%go = icmp ult i32 %id, 100\n%new = call {OCTET} @f({OCTET} %old, i1 %go)"
    gpu.check(after_branch(condition, work if place == "kernel" else call), expected, top, PLAIN, FULL_WAVES)


@only(*CDNA)
@pytest.mark.parametrize("words, shape", [(16, "16x16x4"), (32, "32x32x4")])
def test_wide_product_under_a_branch_of_an_exported_function(gpu, words, shape):
    """Such a function has only 64 VGPRs, and its arguments lie among them."""
    wide = f"<{words} x i32>"
    repeated = ", ".join(f"i32 {i % 8}" for i in range(words))
    last = ", ".join(f"i32 {i}" for i in range(words - 8, words))
    top = f"""define {wide} @f({wide} %old) convergent {{
      entry:
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %go = icmp ult i32 %id, 64
        br i1 %go, label %work, label %join
      work:
        %new = call {wide} @llvm.amdgcn.mfma.i32.{shape}i8(i32 3, i32 3, {wide} %old, i32 0, i32 0, i32 0)
        br label %join
      join:
        %merged = phi {wide} [ %old, %entry ], [ %new, %work ]
        ret {wide} %merged\n}}"""
    gpu.check(f"""
        %old = load {OCTET}, ptr addrspace(1) %src, align 4
        %wide = shufflevector {OCTET} %old, {OCTET} poison, {wide} <{repeated}>
        %result = call {wide} @f({wide} %wide)
        %last = shufflevector {wide} %result, {wide} poison, {OCTET} <{last}>
        {digest_bits_ir("%last", OCTET, 8)}""",
              lambda item: digest([word + 9 * (item.id < 64) & MASK for word in item.words(8)]), top, PLAIN, FULL_WAVES)


@only(*since("gfx1100"), wave_size=32)
def test_wmma_in_a_callee_of_one_wave(gpu):
    top = f"""define {OCTET} @f({OCTET} %old) convergent {{
        {product(gpu.target, "%new", "0", "%old")}
        ret {OCTET} %new\n}}"""
    gpu.check(after_branch("icmp ult i32 %id, 32", f"%new = call {OCTET} @f({OCTET} %old)"),
              lambda item: digest(item.words(8)), top, PLAIN, FULL_WAVES)


# Fills its frame, in all lanes too: the spilled scalar needs a whole-wave register, which is saved there.
SCRIBBLE = """
  define internal void @scribble() noinline {
    %area = alloca [64 x i32], addrspace(5)
    call void @llvm.memset.p5.i32(ptr addrspace(5) %area, i8 -1, i32 256, i1 true)
    call void asm sideeffect "", "~{s34},~{s35}"()
    ret void
  }"""


def test_lanes_leave_a_loop_with_their_allocation_alive(gpu):
    gpu.check("""
        %last = and i32 %x, 3
        br label %loop
      loop:
        %i = phi i32 [ 0, %entry ], [ %next, %again ]
        %saved = call ptr addrspace(5) @llvm.stacksave()
        %count = lshr i32 32, %i
        %area = alloca i32, i32 %count, addrspace(5)
        %index = sub i32 %count, 1
        %end = getelementptr i32, ptr addrspace(5) %area, i32 %index
        store volatile i32 %y, ptr addrspace(5) %area
        store volatile i32 %x, ptr addrspace(5) %end
        %done = icmp eq i32 %i, %last
        br i1 %done, label %exit, label %again
      again:
        call void @llvm.stackrestore(ptr addrspace(5) %saved)
        call void @scribble()
        %next = add i32 %i, 1
        br label %loop
      exit:
        call void @scribble()
        %first = load volatile i32, ptr addrspace(5) %area
        %final = load volatile i32, ptr addrspace(5) %end
        %r = xor i32 %first, %final""", lambda item: item.x ^ item.y, SCRIBBLE)


def test_restore_in_one_branch_spares_the_allocation_of_the_other(gpu):
    gpu.check("""
        %saved = call ptr addrspace(5) @llvm.stacksave()
        %count = and i32 %u, 15
        %more = add i32 %count, 65
        %start = alloca i32, i32 %more, addrspace(5)
        %area = getelementptr i32, ptr addrspace(5) %start, i32 64
        store volatile i32 %x, ptr addrspace(5) %area
        br i1 %odd, label %free, label %join
      free:
        call void @llvm.stackrestore(ptr addrspace(5) %saved)
        call void @scribble()
        br label %join
      join:
        br i1 %odd, label %end, label %read
      read:
        %kept = load volatile i32, ptr addrspace(5) %area
        br label %end
      end:
        %r = phi i32 [ %kept, %read ], [ 1, %join ]""", lambda item: 1 if item.odd else item.x, SCRIBBLE)


def test_stack_does_not_grow_in_a_loop_that_lanes_leave_apart(gpu):
    gpu.check("""
        %extra = and i32 %x, 7
        %last = add i32 %extra, 300
        br label %loop
      loop:
        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
        %saved = call ptr addrspace(5) @llvm.stacksave()
        %area = alloca i32, i32 %last, addrspace(5)
        store volatile i32 %i, ptr addrspace(5) %area
        %r = load volatile i32, ptr addrspace(5) %area
        call void @llvm.stackrestore(ptr addrspace(5) %saved)
        %next = add i32 %i, 1
        %done = icmp eq i32 %i, %last
        br i1 %done, label %exit, label %loop
      exit:""", lambda item: item.x % 8 + 300, settings=PLAIN)
