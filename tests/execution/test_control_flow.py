"""Branches, loops and booleans. tests/test_random_programs.py covers their combinations."""

import pytest

from corpuslib import wave_cases
from support.gpu import MASK, PLAIN, TIGHT_WITH_CALLS, U, V, WORDS, digest, digest_ir, lines


@pytest.mark.parametrize("name", wave_cases.BUILDERS)
def test_wave_case(gpu, name):
    module = wave_cases.BUILDERS[name](gpu.target)
    # That case clobbers nearly every SGPR by name, which no limit can allow.
    tight = [["-amdgpu-spill-sgpr-to-vgpr=0", "--max-vgprs=16"]] if name == "m0-spill" else TIGHT_WITH_CALLS
    gpu.run(module.ir, [module.case(name)], [*PLAIN, *tight])


@pytest.mark.parametrize("selector", ["%x", "%u"])
@pytest.mark.parametrize("width", [8, 32, 64])
def test_switch_with_many_cases(gpu, selector, width):
    cases = [k for k in range(-20, 30) if k % 7]
    gpu.check(f"""
        %low = trunc i32 {selector} to i6
        %key = sext i6 %low to i{width}
        switch i{width} %key, label %join [ {" ".join(f"i{width} {k}, label %case{k % 19}" for k in cases)} ]
        {lines("case{k}: %c{k} = mul i32 %y, {n} br label %join", 19)}
      join:
        %r = phi i32 [ -1, %entry ] {lines(", [ %c{k}, %case{k} ]", 19)}""",
              lambda item: item.y * (key % 19 + 1)
              if (key := ((item.x if selector == "%x" else U) + 32) % 64 - 32) in cases else -1)


def test_early_returns_and_unreachable(gpu):
    steps = lines("""
        %b{k} = lshr i32 %x, {k}
        %t{k} = and i32 %b{k}, 7
        %c{k} = icmp eq i32 %t{k}, 0
        br i1 %c{k}, label %leave{k}, label %stay{k}
      leave{k}:
        store i32 {k}, ptr addrspace(1) %dst
        ret void
      stay{k}:""", 12)
    gpu.check(f"""{steps}
        %impossible = icmp eq i32 %x, 0
        br i1 %impossible, label %never, label %last
      never:
        call void @llvm.trap()
        unreachable
      last:
        %r = add i32 %y, 0""", lambda item: next((k for k in range(12) if item.x >> k & 7 == 0), item.y))


def test_block_that_no_lane_enters_is_skipped(gpu):
    """Scalar instructions ignore exec, so running the block would fault, or never end."""
    gpu.check("""
        %none = icmp eq i32 %x, 0
        br i1 %none, label %wild, label %join
      wild:
        %p = phi ptr addrspace(4) [ null, %entry ], [ %next, %wild ]
        %next = load ptr addrspace(4), ptr addrspace(4) %p
        %word = ptrtoint ptr addrspace(4) %next to i32
        %again = icmp ne i32 %word, %u
        br i1 %again, label %wild, label %join
      join:
        %r = phi i32 [ %word, %wild ], [ %x, %entry ]""", lambda item: item.x)


@pytest.mark.parametrize("a, b, limit", [("%x", "%y", "%x"), ("%u", "%v", "%u"), ("%u", "%v", "%x")])
def test_phis_that_swap(gpu, a, b, limit):
    def expected(item):
        values = {"%x": item.x, "%y": item.y, "%u": U, "%v": V}
        turns = values[limit] % 8 % 3
        return digest(([values[a], values[b], 3] * 2)[turns:turns + 3])

    gpu.check(f"""
        %limit = and i32 {limit}, 7
        br label %loop
      loop:
        %round = phi i32 [ 0, %entry ], [ %next, %loop ]
        %a = phi i32 [ {a}, %entry ], [ %b, %loop ]
        %b = phi i32 [ {b}, %entry ], [ %c, %loop ]
        %c = phi i32 [ 3, %entry ], [ %a, %loop ]
        %next = add i32 %round, 1
        %again = icmp ult i32 %round, %limit
        br i1 %again, label %loop, label %exit
      exit:
        {digest_ir(["%a", "%b", "%c"])}""", expected)


