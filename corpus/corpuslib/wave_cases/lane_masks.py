"""i1 values: as arguments, as results, and carried out of divergent loops."""

from ..target import Target
from .kernel import HEADER, ITEMS, KERNEL_ENTRY, MASK, Module, input_words


def i1_arguments(_target: Target) -> Module:
    """Divergent and uniform booleans cross calls, internal and exported."""
    ir = f"""{HEADER}\
define internal fastcc i1 @choose(i1 %which, i1 %a, i1 inreg %b) noinline {{
  %frozen = freeze i1 %a
  %chosen = select i1 %which, i1 %frozen, i1 %b
  ret i1 %chosen
}}

define hidden i1 @differ(i1 %a, i1 %b) noinline {{
  %either = xor i1 %a, %b
  ret i1 %either
}}

{KERNEL_ENTRY}\
  %first = load i32, ptr addrspace(1) %in
  %uniform = trunc i32 %first to i1
  %odd = trunc i32 %x to i1
  %negative = icmp slt i32 %x, 0
  %bit = and i32 %x, 16
  %some = icmp ne i32 %bit, 0
  br i1 %some, label %call, label %join
call:
  %chosen = call fastcc i1 @choose(i1 %odd, i1 %negative, i1 inreg %uniform)
  br label %join
join:
  %merged = phi i1 [ %chosen, %call ], [ %negative, %entry ]
  %flag = call i1 @differ(i1 %merged, i1 %odd)
  %result = select i1 %flag, i32 %x, i32 %id
  store i32 %result, ptr addrspace(1) %dst
  ret void
}}
"""
    words = input_words()
    expected = []
    for item, x in enumerate(words[:ITEMS]):
        odd, negative = x & 1, x >> 31
        merged = words[0] & 1 if x & 16 and not odd else negative
        expected.append(x if merged ^ odd else item)
    return Module(ir, expected)


def temporal_divergence(_target: Target) -> Module:
    """A counter and a boolean, uniform inside a loop, differ per lane after its divergent exit."""
    ir = f"""{HEADER}{KERNEL_ENTRY}\
  %limit = and i32 %x, 15
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %parity = phi i1 [ false, %entry ], [ %flipped, %loop ]
  %flipped = xor i1 %parity, true
  %next = add i32 %count, 1
  %again = icmp ult i32 %count, %limit
  br i1 %again, label %loop, label %exit
exit:
  %base = select i1 %flipped, i32 1000, i32 2000
  %result = add i32 %base, %next
  store i32 %result, ptr addrspace(1) %dst
  ret void
}}
"""
    trips = [(x & 15) + 1 for x in input_words()[:ITEMS]]
    return Module(ir, [(1000 if n % 2 else 2000) + n for n in trips])


def irreducible_loop(_target: Target) -> Module:
    """Lanes enter one cycle at two places and leave it at two."""
    ir = f"""{HEADER}{KERNEL_ENTRY}\
  %fuel = and i32 %id, 7
  %odd = trunc i32 %x to i1
  br i1 %odd, label %left, label %right
left:
  %lv = phi i32 [ %x, %entry ], [ %rn, %right ]
  %lf = phi i32 [ %fuel, %entry ], [ %rg, %right ]
  %ln = mul i32 %lv, 3
  %lg = sub i32 %lf, 1
  %lstop = icmp eq i32 %lf, 0
  br i1 %lstop, label %exit, label %right
right:
  %rv = phi i32 [ %x, %entry ], [ %ln, %left ]
  %rf = phi i32 [ %fuel, %entry ], [ %lg, %left ]
  %rn = add i32 %rv, 7
  %rg = sub i32 %rf, 1
  %rstop = icmp eq i32 %rf, 0
  br i1 %rstop, label %exit, label %left
exit:
  %result = phi i32 [ %ln, %left ], [ %rn, %right ]
  store i32 %result, ptr addrspace(1) %dst
  ret void
}}
"""
    expected = []
    for item, value in enumerate(input_words()[:ITEMS]):
        on_left = bool(value & 1)
        for _ in range(item % 8 + 1):
            value = (value * 3 if on_left else value + 7) & MASK
            on_left = not on_left
        expected.append(value)
    return Module(ir, expected)
