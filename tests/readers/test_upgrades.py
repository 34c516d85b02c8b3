"""What older and newer LLVMs write comes out as LLVM 22 has it."""

import re

import pytest

from support.llvm_text import module, through_llvm, through_swell

MASK = "<4 x i1> <i1 true, i1 false, i1 true, i1 true>"


def called(result, name, *arguments, before=""):
    """A body that calls the intrinsic and keeps its result, and the declaration."""
    types = ", ".join(re.sub(r" (%\w+|\d+|true|false|poison|<i1 true.*)$", "", each) for each in arguments)
    call = f"call {result} @llvm.{name}({', '.join(arguments)})"
    body = call if result == "void" else f"%r = {call}; store {result} %r, ptr %p"
    return f"{before}; {body} | declare {result} @llvm.{name}({types})"


# LLVM 22 upgrades these itself.
OLDER = [
    *(called("i32", "amdgcn.atomic.inc.i32.p1", "ptr addrspace(1) %g", "i32 %x", f"i32 {order}", "i32 0", "i1 false")
      for order in (0, 1, 2, 4, 5, 6, 7, 9)),
    called("i64", "amdgcn.atomic.dec.i64.p0", "ptr %p", "i64 %w", "i32 2", "i32 0", "i1 true"),
    called("i32", "amdgcn.atomic.cond.sub.u32.p3", "ptr addrspace(3) %l", "i32 %x"),
    *(called("float", f"amdgcn.ds.{op}.f32", "ptr addrspace(3) %l", "float %f", "i32 0", "i32 0", "i1 false")
      for op in ("fadd", "fmin", "fmax")),
    called("<2 x i16>", "amdgcn.ds.fadd.v2bf16", "ptr addrspace(3) %l", "<2 x i16> %h",
           before="%h = bitcast i32 %x to <2 x i16>"),
    *(called("float", f"amdgcn.{space}.atomic.{op}.f32.{suffix}.f32", pointer, "float %f")
      for op in ("fadd", "fmin", "fmax")
      for space, suffix, pointer in [("global", "p1", "ptr addrspace(1) %g"), ("flat", "p0", "ptr %p")]),
    called("float", "amdgcn.global.atomic.fmin.num.f32.p1", "ptr addrspace(1) %g", "float %f"),
    called("float", "amdgcn.ldexp.f32", "float %f", "i32 %x"),
    called("i32", "amdgcn.alignbit", "i32 %x", "i32 1", "i32 2"),
    called("void", "lifetime.start.p5", "i64 4", "ptr addrspace(5) %a", before="%a = alloca i32, addrspace(5)"),
    called("void", "lifetime.end.p0", "i64 4", "ptr %b",
           before="%a = alloca i32, addrspace(5); %b = addrspacecast ptr addrspace(5) %a to ptr"),
    called("void", "lifetime.start.p0", "i64 4", "ptr %p"),
    called("<4 x float>", "masked.load.v4f32.p0", "ptr %p", "i32 8", MASK, "<4 x float> %u"),
    called("void", "masked.store.v4f32.p0", "<4 x float> %u", "ptr %p", "i32 2", MASK),
    called("<4 x float>", "masked.gather.v4f32.v4p0", "<4 x ptr> poison", "i32 0", MASK, "<4 x float> %u"),
    called("void", "masked.scatter.v4f32.v4p0", "<4 x float> %u", "<4 x ptr> poison", "i32 16", MASK),
    called("void", "memcpy.p0.p1.i64", "ptr %p", "ptr addrspace(1) %g", "i64 %w", "i32 4", "i1 true"),
    called("void", "memset.p0.i64", "ptr %p", "i8 1", "i64 %w", "i32 4", "i1 false"),
    called("i32", "ctlz.i32", "i32 %x"),
    called("i64", "objectsize.i64.p0", "ptr %p", "i1 true"),
    called("i32", "experimental.vector.reduce.smax.v2i32", "<2 x i32> %v"),
    called("<2 x float>", "experimental.vector.extract.v2f32.v4f32", "<4 x float> %u", "i64 2"),
    '!llvm.module.flags = !{!0}; !0 = !{i32 1, !"amdgpu_code_object_version", i32 500}',
]

ADDRESS = "i64 ptrtoint (ptr @a to i64)"
RESOURCE = "ptr addrspace(8)"

