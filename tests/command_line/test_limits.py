"""The limits in docs/input.md, under caps on memory and time."""

import os
from pathlib import Path

import pytest

from scripts.bench.shapes import SHAPES
from support.gpu import lines
from support.limits import MIB, capped, not_sanitized
from support.samples import KERNEL, PROGRAM, with_statement


def copying(type_name):
    return with_statement(f"%v = load {type_name}, ptr addrspace(1) %p\nstore {type_name} %v, ptr addrspace(1) %data")


def nested_arrays(depth):
    return f"{KERNEL}@g = addrspace(1) global {'[1 x ' * depth}i8{']' * depth} zeroinitializer"


def nested_expression(depth):
    address = "ptrtoint (ptr addrspace(1) @g to i64)"
    value = "add (i64 " * depth + address + f", i64 {address})" * depth
    return with_statement(f"store i64 {value}, ptr addrspace(1) %p", "@g = addrspace(1) global i8 1")


def assembly(*statements):
    return with_statement('call void asm sideeffect "' + "\\0A".join(statements) + '", ""()')


def function(body, top=""):
    return with_statement("%x = ptrtoint ptr addrspace(1) %p to i8\n" + body, top)


def insertions(count, type_name, step):
    return function(f"%r0 = load {type_name}, ptr addrspace(1) %p\n" + lines(step, count) +
                    f"store {type_name} %r{count}, ptr addrspace(1) %data")


def operations(count, step):
    """`step` makes %r{n} from %r{k}, and calls their type T."""
    body = "%c = icmp eq i32 %id, 0\n%r0 = load T, ptr addrspace(1) %p\n" + lines(step, count)
    return function(body.replace("T", "<8192 x i32>"))


def nested_constant(depth):
    value = "".join(f"%t{k} {{" for k in range(depth - 1, -1, -1)) + "i32 1" + "}" * depth
    program = with_statement(f"store {value}, ptr addrspace(1) %p", f"@g = addrspace(1) global {value}")
    return program.replace("define", "%t0 = type {i32}\n" + lines("%t{n} = type {{%t{k}}}", depth) + "define", 1)


def aliases(count):
    return f"{KERNEL}@a0 = addrspace(1) global i32 1\n" + lines("@a{n} = alias i32, ptr addrspace(1) @a{k}", count)


def call_chain(kernels, length, entered_at="0", with_variables=False):
    """Kernels over one chain of calls, with an LDS variable at its end, or in every function."""
    store = "store volatile i8 0, ptr addrspace(3) @v{k} "
    link = "define internal void @f{k}() {{ " + store * with_variables + "call void @f{n}() ret void }}"
    return (KERNEL + lines("@v{k} = internal addrspace(3) global i8 poison", length + 1) + lines(link, length) +
            f"define internal void @f{length}() {{ {store.format(k=length)} ret void }}\n" +
            lines(f"define amdgpu_kernel void @k{{k}}() {{{{ call void @f{entered_at}() ret void }}}}", kernels))


# Each took quadratic time or memory.
LARGE = {
    "insertelement": lambda: insertions(10_000, "<10000 x i32>",
                                        "%r{n} = insertelement <10000 x i32> %r{k}, i32 %id, i32 {k}"),
    "insertelement-bytes": lambda: insertions(20_000, "<20000 x i8>",
                                              "%e{k} = extractelement <20000 x i8> %r{k}, i32 0\n"
                                              "%r{n} = insertelement <20000 x i8> %r{k}, i8 %x, i32 {k}"),
    "insertvalue": lambda: insertions(16_000, "%t", "%r{n} = insertvalue %t %r{k}, i32 %id, {k}").replace(
        "define", "%t = type {" + ", ".join(["i32"] * 16_000) + "}\ndefine"),
    "sections": lambda: KERNEL + lines('@g{k} = addrspace(1) global i32 1, section ".data.g{k}"', 60_000),
    "metadata": lambda: f"{KERNEL}!list = !{{!0}}\n{lines('!{k} = !{{!{n}}}', 200_000)}!200000 = !{{}}",
    "named-types": lambda: KERNEL + "%t0 = type {i8}\n" + lines("%t{n} = type {{%t{k}}}", 70_000),
    "kernels-along-a-chain": lambda: call_chain(8000, 8000, entered_at="{k}"),
    "kernels-over-many-variables": lambda: call_chain(8000, 8000, with_variables=True),
}

