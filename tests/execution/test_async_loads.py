"""Asynchronous loads into LDS. The emulator faults on any access to a word that a load may still be writing."""

import pytest

from support.gpu import FULL_WAVES, MASK, U, WORDS, digest, digest_bits_ir, digest_ir
from support.memory import BARRIER
from support.targets import CDNA, only

pytestmark = only(*CDNA, "gfx1010", "gfx1030")

TILES = f"@tiles = addrspace(3) global [4 x [{FULL_WAVES} x i32]] poison, align 16\n"
MARK = "call void @llvm.amdgcn.asyncmark()\n"
DESCRIPTOR_FLAGS = 0x31027000


def wait(marks):
    return f"call void @llvm.amdgcn.wait.asyncmark(i16 {marks})\n"


def cell(name, tile, item="%id"):
    return f"{name} = getelementptr [{FULL_WAVES} x i32], ptr addrspace(3) @tiles, i32 {tile}, i32 {item}\n"


def fetch(name, tile, skipped):
    """Each work-item's cell of a tile gets the word that is `skipped` after its %x."""
    return f"""
        {name}.lanes = call i32 @llvm.amdgcn.wavefrontsize()
        {name}.mask = sub i32 0, {name}.lanes
        {name}.item = and i32 %id, {name}.mask
        {cell(f"{name}.cell", tile, f"{name}.item")}
        {name}.to = call ptr addrspace(3) @llvm.amdgcn.readfirstlane(ptr addrspace(3) {name}.cell)
        {name}.from = getelementptr i32, ptr addrspace(1) %src, i32 {skipped}
        call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) {name}.from, ptr addrspace(3) {name}.to,
                                                     i32 4, i32 0, i32 0)
        """


def read(name, tile, item="%id"):
    return cell(f"{name}.cell", tile, item) + f"{name} = load i32, ptr addrspace(3) {name}.cell\n"


@pytest.mark.parametrize("words", [1, pytest.param(4, marks=only("gfx950"))])
@pytest.mark.parametrize("call", [
    "load.async.to.lds.p1(ptr addrspace(1) %own.source, {to}",
    "load.async.to.lds.p7(ptr addrspace(7) %fat.source, {to}",
    "raw.buffer.load.async.lds(<4 x i32> %dwords, {to}, i32 %offset, i32 0",
    "raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, {to}, i32 %offset, i32 0",
    "struct.buffer.load.async.lds(<4 x i32> %dwords, {to}, i32 0, i32 %offset, i32 0",
    "struct.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, {to}, i32 0, i32 %offset, i32 0",
], ids=lambda call: call.split("(")[0])
def test_forms(gpu, call, words):
    gpu.check(f"""
        %offset = shl i32 %id, 2
        %own.source = getelementptr i8, ptr addrspace(1) %in, i32 %offset
        %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 1024,
                                                                      i32 {DESCRIPTOR_FLAGS})
        %bits = ptrtoint ptr addrspace(8) %buffer to i128
        %dwords = bitcast i128 %bits to <4 x i32>
        %fat = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
        %fat.source = getelementptr i8, ptr addrspace(7) %fat, i32 %offset
        %own = getelementptr [{words} x i32], ptr addrspace(3) @tiles, i32 %id
        %first = call ptr addrspace(3) @llvm.amdgcn.readfirstlane(ptr addrspace(3) %own)
        call void @llvm.amdgcn.{call.format(to=f"ptr addrspace(3) %first, i32 {4 * words}")}, i32 0, i32 0)
        {MARK}{wait(0)}
        %back = load <{words} x i32>, ptr addrspace(3) %own
        {digest_bits_ir("%back", f"<{words} x i32>", words)}""", lambda item: digest(item.words(words)),
              TILES, settings=[("-O2",)], items=FULL_WAVES)


def pipeline(in_flight):
    """Two tiles are loaded ahead of the one in use, which another wave has loaded."""
    return f"""
        %other = xor i32 %id, 64
        %few = and i32 %u, 3
        %steps = add i32 %few, 6
        {fetch("%a", 0, 0)}{MARK}{fetch("%b", 1, 1)}{MARK}
        br label %loop
      loop:
        %i = phi i32 [0, %entry], [%next, %loop]
        %hash = phi i32 [0, %entry], [%r, %loop]
        %ahead = add i32 %i, 2
        %free = and i32 %ahead, 3
        {fetch("%c", "%free", "%ahead")}{MARK}{wait(in_flight)}{BARRIER}
        %full = and i32 %i, 3
        {read("%word", "%full", "%other")}
        %scaled = mul i32 %hash, 31
        %r = add i32 %scaled, %word
        %next = add i32 %i, 1
        %again = icmp ult i32 %next, %steps
        br i1 %again, label %loop, label %done
      done:
        {wait(0)}"""


def pipeline_result(item):
    return digest(item.group[item.id ^ 64].words(6 + (U & 3)))


def test_pipeline(gpu):
    gpu.check(pipeline(2), pipeline_result, TILES, items=FULL_WAVES)


@only("gfx942", "gfx950")
def test_a_pipeline_that_waits_for_too_little_is_caught(gpu):
    """So neither the barrier nor the read waits of its own accord."""
    with pytest.raises(pytest.fail.Exception, match="of LDS may be in flight"):
        gpu.check(pipeline(3), pipeline_result, TILES, items=FULL_WAVES)


@pytest.mark.parametrize("condition", ["icmp eq i32 %u, %v", "icmp ne i32 %u, %v", "icmp ult i32 %id, 70"])
def test_paths_with_different_loads_and_marks(gpu, condition):
    gpu.check(f"""
        {fetch("%a", 0, 5)}{MARK}
        %more = {condition}
        br i1 %more, label %long, label %short
      long:
        {fetch("%b", 1, 6)}{MARK}{fetch("%c", 2, 7)}{MARK}
        br label %join
      short:
        {MARK}
        br label %join
      join:
        {fetch("%d", 3, 8)}{MARK}{wait(2)}{read("%early", 0)}{wait(0)}{read("%late", 3)}
        {digest_ir(["%early", "%late"])}""", lambda item: digest([WORDS[item.id + 5], WORDS[item.id + 8]]),
              TILES, items=FULL_WAVES)


def test_a_mark_covers_the_loads_of_a_callee_but_does_not_count_its_marks(gpu):
    callee = f"""
        define void @callee(ptr addrspace(1) %src, i32 %id) noinline {{
          {MARK}{fetch("%b", 1, 6)}{MARK}{MARK}
          ret void
        }}"""
    gpu.check(f"""
        {fetch("%a", 0, 5)}
        call void @callee(ptr addrspace(1) %src, i32 %id)
        {MARK}{fetch("%c", 2, 7)}{MARK}{wait(1)}{read("%own", 0)}{read("%callees", 1)}{wait(0)}{read("%last", 2)}
        {digest_ir(["%own", "%callees", "%last"])}""", lambda item: digest(item.words(8)[5:]),
              TILES + callee, items=FULL_WAVES)


def test_a_read_is_not_reused_across_a_wait(gpu):
    gpu.check(f"""
        {cell("%own", 0)}
        store i32 %y, ptr addrspace(3) %own
        %before = load i32, ptr addrspace(3) %own
        {BARRIER}{fetch("%a", 0, 5)}{MARK}{wait(0)}
        %after = load i32, ptr addrspace(3) %own
        %r = sub i32 %after, %before""", lambda item: WORDS[item.id + 5] - item.y & MASK, TILES, items=FULL_WAVES)