# And these it cannot read.
PAIRS = [
    (called("i32", "amdgcn.global.atomic.csub.p1", "ptr addrspace(1) %g", "i32 %x"),
     '%r = atomicrmw usub_sat ptr addrspace(1) %g, i32 %x syncscope("agent") seq_cst, '
     "!amdgpu.no.fine.grained.memory !{}; store i32 %r, ptr %p |"),
    *((called(RESOURCE, f"amdgcn.make.buffer.rsrc.{suffix}", "ptr %p", "i16 0", "i32 %x", "i32 1"),
       called(RESOURCE, "amdgcn.make.buffer.rsrc.p8.p0", "ptr %p", "i16 0", "i64 %n", "i32 1",
              before="%n = zext i32 %x to i64")) for suffix in ("p0", "p8.p0", "p8.p0.i32")),
    (called(RESOURCE, "amdgcn.make.buffer.rsrc.p8.p0.i64", "ptr %p", "i16 0", "i64 %w", "i32 1"),
     called(RESOURCE, "amdgcn.make.buffer.rsrc.p8.p0", "ptr %p", "i16 0", "i64 %w", "i32 1")),
    (called("i16", "amdgcn.fdot2.bf16.bf16", "<2 x i16> poison", "<2 x i16> poison", "i16 1"),
     "%a = bitcast <2 x i16> poison to <2 x bfloat>; %b = bitcast <2 x i16> poison to <2 x bfloat>;"
     "%d = bitcast i16 1 to bfloat;"
     "%e = call bfloat @llvm.amdgcn.fdot2.bf16.bf16(<2 x bfloat> %a, <2 x bfloat> %b, bfloat %d);"
     "%r = bitcast bfloat %e to i16; store i16 %r, ptr %p |"),
    (called("ptr", "returnaddress.p0", "i32 0"), called("ptr", "returnaddress", "i32 0")),
    (called("void", "amdgcn.wait.asyncmark", "i16 2", "i32 0"), called("void", "amdgcn.wait.asyncmark", "i16 2")),
    (called("void", "amdgcn.asyncmark", "i32 0"), called("void", "amdgcn.asyncmark")),
    (called("i32", "smulh.i32", "i32 %x", "i32 3"),
     "%a = sext i32 %x to i64; %b = sext i32 3 to i64; %m = mul i64 %a, %b; %h = lshr i64 %m, 32;"
     "%r = trunc i64 %h to i32; store i32 %r, ptr %p |"),
    (called("i32", "amdgcn.ptr.s.buffer.load.i32", f"{RESOURCE} poison", "i32 %x", "i32 0"),
     called("i32", "amdgcn.s.buffer.load.i32", "<4 x i32> %d", "i32 %x", "i32 0",
            before=f"%n = ptrtoint {RESOURCE} poison to i128; %d = bitcast i128 %n to <4 x i32>")),
    ("%r = atomicrmw fadd ptr %p, float %f monotonic, !atomic.ignore.denormal.mode !{} |",
     "%r = atomicrmw fadd ptr %p, float %f monotonic, !amdgpu.ignore.denormal.mode !{} |"),
    ('store i8 0, ptr %p, !noalias !{!0} | !0 = distinct !{!0, !1}; !1 = distinct !{!1, i1 false, !"d"}',
     'store i8 0, ptr %p, !noalias !{!0} | !0 = distinct !{!0, !1}; !1 = distinct !{!1, !"d"}'),
    (f"br label %a; a:; %r = phi i64 [add (i64 lshr ({ADDRESS}, i64 2), i64 1), %entry], [%n, %a];"
     "%n = add i64 %r, 1; br label %a; b: | @a = global i8 0",
     f"%h = lshr {ADDRESS}, 2; %i = add i64 %h, 1; br label %a; a:; %r = phi i64 [%i, %entry], [%n, %a];"
     "%n = add i64 %r, 1; br label %a; b: | @a = global i8 0"),
    (f"store {{i8, <2 x i1>}} {{i8 1, <2 x i1> <i1 true, i1 icmp ult ({ADDRESS}, i64 9)>}}, ptr %p | @a = global i8 0",
     f"%a = icmp ult {ADDRESS}, 9; %b = insertelement <2 x i1> poison, i1 true, i32 0;"
     "%d = insertelement <2 x i1> %b, i1 %a, i32 1; %e = insertvalue {i8, <2 x i1>} poison, i8 1, 0;"
     "%r = insertvalue {i8, <2 x i1>} %e, <2 x i1> %d, 1; store {i8, <2 x i1>} %r, ptr %p | @a = global i8 0"),
    ('define void @h(ptr %p) "amdgpu-unsafe-fp-atomics"="true" {; atomicrmw fadd ptr %p, float 1.0 monotonic;'
     "atomicrmw xchg ptr %p, float 1.0 monotonic; ret void; }",
     "define void @h(ptr %p) {; atomicrmw fadd ptr %p, float 1.0 monotonic, !amdgpu.no.fine.grained.host.memory !{},"
     "!amdgpu.no.remote.memory.access !{}, !amdgpu.ignore.denormal.mode !{};"
     "atomicrmw xchg ptr %p, float 1.0 monotonic; ret void; }"),
    ('define void @h() "uniform-work-group-size" "implicit-section-name"="s" {; ret void; }',
     'define void @h() "uniform-work-group-size"="true" section "s" {; ret void; }'),
    ('define void @h() "target-features"=",+a,," {; ret void; }; !llvm.module.flags = !{!0, !1};'
     '!0 = !{i32 1, !"amdgpu.xnack", i32 1}; !1 = !{i32 1, !"amdgpu.sramecc", i32 0}',
     'define void @h() "target-features"="+a,-sramecc,+xnack" {; ret void; }; !llvm.module.flags = !{!0, !1};'
     '!0 = !{i32 1, !"amdgpu.xnack", i32 1}; !1 = !{i32 1, !"amdgpu.sramecc", i32 0}'),
    *((f'target triple = "amdgpu{version}-amd-amdhsa"; define void @h() {given} {{; ret void; }}',
       f"define void @h() {result} {{; ret void; }}")
      for version, given, result in [("", "", ""), ("9.42", "", '"target-cpu"="gfx942"'), ("11", "", ""),
                                     ("9.0a", '"target-cpu"="generic"', '"target-cpu"="gfx90a"'),
                                     ("9.4", '"target-cpu"="gfx950"', '"target-cpu"="gfx950"')]),
]


