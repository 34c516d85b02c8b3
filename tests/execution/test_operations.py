"""Every operation on the boundary values of every kind of type, with divergent, uniform and constant operands."""

import functools
import itertools
import random

import pytest

from corpuslib import launch
from corpuslib.wave_cases.kernel import HEADER
from scripts.host.operations import conversions, from_storage, operations_on, to_storage
from scripts.host.types import BF16, F16, F32, F64, I1, I8, I16, I32, I64, I128, Type
from support.targets import only, since

INTEGERS = [I1, Type(3), I8, Type(13), I16, Type(24), I32, Type(33), Type(48), I64, Type(65), Type(96), I128]
FLOATS = [F16, BF16, F32, F64]
VECTORS = [I1.vector(4), I8.vector(2), I8.vector(4), I8.vector(7), I16.vector(2), I16.vector(3), I16.vector(4),
           I32.vector(2), I32.vector(5), I64.vector(2), F16.vector(2), F16.vector(3), BF16.vector(2), F32.vector(2),
           F32.vector(4), F64.vector(2)]
MAX_ROWS = 300
MAX_CONSTANT_ROWS = 32

# Each workgroup has one work-item in the uniform form, and there is one workgroup in the others.
ROW = {"divergent": "workitem", "uniform": "workgroup", "constant": "workitem", "uniform-constant": "workgroup"}


def sample(columns, limit):
    rows = list(itertools.product(*columns))
    return rows if len(rows) <= limit else random.Random(1).sample(rows, limit)


def buffer(t, values, make):
    data = t.pack(values)
    size = min(t.storage.bits // 8, 8)
    return make(f"u{8 * size}", [int.from_bytes(data[k:k + size], "little") for k in range(0, len(data), size)])


def access(t, name, base, index):
    """The address of element `index` of an array without padding."""
    return (f"  {name}.o = mul i32 {index}, {t.size_bytes}\n"
            f"  {name}.p = getelementptr i8, ptr addrspace(1) {base}, i32 {name}.o\n")


def kernel_and_case(operation, form):
    """With constants, the kernel stores one result for each boundary value of the last operand."""
    loaded, constants = operation.operands, [()]
    if form.endswith("constant"):
        *loaded, last = operation.operands
        constants = [(value,) for value in last.boundary_values()]
    rows = sample([t.boundary_values() for t in loaded], MAX_ROWS if len(constants) == 1 else MAX_CONSTANT_ROWS)
    result, names = operation.result, [f"%a{k}" for k in range(len(loaded))]
    pointers = ", ".join(f"ptr addrspace(1) noalias {name}" for name in ["%out", *(f"{name}.in" for name in names)])
    text = [f"define amdgpu_kernel void @{operation.name}({pointers}) {{\n",
            f"  %row = call i32 @llvm.amdgcn.{ROW[form]}.id.x()\n"]
    for name, t in zip(names, loaded):
        text += [access(t, name, f"{name}.in", "%row"),
                 f"  {name}.s = load {t.storage}, ptr addrspace(1) {name}.p, align {t.size_bytes & -t.size_bytes}\n",
                 from_storage(t).ir(name, f"{name}.s"), "\n"]
    for k, constant in enumerate(constants):
        alignment = result.size_bytes & -result.size_bytes
        text += [operation.ir(f"%r{k}", *names, *map(operation.operands[-1].literal, constant)), "\n",
                 to_storage(result).ir(f"%s{k}", f"%r{k}"), f"\n  %i{k} = add i32 %row, {k * len(rows)}\n",
                 access(result, f"%s{k}", "%out", f"%i{k}"),
                 f"  store {result.storage} %s{k}, ptr addrspace(1) %s{k}.p, align {alignment}\n"]
    expected = [operation.evaluate(*row, *constant) for constant in constants for row in rows]
    arguments = [buffer(result, expected, launch.output_buffer),
                 *(buffer(t, column, launch.input_buffer) for t, column in zip(loaded, zip(*rows)))]
    workgroup = [len(rows) if ROW[form] == "workitem" else 1, 1, 1]
    return "".join(text) + "  ret void\n}\n", launch.case(operation.name, operation.name, [len(rows), 1, 1], workgroup,
                                                          arguments)


@functools.cache
def module(t, form, converting):
    if converting:
        operations = [operation for other in INTEGERS + FLOATS for operation in conversions(t, other.vector(t.count))
                      if not t.count or other.bits in (1, 8, 16, 32, 64)]
    else:
        operations = [operation for operation in operations_on(t).values()
                      if len(operation.operands) > 1 or not form.endswith("constant")]
    kernels, cases = zip(*(kernel_and_case(operation, form) for operation in operations))
    return HEADER + "".join(kernels), cases


@pytest.mark.parametrize("form", ROW)
@pytest.mark.parametrize("t", INTEGERS + FLOATS, ids=str)
def test_scalar(gpu, t, form):
    gpu.run(*module(t, form, False), settings=[["-O2"]])


@only(*since("gfx1151"), wave_size=32)
@pytest.mark.parametrize("t", [F16, F32], ids=str)
@pytest.mark.parametrize("converting", [False, True], ids=["operations", "conversions"])
def test_scalar_unit_floats_without_optimisation(gpu, t, converting):
    gpu.run(*module(t, "uniform", converting), settings=[["-O0"]])


@pytest.mark.parametrize("form", ["divergent", "uniform", "constant"])
@pytest.mark.parametrize("t", VECTORS, ids=lambda t: t.label)
def test_vector(gpu, t, form):
    gpu.run(*module(t, form, False), settings=[["-O2"]])


@pytest.mark.parametrize("form", ["divergent", "uniform"])
@pytest.mark.parametrize("t", INTEGERS + FLOATS + VECTORS, ids=lambda t: t.label)
def test_conversions(gpu, t, form):
    gpu.run(*module(t, form, True), settings=[["-O2"]])
