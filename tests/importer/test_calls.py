"""Each way of passing a value, with swell's code on both sides and with llc's on either."""

import subprocess

import pytest
from corpuslib import launch
from scripts import paths

INPUTS = list(range(1, 70))
WIDE = "<40 x i32>"
SPLAT = (f"%one = insertelement {WIDE} poison, i32 %x, i32 0; "
         f"%all = shufflevector {WIDE} %one, {WIDE} poison, {WIDE} zeroinitializer")

# Name: the callee's header, its body, the caller's body, and the answer.
CALLS = {
    "stack": (f"i32 @callee({WIDE} %v, i8 signext %b, half %h)",
              f"%e = extractelement {WIDE} %v, i32 39; %w = sext i8 %b to i32; %n = fptosi half %h to i32; "
              "%s = add i32 %e, %w; %r = mul i32 %s, %n; ret i32 %r",
              f"{SPLAT}; %r = call i32 @callee({WIDE} %all, i8 signext -3, half 2.0)", lambda x: (x - 3) * 2),
    "large_result": (f"{WIDE} @callee(i32 %x)", f"{SPLAT}; ret {WIDE} %all",
                     f"%v = call {WIDE} @callee(i32 %x); %r = extractelement {WIDE} %v, i32 37", lambda x: x),
    "byval": ("i32 @callee(ptr addrspace(5) byval(i8) %a, ptr addrspace(5) byval(i32) align 8 %p)",
              "%r = load i32, ptr addrspace(5) %p; store volatile i32 0, ptr addrspace(5) %p; ret i32 %r",
              "%s = alloca i32, align 8, addrspace(5); store i32 %x, ptr addrspace(5) %s; "
              "%v = call i32 @callee(ptr addrspace(5) byval(i8) %s, ptr addrspace(5) byval(i32) align 8 %s); "
              "%k = load i32, ptr addrspace(5) %s; %r = add i32 %v, %k", lambda x: 2 * x),
    "inreg": ("i32 @callee(<6 x i32> inreg %v, i1 %c)",
              "%e = extractelement <6 x i32> %v, i32 5; %i = call i32 @llvm.amdgcn.workitem.id.x(); "
              "%r = select i1 %c, i32 %e, i32 %i; ret i32 %r",
              "%c = trunc i32 %x to i1; "
              "%r = call i32 @callee(<6 x i32> inreg <i32 1, i32 2, i32 3, i32 4, i32 5, i32 600>, i1 %c)",
              lambda x: 600 if x & 1 else x - 1),
    "narrow_vectors": ("{<3 x i8>, <3 x i16>} @callee(<3 x i16> %a, <3 x i8> %b)",
                       "%p = insertvalue {<3 x i8>, <3 x i16>} poison, <3 x i8> %b, 0; "
                       "%q = insertvalue {<3 x i8>, <3 x i16>} %p, <3 x i16> %a, 1; ret {<3 x i8>, <3 x i16>} %q",
                       "%t = trunc i32 %x to i24; %b = bitcast i24 %t to <3 x i8>; "
                       "%v = call {<3 x i8>, <3 x i16>} @callee(<3 x i16> <i16 1, i16 2, i16 300>, <3 x i8> %b); "
                       "%m = extractvalue {<3 x i8>, <3 x i16>} %v, 0; %n = extractvalue {<3 x i8>, <3 x i16>} %v, 1; "
                       "%i = bitcast <3 x i8> %m to i24; %j = extractelement <3 x i16> %n, i32 2; "
                       "%y = zext i24 %i to i32; %z = zext i16 %j to i32; %r = add i32 %y, %z", lambda x: x + 300),
    "variadic": ("i32 @callee(i32 %n, ...)",
                 "%list = alloca ptr, addrspace(5); call void @llvm.va_start(ptr addrspace(5) %list); "
                 "%p = load ptr, ptr addrspace(5) %list; %q = getelementptr i8, ptr %p, i32 12; "
                 "%v = load i32, ptr %q; %r = add i32 %v, %n; ret i32 %r",
                 "%r = call i32 (i32, ...) @callee(i32 5, i8 1, double 2.0, i32 %x)", lambda x: x + 5),
    "dynamic_alloca": ("i32 @callee(i32 %n)",
                       "%a = alloca i32, i32 %n, align 64, addrspace(5); %b = alloca i32, i32 %n, addrspace(5); "
                       "%k = sub i32 %n, 1; %p = getelementptr i32, ptr addrspace(5) %a, i32 %k; "
                       "store volatile i32 %n, ptr addrspace(5) %p; store volatile i32 0, ptr addrspace(5) %b; "
                       "%v = load volatile i32, ptr addrspace(5) %p; %i = ptrtoint ptr addrspace(5) %a to i32; "
                       "%low = and i32 %i, 63; %r = add i32 %v, %low; ret i32 %r",
                       "%m = and i32 %x, 7; %n = add i32 %m, 1; %r = call i32 @callee(i32 %n)", lambda x: x % 8 + 1),
}