def canonical(text):
    result = through_llvm(text, "strip")
    assert result.returncode == 0, result.stderr
    # LLVM leaves a stray declaration when it upgrades a lifetime marker.
    ignored = (";", "source_filename", "declare void @llvm.lifetime")
    return [line for line in result.stdout.splitlines() if line and not line.startswith(ignored)]


def upgraded(text):
    result = through_swell(module(text))
    assert result.returncode == 0, result.stderr
    return result.stdout


def callees(text):
    """With how many arguments each has, since LLVM would mend an old call on reading it."""
    return [(name.split(".")[0], arguments.count(","))
            for name, arguments in re.findall(r"call .*@llvm\.([\w.]+)\((.*)\)", re.sub(r"<i1 true[^>]*>", "", text))]


@pytest.mark.parametrize("old, new", [*((text, text) for text in OLDER), *PAIRS])
def test_upgrade(old, new):
    ours, wanted = upgraded(old), canonical(module(new))
    assert canonical(ours) == wanted
    assert callees(ours) == callees("\n".join(wanted))
    assert "amdgpu_code_object_version" not in ours


@pytest.mark.parametrize("text, status, words", [
    ('target triple = "amdgpu9.42-amd-amdhsa"; define void @h() "target-cpu"="gfx950" {; ret void; }', 1, "conflicts"),
    ('target triple = "amdgpu11-amd-amdhsa"; define void @h() "target-cpu"="gfx1200" {; ret void; }', 1, "conflicts"),
    (f"@a = global i64 lshr ({ADDRESS}, i64 2)", 3, "initialises 'a'"),
    (called("void", "amdgcn.asyncmark", "i32 2"), 3, "some kinds of access"),
    (called("void", "masked.store.v4f32.p0", "<4 x float> %u", "ptr %p", "i32 %x", MASK), 1, "alignment"),
    ("store ptr @llvm.ctlz.i32, ptr %p | declare i32 @llvm.ctlz.i32(i32)", 1, "can only be called"),
    ("%r = call i32 @llvm.ctlz.i32() | declare i32 @llvm.ctlz.i32(i32)", 1, "declared with"),
])
def test_refused(text, status, words):
    result = through_swell(module(text))
    assert result.returncode == status and words in result.stderr, result.stderr
