"""The table of intrinsics, and the rules for its families, against LLVM 22's own records."""

import json
import re
import subprocess

import pytest

from scripts import paths
from support.llvm_text import module, through_llvm, through_swell

NEWER = {"amdgcn_asyncmark", "amdgcn_wait_asyncmark", "amdgcn_global_load_async_lds", "amdgcn_load_async_to_lds"}
WORDS = {"anyint": "int", "anyfloat": "float", "anyptr": "ptr", "anyvector": "vector", "float": "f32", "double": "f64",
         "half": "f16", "bfloat": "bf16", "vararg": "..."}
DERIVED = {"LLVMMatchType": "$", "LLVMVectorElementType": "e$", "LLVMScalarOrSameVectorWidth": "i1$",
           "LLVMVectorOfAnyPointersToElt": "ptrs$"}
EXAMPLES = {"any": "<8 x i32>", "int": "i16", "float": "half", "v4i32": "<4 x i32>", "f32": "float",
            "p3": "ptr addrspace(3)", "p8": "ptr addrspace(8)"}


@pytest.fixture(scope="module")
def records():
    include = paths.LLVM_BIN.parent / "include"
    source = re.sub(r'include "llvm/IR/Intrinsics(?!AMDGPU).*', "", (include / "llvm/IR/Intrinsics.td").read_text())
    return json.loads(subprocess.run([paths.LLVM_BIN / "llvm-tblgen", "-I", include, "--dump-json"], input=source,
                                     capture_output=True, text=True, check=True).stdout)


def word_for(record):
    kind = record["!superclasses"][-1]
    if kind in DERIVED:
        return DERIVED[kind] + str(record["Number"])
    if "LLVMQualPointerType" in record["!superclasses"]:
        return f"p{(record['Sig'] + [0])[1]}"
    name = record["!name"].removeprefix("llvm_").removesuffix("_ty")
    return WORDS.get(name, name)


def row_for(records, name):
    """Its name in IR, its signature and its effects."""
    record = records[f"int_{name}"]
    properties = [records[each["def"]] for each in record["IntrProperties"]]
    results, parameters = ([word_for(records[each["def"]]) for each in record[key]]
                           for key in ("RetTypes", "ParamTypes"))
    for each in properties:
        if each["!superclasses"][-1] == "ImmArg":
            parameters[each["ArgNo"] - 1] = "#" + parameters[each["ArgNo"] - 1]
        if each["!superclasses"][-1] == "Range" and each["ArgNo"] > 0:
            parameters[each["ArgNo"] - 1] += f"<{each['Upper']}"
    names = {each["!name"] for each in properties}
    effects = "acts"
    if "IntrNoMem" in names and "IntrHasSideEffects" not in names:
        effects = "convergent" if "IntrConvergent" in names else "pure"
    elif "IntrReadMem" in names and not names & {"IntrHasSideEffects", "IntrConvergent"}:
        effects = "reads"
    return (record["LLVMName"] or "llvm." + name.replace("_", "."), f"{' '.join(results)}({' '.join(parameters)})",
            effects)


def test_rows(records):
    text = "".join(path.read_text() for path in (paths.ROOT / "src/hir").glob("intrinsics*.def"))
    rows = re.findall(r'^INTRINSIC\((\w+), "(.+?)", (\w+)(?:, "(.+)")?\)', text, re.MULTILINE)
    assert len(rows) > 500
    for name, signature, effects, spelled in rows:
        if name not in NEWER:
            assert ("llvm." + (spelled or name.replace("_", ".")), signature, effects) == row_for(records, name)


def call_of(name, signature, spoiled=None):
    """With poison for all but the immediates, and for the immediate at position `spoiled`."""
    result, parameters = (part.split() for part in signature[:-1].split("("))
    overloads = [word for word in result + parameters if word in ("any", "int", "float")]

    def type_of(word):
        word = overloads[int(word[1])] if word[0] == "$" else word.lstrip("#")
        return EXAMPLES.get(word, word)

    arguments = [f"{type_of(word)} {'0' if word[0] == '#' and i != spoiled else 'poison'}"
                 for i, word in enumerate(parameters)]
    return f"call {type_of(result[0]) if result else 'void'} @{name}({', '.join(arguments)})"


def test_families(records):
    members = [row_for(records, name[4:])[:2] for name in records["!instanceof"]["Intrinsic"]
               if re.match("int_amdgcn_(raw|struct|image)_", name) and not re.search("nortn|bvh|_u32", name)]
    assert len(members) > 600
    text = module(";".join(call_of(*member) for member in members) + "|")
    assert through_llvm(text).stderr == ""
    assert through_swell(text).stderr == ""
    # An unknown intrinsic would pass too, but has no immediates.
    for name, signature in members[::13]:
        assert "immediate" in through_swell(module(call_of(name, signature, signature.count(" ")) + "|")).stderr, name


@pytest.mark.parametrize("call", ["i32 @llvm.amdgcn.ds.bpermute.fi.b32(i32 %x, i32 %x)",
                                  "float @llvm.amdgcn.log.clamp.f32(float %f)",
                                  "float @llvm.amdgcn.cvt.f32.fp8.e5m3(i32 %x, i32 0)"])
def test_a_name_that_extends_a_known_one_is_unknown(call):
    result = through_swell(module(f"%r = call {call}; store {call.split()[0]} %r, ptr %p |"), "-mcpu=gfx942",
                           "-filetype=asm")
    assert result.returncode == 3 and re.search(r"@([\w.]+)", call)[1] in result.stderr


@pytest.mark.parametrize("call", [
    "<2 x i64> @llvm.amdgcn.mul.i24(i32 %x, i32 %x)",
    "<2 x i32> @llvm.amdgcn.ballot(i1 %c)",
    "i1 @llvm.amdgcn.class(<4 x float> %u, i32 %x)",
    "i1 @llvm.amdgcn.sffbh(i1 %c)",
    "{} @llvm.amdgcn.image.load.1d(i32 1, i32 %x, <8 x i32> poison, i32 0, i32 0)",
    "float @llvm.amdgcn.image.sample.1d(i32 1, float %f, <8 x i32> poison, i32 %x, i1 0, i32 0, i32 0)",
])
def test_an_overload_that_no_instruction_has_is_refused(call):
    text = module(f"%r = call {call}; store {call.split(' @')[0]} %r, ptr %p |")
    assert through_llvm(text).stderr == ""
    result = through_swell(text, "-mcpu=gfx1100", "-filetype=asm")
    assert result.returncode == 3 and re.search(r"@([\w.]+)", call)[1] in result.stderr