def define(header, body, linkage="hidden"):
    return f"define {linkage} {header} noinline {{\n" + body.replace(";", "\n") + "\n}"


def add_caller(program, name):
    program.mapping("main", "i32", CALLS[name][2], INPUTS, list(map(CALLS[name][3], INPUTS)))


@pytest.mark.parametrize("linkage", ["hidden", "internal"])
@pytest.mark.parametrize("name", CALLS)
def test_within_a_module(program, name, linkage):
    program.add(define(*CALLS[name][:2], linkage))
    add_caller(program, name)
    program.check()


@pytest.mark.parametrize("ours", ["caller", "callee"])
@pytest.mark.parametrize("name", CALLS)
def test_across_compilers(program, name, ours, tmp_path):
    header, body = CALLS[name][:2]
    # A kernel cannot know how many registers a function in another object needs.
    program.add(f"declare hidden {header}")
    add_caller(program, name)
    program.text[-1] = program.text[-1].replace("entry:", 'entry:\ncall void asm "", "~{v63},~{s90}"()')
    texts = {"caller": "\n".join(program.text), "callee": program.text[0] + "\n" + define(header, body)}
    for side, text in texts.items():
        subprocess.run([paths.SWELL if side == ours else "llc-22", f"-mcpu={program.chip}", "-filetype=obj", "-",
                        "-o", tmp_path / f"{side}.o"], input=text, text=True, check=True)
    linked = tmp_path / "linked.co"
    subprocess.run(["ld.lld-22", "-shared", tmp_path / "callee.o", tmp_path / "caller.o", "-o", linked], check=True)
    subprocess.run([paths.SWELL_RUN, linked, "--cases", launch.write_cases(linked, program.cases)], check=True)


def test_tail_call_needs_no_frame(program):
    program.add(define("i32 @last(i32 %x)", "%r = add i32 %x, 1; ret i32 %r"))
    program.add(define("i32 @first(i32 %x)", "%y = shl i32 %x, 1; %r = musttail call i32 @last(i32 %y); ret i32 %r"))
    program.mapping("main", "i32", "%r = call i32 @first(i32 %x)", INPUTS, [2 * x + 1 for x in INPUTS])
    program.check()
    assert program.compile("-filetype=asm").returncode == 0
    assert (program.folder / "module.co").read_text().count("s_swappc_b64") == 1


@pytest.mark.parametrize("target", ["@odd", "%next"])
def test_musttail_recursion_keeps_the_stack_small(program, target):
    """Lanes leave at different depths, long after ordinary calls would have run out of stack."""
    program.add("@pointer = addrspace(1) global ptr @odd")
    for name, other, step in (("even", target, 1), ("odd", "@even", 3)):
        program.add(define(f"i32 @{name}(i32 %n, i32 %sum)",
                           "%done = icmp eq i32 %n, 0; br i1 %done, label %end, label %more; end:; ret i32 %sum; "
                           f"more:; %m = sub i32 %n, 1; %s = add i32 %sum, {step}; "
                           "%next = load ptr, ptr addrspace(1) @pointer; "
                           f"%r = musttail call i32 {other}(i32 %m, i32 %s); ret i32 %r", "internal"))
    depths = [0, 2, 3000, 3000, 3002, 4000]
    program.mapping("main", "i32", "%r = call i32 @even(i32 %x, i32 0)", depths, [2 * n for n in depths])
    program.check()