def test_loop_counter_and_address_used_after_a_divergent_exit(gpu):
    gpu.check("""
        %wanted = and i32 %x, 7
        br label %loop
      loop:
        %i = phi i32 [ 0, %entry ], [ %next, %latch ]
        %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
        %word = load i32, ptr addrspace(1) %p
        %low = and i32 %word, 7
        %found = icmp eq i32 %low, %wanted
        br i1 %found, label %hit, label %latch
      latch:
        %next = add i32 %i, 1
        %again = icmp ult i32 %next, 9
        br i1 %again, label %loop, label %exit
      hit:
        %q = getelementptr i32, ptr addrspace(1) %p, i32 1
        %following = load i32, ptr addrspace(1) %q
        %sum = add i32 %following, %i
        br label %exit
      exit:
        %r = phi i32 [ %sum, %hit ], [ %next, %latch ]""",
              lambda item: next((WORDS[k + 1] + k for k in range(9) if WORDS[k] & 7 == item.x & 7), 9))


@pytest.mark.parametrize("predicate, taken", [("ult", U < V), ("uge", U >= V)])
def test_uniform_compare_used_by_a_branch_and_a_select_around_a_wide_add(gpu, predicate, taken):
    total = (U << 31) + V * 3
    gpu.check(f"""
        %c = icmp {predicate} i32 %u, %v
        %u64 = zext i32 %u to i64
        %v64 = zext i32 %v to i64
        %a = shl i64 %u64, 31
        %b = mul i64 %v64, 3
        %sum = add i64 %a, %b
        %chosen = select i1 %c, i64 %sum, i64 %a
        %high = lshr i64 %chosen, 16
        %word = trunc i64 %high to i32
        br i1 %c, label %then, label %join
      then:
        %loaded = load volatile i32, ptr addrspace(1) %src
        %more = add i32 %word, %loaded
        br label %join
      join:
        %r = phi i32 [ %more, %then ], [ %word, %entry ]""",
              lambda item: (total >> 16) + item.x if taken else U << 15)


def test_hundreds_of_booleans_through_nested_loops(gpu):
    count = 200
    rotate = "".join(f"%n{k} = xor i1 %i{(k + 1) % count}, %{'odd' if k % 3 else 'even.round'}\n" for k in range(count))

    def expected(item):
        flags = [int((item.x if k % 4 else U) * (2 * k + 1) & MASK < 1 << 31) for k in range(count)]
        for _ in range(item.y % 2 + 1):
            for inner in range((item.y >> 1) % 4 + 1):
                flags = [flags[(k + 1) % count] ^ (item.odd if k % 3 else inner % 2 == 0) for k in range(count)]
        return digest(flags)

    gpu.check("".join(f"%m{k} = mul i32 {'%x' if k % 4 else '%u'}, {2 * k + 1}\n%f{k} = icmp sge i32 %m{k}, 0\n"
                      for k in range(count)) + f"""
        %outer.limit = and i32 %y, 1
        %shifted = lshr i32 %y, 1
        %inner.limit = and i32 %shifted, 3
        br label %outer
      outer:
        %o = phi i32 [ 0, %entry ], [ %o.next, %latch ]
        {lines("%o{k} = phi i1 [ %f{k}, %entry ], [ %n{k}, %latch ]", count)}
        br label %inner
      inner:
        %i = phi i32 [ 0, %outer ], [ %i.next, %inner ]
        {lines("%i{k} = phi i1 [ %o{k}, %outer ], [ %n{k}, %inner ]", count)}
        %i.next = add i32 %i, 1
        %even.round = trunc i32 %i.next to i1
        {rotate}
        %i.again = icmp ult i32 %i, %inner.limit
        br i1 %i.again, label %inner, label %latch
      latch:
        %o.next = add i32 %o, 1
        %o.again = icmp ult i32 %o, %outer.limit
        br i1 %o.again, label %outer, label %exit
      exit:
        {lines("%z{k} = zext i1 %n{k} to i32", count)}{digest_ir(f"%z{k}" for k in range(count))}""", expected)


