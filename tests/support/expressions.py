"""Expression trees such as `add(shl(a, 2), b)`, as kernels and as answers computed on the host."""

import itertools
import random
import re
from dataclasses import dataclass

from corpuslib import launch
from scripts.host.operations import Operation, conversions, from_storage, operations_on, to_storage
from scripts.host.types import F16, F32, F64, I1, I8, I16, I32, I64, Type

# A variable's letter gives its type.
VARIABLES = {letter: t for letters, t in (
    ("abcd", I32), ("ABC", I64), ("st", I16), ("uv", I8), ("xyz", F32), ("XYZ", F64), ("fgh", F16),
    ("pqr", F32.vector(2)), ("lmn", F16.vector(2)), ("ijk", I16.vector(2)), ("w", I8.vector(4))) for letter in letters}
CONVERTED = {t.label: t for t in (I1, *VARIABLES.values())}
GROUPS, ITEMS = 12, 8


@dataclass(frozen=True)
class Leaf:
    """A variable if the value is a letter, else a constant."""

    type: Type
    value: object


@dataclass(frozen=True)
class Node:
    operation: Operation
    operands: tuple

    @property
    def type(self):
        return self.operation.result


def _operation(name, operands):
    t = next(operand.type for operand in operands[name == "select":] if not isinstance(operand, str))
    if name.rpartition(".")[2] in CONVERTED:
        return next(each for each in conversions(t, CONVERTED[name.rpartition(".")[2]]) if each.name == name)
    if name == "bitcast.split":
        return operations_on(I16.vector(2))[name]
    return operations_on(t)[name]


def apply(name, *operands):
    """Operands that are text are constants of the type that the operation takes. `select.T` gives both a type."""
    if name.startswith("select.") and name != "select.whole":
        operation = operations_on(CONVERTED[name.partition(".")[2]])["select"]
    else:
        operation = _operation(name, operands)
    return Node(operation, tuple(
        Leaf(t, _constant(t, operand)) if isinstance(operand, str) else operand
        for operand, t in zip(operands, operation.operands, strict=True)))


def _constant(t, text):
    value = t.format.round(float(text)) if t.format else int(text, 0) & t.mask
    return (value,) * t.count if t.count else value


def parse(text):
    stack = [[]]
    for name, opens, closes in re.findall(r"([-\w.]+)(\(?)|(\))", text):
        if opens:
            stack.append([name])
        elif closes:
            finished = apply(*stack.pop())
            stack[-1].append(finished)
        else:
            stack[-1].append(Leaf(VARIABLES[name], name) if name in VARIABLES else name)
    return stack[0][0]


def variables_of(tree):
    if isinstance(tree, Leaf):
        return {tree.value} if isinstance(tree.value, str) else set()
    return set().union(*map(variables_of, tree.operands))


def evaluate(tree, values):
    if isinstance(tree, Leaf):
        return values[tree.value] if isinstance(tree.value, str) else tree.value
    return tree.operation.evaluate(*(evaluate(operand, values) for operand in tree.operands))


def _write(tree, text, names):
    """Appends the instructions, each subtree once, and returns the operand for the result."""
    if isinstance(tree, Leaf):
        return f"%{tree.value}" if isinstance(tree.value, str) else tree.type.literal(tree.value)
    if tree not in names:
        operands = [_write(operand, text, names) for operand in tree.operands]
        names[tree] = f"%t{len(names)}"
        text.append(tree.operation.ir(names[tree], *operands))
    return names[tree]


def _input(t, generator):
    if t.count:
        return tuple(_input(t.element, generator) for _ in range(t.count))
    if generator.random() < 0.4:
        return generator.choice(t.boundary_values())
    if t.format:
        return t.format.round(generator.uniform(-2, 2) * 10 ** generator.randrange(3))
    return generator.getrandbits(generator.choice((5, t.bits, t.bits, t.bits))) & t.mask


def _buffer(t, values, make):
    data, size = t.pack(values), t.storage.bits // 8
    return make(f"u{8 * size}", [int.from_bytes(data[k:k + size], "little") for k in range(0, len(data), size)])


def kernel_and_case(name, tree, uniform):
    """The variables in `uniform` have one value for each workgroup, and the others one for each work-item."""
    letters, generator = sorted(variables_of(tree)), random.Random(name)
    pointers = ", ".join(f"ptr addrspace(1) noalias %{each}.base" for each in ["out", *letters])
    text = [f"define amdgpu_kernel void @{name}({pointers}) {{", "  %group = call i32 @llvm.amdgcn.workgroup.id.x()",
            "  %item = call i32 @llvm.amdgcn.workitem.id.x()", f"  %first = mul i32 %group, {ITEMS}",
            "  %row = add i32 %first, %item"]
    columns = {}
    for letter in letters:
        t, index = VARIABLES[letter], "%first" if letter in uniform else "%row"
        text += [f"  %{letter}.at = getelementptr {t.storage}, ptr addrspace(1) %{letter}.base, i32 {index}",
                 f"  %{letter}.bits = load {t.storage}, ptr addrspace(1) %{letter}.at",
                 from_storage(t).ir(f"%{letter}", f"%{letter}.bits")]
        values = [_input(t, generator) for _ in range(GROUPS * ITEMS)]
        columns[letter] = [values[row - row % ITEMS] for row in range(len(values))] if letter in uniform else values
    result = _write(tree, text, {})
    text += [to_storage(tree.type).ir("%out", result),
             f"  %out.at = getelementptr {tree.type.storage}, ptr addrspace(1) %out.base, i32 %row",
             f"  store {tree.type.storage} %out, ptr addrspace(1) %out.at", "  ret void", "}", ""]
    expected = [evaluate(tree, dict(zip(letters, row))) for row in zip(*columns.values())]
    arguments = [_buffer(tree.type, expected, launch.output_buffer),
                 *(_buffer(VARIABLES[letter], columns[letter], launch.input_buffer) for letter in letters)]
    return "\n".join(text), launch.case(name, name, [GROUPS * ITEMS, 1, 1], [ITEMS, 1, 1], arguments)


def every_bank(name, tree):
    """A kernel and a case for each choice of uniform variables."""
    letters = sorted(variables_of(tree))
    for count in range(len(letters) + 1):
        for uniform in itertools.combinations(letters, count):
            yield kernel_and_case(f"{name}.uniform.{''.join(uniform)}", tree, uniform)
