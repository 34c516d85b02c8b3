"""Tail calls."""

import pytest


def define(header, body):
    return f"define internal {header} noinline {{\n" + body.replace(";", "\n") + "\n}"


@pytest.mark.parametrize("callee", ["@odd", "%next"])
def test_musttail_recursion_keeps_the_stack_small(program, callee):
    """Lanes leave at different depths, long after ordinary calls would have run out of stack."""
    program.add("@pointer = addrspace(1) global ptr @odd")
    for name, other, step in (("even", callee, 1), ("odd", "@even", 3)):
        program.add(define(f"i32 @{name}(i32 %n, i32 %sum)",
                           "%done = icmp eq i32 %n, 0; br i1 %done, label %end, label %more; end:; ret i32 %sum; "
                           f"more:; %m = sub i32 %n, 1; %s = add i32 %sum, {step}; "
                           "%next = load ptr, ptr addrspace(1) @pointer; "
                           f"%r = musttail call i32 {other}(i32 %m, i32 %s); ret i32 %r"))
    depths = [0, 2, 3000, 3000, 3002, 4000]
    program.mapping("main", "i32", "%r = call i32 @even(i32 %x, i32 0)", depths, [2 * n for n in depths])
    program.check()


def test_parameters_that_only_look_uniform(program):
    """The first is uniform at every call. The others come from a divergent loop, or differ at one call."""
    program.add(define("i32 @mix(i32 %a, i32 %b, i32 %c)",
                       "%s = mul i32 %a, %b; %r = add i32 %s, %c; ret i32 %r"))
    body = ("%u = load i32, ptr addrspace(1) %in; br label %loop; loop:; %i = phi i32 [0, %entry], [%n, %loop]; "
            "%n = add i32 %i, 1; %more = icmp ult i32 %n, %x; br i1 %more, label %loop, label %end; end:; "
            "%t = call i32 @mix(i32 %u, i32 %n, i32 7); %r = call i32 @mix(i32 1, i32 2, i32 %t)")
    inputs = [3, 1, 4, 9, 2]
    program.mapping("main", "i32", body, inputs, [3 * x + 9 for x in inputs])
    program.check()


def test_byval_that_only_the_callee_states(program):
    program.add(define("i32 @spoil(ptr addrspace(5) byval(i32) %p)",
                       "%r = load i32, ptr addrspace(5) %p; store volatile i32 0, ptr addrspace(5) %p; ret i32 %r"))
    body = ("%a = alloca i32, addrspace(5); store i32 %x, ptr addrspace(5) %a; "
            "%t = call i32 @spoil(ptr addrspace(5) %a); %u = load i32, ptr addrspace(5) %a; %r = add i32 %t, %u")
    program.mapping("main", "i32", body, [3, 5], [6, 10])
    program.check()