@pytest.mark.parametrize("first", ["%odd", "%uniform", "true"])
@pytest.mark.parametrize("second", ["%negative", "%uniform", "false"])
@pytest.mark.parametrize("branch", ["%some", "%uniform"])
def test_boolean_through_phi_select_freeze_and_memory(gpu, first, second, branch):
    def expected(item):
        value = {"%odd": item.odd, "%negative": item.y >> 31, "%some": item.y & 1, "%uniform": U & 1, "true": 1,
                 "false": 0}
        merged = value[first] if value[branch] else value[second]
        return digest([merged, -merged, value[second] if merged else value[first]])

    gpu.check(f"""
        %slot = alloca i1, addrspace(5)
        %uniform = trunc i32 %u to i1
        %negative = icmp slt i32 %y, 0
        %some = trunc i32 %y to i1
        br i1 {branch}, label %then, label %join
      then:
        %frozen = freeze i1 {first}
        br label %join
      join:
        %merged = phi i1 [ %frozen, %then ], [ {second}, %entry ]
        store volatile i1 %merged, ptr addrspace(5) %slot
        %loaded = load volatile i1, ptr addrspace(5) %slot
        %chosen = select i1 %loaded, i1 {second}, i1 {first}
        %a = zext i1 %merged to i32
        %b = sext i1 %loaded to i32
        %c = zext i1 %chosen to i32
        {digest_ir(["%a", "%b", "%c"])}""", expected)


@pytest.mark.parametrize("condition", ["%odd", "%uniform"])
def test_branches_over_more_than_128_kib(gpu, condition):
    def rotate(word, amount):
        return (word << amount % 32 | word >> 32 - amount % 32) & MASK

    # Rotation distributes over xor, so one pass over the constants serves all lanes.
    count, key = 9000, 0
    for k in range(2 * count):
        key = rotate(key ^ int(f"1{k % count}77"), 1)
    gpu.check(f"""
        %uniform = icmp ne i32 %u, 0
        br label %loop
      loop:
        %round = phi i32 [ 0, %entry ], [ %next, %latch ]
        %s0 = phi i32 [ %y, %entry ], [ %r, %latch ]
        br i1 {condition}, label %long, label %latch
      long:
        {lines("%t{k} = xor i32 %s{k}, 1{k}77 %s{n} = call i32 @llvm.fshl(i32 %t{k}, i32 %t{k}, i32 1)", count)}
        br label %latch
      latch:
        %r = phi i32 [ %s{count}, %long ], [ %s0, %loop ]
        %next = add i32 %round, 1
        %again = icmp ult i32 %next, 2
        br i1 %again, label %loop, label %exit
      exit:""", lambda item: rotate(item.y, 2 * count) ^ key if item.odd or condition == "%uniform" else item.y,
              settings=[["-O2"], ["--max-sgprs=24"]])


def test_more_waiting_blocks_than_masks_in_a_loop(gpu):
    """Lanes then note the number of their block in a VGPR, which must be right again in the next iteration."""
    count = 14
    tests = lines("""
      test{k}:
        %c{k} = icmp eq i32 %key, {k}
        br i1 %c{k}, label %step{k}, label %test{n}""", count)
    steps = "".join(f"""
      step{k}:
        %a{k} = phi i32 [ %sum, %test{k} ], [ %b{k - 1}, %step{k - 1} ]
        %f{k} = phi i1 [ %odd, %test{k} ], [ %g{k - 1}, %step{k - 1} ]
        %m{k} = mul i32 %a{k}, 3
        %b{k} = select i1 %f{k}, i32 %m{k}, i32 %a{k}
        %g{k} = icmp slt i32 %b{k}, 0
        store volatile i32 %b{k}, ptr addrspace(1) %dst
        br label %step{k + 1}""" for k in range(1, count + 1))

    def expected(item):
        total = item.y
        for turn in range(3):
            first = min(item.x >> 4 * turn & 15, count)
            flag = item.odd if first else 1
            for _ in range(max(first, 1), count + 1):
                total = total * 3 & MASK if flag else total
                flag = total >> 31
        return total

    gpu.check(f"""
        br label %loop
      loop:
        %turn = phi i32 [ 0, %entry ], [ %next, %step{count + 1} ]
        %sum = phi i32 [ %y, %entry ], [ %r, %step{count + 1} ]
        %shifted = lshr i32 %x, %turn
        %key = and i32 %shifted, 15
        br label %test0
      {tests}
      test{count}:
        br label %step{count}
      step0:
        %b0 = add i32 %sum, 0
        %g0 = icmp eq i32 0, 0
        br label %step1
      {steps}
      step{count + 1}:
        %r = add i32 %b{count}, 0
        %next = add i32 %turn, 4
        %more = icmp ult i32 %next, 12
        br i1 %more, label %loop, label %done
      done:""", expected)