# Name -> (the most that compiles, what is refused, the status, words of the message).
LIMITS = {
    "brackets": (nested_arrays(1000), nested_arrays(1001), 1, "at most 1000 deep"),
    "expression": (nested_expression(999), nested_expression(1000), 1, "at most 1000 deep"),
    "operators": (assembly(f"s_nop {'(' * 64}0{')' * 64}"), assembly(f"s_nop {'(' * 65}0{')' * 65}"), 3,
                  "64 operators"),
    "constant": (nested_constant(1000), nested_constant(1001), 1, "at most 1000 deep"),
    "integer": (copying("i4096"), copying("i4097"), 3, "i4097"),
    "vector": (copying("<512 x i2048>"), copying("<513 x i2048>"), 3, "<513 x i2048>"),
    "aliases": (aliases(100), aliases(101), 1, "more than 100 steps"),
    "aggregate": (copying("[8192 x i64]"), copying("[8193 x i64]"), 3, "[8193 x i64]"),
}

# Name -> (input, flags, the status, words of the message).
ABSURD = {
    "brackets": (lambda: nested_arrays(1_000_000), [], 1, "at most 1000 deep"),
    "repetitions": (lambda: assembly(".rept 9999", ".rept 9999", "s_nop 0", ".endr", ".endr"), [], 3, "16 MiB"),
    "space": (lambda: assembly(".space 0x10000000000"), [], 3, "16 MiB"),
    "computed-space": (lambda: assembly(".space 1 << 40"), [], 3, "not a plain number"),
    "recursive-macro": (lambda: assembly(".macro m", "m", "m", ".endm", "m"), [], 3, "before its end"),
    "macros": (lambda: assembly(lines(".macro m{n}\nm{k}\nm{k}\n.endm", 40), "m40"), [], 3, "16 MiB"),
    "symbols": (lambda: assembly("x0:", lines("x{n} = x{k} + x{k}", 40), ".long x40"), [], 3, "64 operators"),
    "file": (lambda: assembly(".incbin \\22in.ll\\22"), [], 3, "this directive"),
    "shuffles": (lambda: operations(9999, "%r{n} = shufflevector T %r{k}, T poison, T zeroinitializer"), [], 1,
                 "too much memory for its size"),
    "selects": (lambda: operations(9999, "%r{n} = select i1 %c, T %r{k}, T %r0"), [], 3, "large vectors"),
    "forks": (lambda: operations(9999, "%r{n} = insertelement T %r0, i32 1, i32 {k}"), [], 3, "large vectors"),
    "lookups": (lambda: operations(9999, "%e{k} = extractelement T %r0, i32 %id"), [], 3, "large vectors"),
    "sections": (lambda: KERNEL + lines('@g{k} = addrspace(1) global i32 1, section "s{k}"', 70_000), [], 3, "65,000"),
    "lds": (lambda: call_chain(6000, 6000, entered_at="{k}", with_variables=True), [], 3, "steps from kernels"),
    "data": (lambda: f"{KERNEL}@g = addrspace(4) constant [{1 << 40} x i8] zeroinitializer", [], 3, "1 GiB"),
    "splat": (lambda: f"{KERNEL}@g = addrspace(1) global <{1 << 31} x i1> splat (i1 true)", [], 3, "repeated elements"),
    "alignment": (lambda: f"{KERNEL}@g = addrspace(1) global i8 1, align {1 << 32}", [], 3, "1 GiB"),
    "stack": (lambda: with_statement(f"%a = alloca [{1 << 32} x i8], addrspace(5)"), [], 1, "stack"),
}


