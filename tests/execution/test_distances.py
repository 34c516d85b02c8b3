"""Branches and spill slots that are further away than an instruction's field can say."""

import pytest

from support.gpu import PLAIN, WORDS, digest, digest_ir, lines

pytestmark = pytest.mark.always

# 132 KiB of instructions that do nothing, all but one of them jumped over.
FILLER = "".join('call void asm sideeffect "s_branch 11000\\0A.fill 11000, 4, 0xbf800000", ""()\n' for _ in range(3))


def test_long_branches_forwards_and_backwards(gpu):
    gpu.check(f"""
        br i1 %odd, label %loop, label %join
      loop:
        %count = phi i32 [ 0, %entry ], [ %next, %loop ]
        {FILLER}
        %next = add i32 %count, 1
        %limit = and i32 %x, 3
        %again = icmp ule i32 %next, %limit
        br i1 %again, label %loop, label %join
      join:
        %r = phi i32 [ %next, %loop ], [ 0, %entry ]""",
              lambda item: item.odd * (item.x % 4 + 1), settings=PLAIN)


@pytest.mark.parametrize("where", ["kernel", "function"])
def test_spills_beyond_a_large_array(gpu, where):
    count = 80
    body = f"""
        %array = alloca [2500 x i32], addrspace(5)
        %last = getelementptr i32, ptr addrspace(5) %array, i32 2499
        store volatile i32 %x, ptr addrspace(5) %last
        {lines("%p{k} = getelementptr i32, ptr addrspace(1) %src, i32 {k}", count)}
        {lines("%l{k} = load volatile i32, ptr addrspace(1) %p{k}", count)}
        %kept = load volatile i32, ptr addrspace(5) %last
        {digest_ir(["%kept", *(f"%l{k}" for k in reversed(range(count)))])}"""
    top = ""
    if where == "function":
        top = f"define i32 @far(ptr addrspace(1) %src, i32 %x) noinline {{\n{body}\nret i32 %r\n}}"
        body = "%r = call i32 @far(ptr addrspace(1) %src, i32 %x)"
    gpu.check(body, lambda item: digest([item.x, *WORDS[item.id:item.id + count][::-1]]), top, [("--max-vgprs=48",)])
