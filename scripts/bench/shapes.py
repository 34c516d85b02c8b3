"""Kernels of any size, in the shapes that make compilers take more than linear time."""

from collections.abc import Callable
from dataclasses import dataclass

_ENTRY = """\
define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %u) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %src = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %dst = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x0 = load i32, ptr addrspace(1) %src
  br label %b0
b0:
"""


@dataclass(frozen=True)
class Shape:
    # The IR instructions that each repetition adds.
    step: int
    module: Callable[[int], str]

    def ir(self, instructions: int) -> str:
        return 'target triple = "amdgcn-amd-amdhsa"\n' + self.module(instructions // self.step)


def _repeat(count: int, template: str, backwards: bool = False) -> str:
    """{k} counts from 0, and {n} is one ahead."""
    order = reversed(range(count)) if backwards else range(count)
    return "".join(template.format(k=k, n=k + 1) + "\n" for k in order)


def _kernel(body: str, result: str) -> str:
    return f"{_ENTRY}{body}  store i32 {result}, ptr addrspace(1) %dst\n  ret void\n}}\n"


def _aliasing_accesses(count: int) -> str:
    return _kernel(_repeat(count, """\
  %p{k} = getelementptr i32, ptr addrspace(1) %src, i32 {k}
  %v{k} = load i32, ptr addrspace(1) %p{k}
  %x{n} = add i32 %x{k}, %v{k}
  %q{k} = getelementptr i32, ptr addrspace(1) %dst, i32 {k}
  store i32 %x{n}, ptr addrspace(1) %q{k}"""), f"%x{count}")


def _live_values(count: int) -> str:
    forwards = _repeat(count, "  %m{k} = mul i32 %x{k}, %x{k}\n  %x{n} = add i32 %m{k}, {n}")
    backwards = _repeat(count, "  %t{k} = mul i32 %s{n}, %x{k}\n  %s{k} = xor i32 %t{k}, {n}", backwards=True)
    return _kernel(f"{forwards}  %s{count} = add i32 %x{count}, 1\n{backwards}", "%s0")


def _divergent_branches(count: int) -> str:
    return _kernel(_repeat(count, """\
  %c{k} = icmp ugt i32 %x{k}, {n}
  br i1 %c{k}, label %t{k}, label %b{n}
t{k}:
  store volatile i32 %x{k}, ptr addrspace(1) %dst
  %m{k} = mul i32 %x{k}, {n}
  br label %b{n}
b{n}:
  %x{n} = phi i32 [ %m{k}, %t{k} ], [ %x{k}, %b{k} ]"""), f"%x{count}")


def _exits(count: int) -> str:
    return _repeat(count, """\
  %m{k} = mul i32 %x{k}, %x{k}
  %x{n} = add i32 %m{k}, %u
  %c{k} = icmp eq i32 %x{n}, {k}
  br i1 %c{k}, label %e{k}, label %b{n}
e{k}:
  store volatile i32 %m{k}, ptr addrspace(1) %dst
  ret void
b{n}:""")


def _early_exits(count: int) -> str:
    return _kernel(_exits(count), f"%x{count}")


def _loop_exits(count: int) -> str:
    header = f"  %carried = phi i32 [ %x0, %entry ], [ %x{count}, %b{count} ]\n"
    latch = f"  %again = icmp ult i32 %x{count}, %u\n  br i1 %again, label %b0, label %done\ndone:\n"
    return _kernel(header + _exits(count).replace("%x0", "%carried") + latch, f"%x{count}")


def _switch_cases(count: int) -> str:
    cases = _repeat(count, "    i32 {k}0, label %c{k}")
    blocks = _repeat(count, "c{k}:\n  %m{k} = mul i32 %id, {n}\n  %v{k} = xor i32 %m{k}, %u\n  br label %join")
    incoming = _repeat(count, ", [ %v{k}, %c{k} ]")
    return _kernel(f"  switch i32 %x0, label %join [\n{cases}  ]\n{blocks}join:\n  %r = phi i32 [ 0, %b0 ]{incoming}",
                   "%r")


def _phis(count: int) -> str:
    phis = _repeat(count, "  %p{k} = phi i32 [ {k}, %entry ], [ %x{n}, %b0 ]")
    updates = _repeat(count, "  %m{k} = mul i32 %p{k}, %x{k}\n  %x{n} = add i32 %m{k}, %u")
    latch = f"  %again = icmp ult i32 %x{count}, %u\n  br i1 %again, label %b0, label %done\ndone:\n"
    return _kernel(phis + updates + latch, f"%x{count}")


def _loop_nest(count: int) -> str:
    headers = _repeat(count, "  br label %b{n}\nb{n}:\n  %x{n} = phi i32 [ %x{k}, %b{k} ], [ %y{k}, %l{n} ]")
    latches = _repeat(count, """\
  %y{k} = mul i32 %y{n}, %u
  %c{k} = icmp ult i32 %y{k}, {n}
  br i1 %c{k}, label %b{n}, label %l{k}
l{k}:""", backwards=True)
    innermost = f"  %y{count} = add i32 %x{count}, 1\n  br label %l{count}\nl{count}:\n"
    return _kernel(headers + innermost + latches, "%y0")


def _allocas(count: int) -> str:
    """Promotable, since that many arrays would not fit in a work-item's scratch memory."""
    allocas = _repeat(count, "  %a{k} = alloca [2 x i32], addrspace(5)")
    uses = _repeat(count, """\
  store i32 %x{k}, ptr addrspace(5) %a{k}
  %second{k} = getelementptr i32, ptr addrspace(5) %a{k}, i32 1
  store i32 {k}, ptr addrspace(5) %second{k}
  %i{k} = and i32 %x{k}, 1
  %p{k} = getelementptr i32, ptr addrspace(5) %a{k}, i32 %i{k}
  %v{k} = load i32, ptr addrspace(5) %p{k}
  %x{n} = add i32 %v{k}, %u""")
    return _kernel(uses, f"%x{count}").replace("entry:\n", f"entry:\n{allocas}")


def _functions(count: int) -> str:
    functions = _repeat(count, """\
define internal fastcc i32 @f{k}(i32 %a, i32 %b) noinline {{
  %m = mul i32 %a, %b
  %s = lshr i32 %m, 3
  %r = add i32 %s, {k}
  ret i32 %r
}}""")
    return functions + _kernel(_repeat(count, "  %x{n} = call fastcc i32 @f{k}(i32 %x{k}, i32 %id)"), f"%x{count}")


SHAPES = {
    "aliasing-accesses": Shape(5, _aliasing_accesses),
    "live-values": Shape(4, _live_values),
    "divergent-branches": Shape(6, _divergent_branches),
    "early-exits": Shape(6, _early_exits),
    "loop-exits": Shape(6, _loop_exits),
    "switch-cases": Shape(3, _switch_cases),
    "phis": Shape(3, _phis),
    "loop-nest": Shape(5, _loop_nest),
    "allocas": Shape(8, _allocas),
    "functions": Shape(5, _functions),
}