def refusal(swell, text, *flags, status, **caps):
    Path("in.ll").write_text(text)
    Path("out").write_text("earlier")
    message = swell("in.ll", "-o", "out", *flags, status=status, preexec_fn=capped(**caps)).stderr
    assert Path("out").read_text() == "earlier"
    return message


@pytest.mark.parametrize("name", LIMITS)
def test_one_past_a_limit_is_refused(swell, name):
    _, text, status, words = LIMITS[name]
    assert words in refusal(swell, text, status=status)


@not_sanitized
@pytest.mark.parametrize("name", LIMITS)
def test_input_at_a_limit_compiles_on_a_small_stack(swell, name):
    small_stack = capped(stack_bytes=MIB // 4)
    assert swell("-", "-o", "-", input=LIMITS[name][0].encode(), preexec_fn=small_stack).stdout.startswith(b"\x7fELF")


@not_sanitized
@pytest.mark.parametrize("shape, instructions", [("aliasing-accesses", 200_000), ("loop-nest", 50_000)])
def test_large_function_compiles(swell, shape, instructions):
    text = SHAPES[shape].ir(instructions).encode()
    assert swell("-", "-o", "-", "-mcpu=gfx942", input=text, preexec_fn=capped()).stdout.startswith(b"\x7fELF")


@not_sanitized
def test_values_used_throughout_a_large_function_stay_in_registers(swell):
    """Each exit keeps a value alive, and they are too many to track. The lane masks are read at every exit."""
    text = swell("-", "-mcpu=gfx942", "-filetype=asm", input=SHAPES["loop-exits"].ir(12_000).encode()).stdout
    assert text.count(b"v_readlane") < 3 * text.count(b"global_store")


@not_sanitized
@pytest.mark.parametrize("name", LARGE)
def test_large_module_compiles(swell, name):
    output = swell("-", "-o", "-", input=LARGE[name]().encode(), preexec_fn=capped(seconds=6)).stdout
    assert output.startswith(b"\x7fELF")


@pytest.mark.parametrize("name", ABSURD)
def test_absurd_input_is_refused(swell, name):
    make, flags, status, words = ABSURD[name]
    assert words in refusal(swell, make(), *flags, status=status)


def test_file_of_more_than_a_gibibyte_is_not_read(swell):
    os.truncate("in.ll", 1024 * MIB + 1)
    assert "too large" in swell("in.ll", status=1, preexec_fn=capped(memory_bytes=100 * MIB)).stderr


@not_sanitized
def test_memory_that_runs_out(swell):
    text = with_statement("%v = load <256 x i4096>, ptr addrspace(1) %p\n%w = mul <256 x i4096> %v, %v\n"
                          "store <256 x i4096> %w, ptr addrspace(1) %p")
    assert "out of memory" in refusal(swell, text, status=1, memory_bytes=100 * MIB)


@not_sanitized
def test_function_that_would_expand_without_end_is_stopped(swell):
    text = with_statement("%r0 = load <64 x i4096>, ptr addrspace(1) %p\n" +
                          lines("%r{n} = mul <64 x i4096> %r{k}, %r{k}", 120))
    assert "out of memory" in refusal(swell, text, status=1, memory_bytes=8192 * MIB)


def test_assembly_with_directives_compiles(swell):
    text = assembly(".macro pause count", "s_nop \\5Ccount", ".endm", ".set i, 0", ".rept 3 ; (((", "pause i",
                    ".set i, i + 1", ".endr", ".p2align 2")
    listing = swell("-", "-o", "-", "-filetype=asm", input=text.encode()).stdout
    assert b"s_nop 1\n\ts_nop 2" in listing


@not_sanitized
def test_threads_that_cannot_start_are_done_without(swell):
    cap = capped(memory_bytes=200 * MIB, stack_bytes=1024 * MIB)  # each thread's stack would be this large
    arguments = ("-", "-o", "-", "-mcpu=gfx942")
    expected = swell(*arguments, input=PROGRAM.encode()).stdout
    assert swell(*arguments, "-j3", input=PROGRAM.encode(), preexec_fn=cap).stdout == expected
