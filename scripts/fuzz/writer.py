"""Writes a function's statements as LLVM IR, putting its variables into SSA form on the way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..host.operations import Operation
from .model import Body, Constant, Function, Operand, Program, Variable

Values = dict[Variable, str]


@dataclass
class Join:
    """A block, with the variables' values on each edge into it."""

    label: str
    edges: list[tuple[str, Values]] = field(default_factory=list)
    # For a block in a cycle: the names of its phis, and the line that is kept for them.
    phis: Values = field(default_factory=dict)
    phi_line: int = 0


class Writer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.values: Values = {}
        self.lines: list[str] = []
        # What must run first in the function, and what must be defined in the module.
        self.prologue: dict[str, None] = {}
        self.globals: dict[str, None] = {}
        self.callees: list[Function] = []
        # The labels of the statements that can be jumped to from here.
        self.labels: dict[object, Join] = {}
        self._block = "entry"
        self._names = 0

    def name(self) -> str:
        self._names += 1
        return f"%v{self._names}"

    def use(self, operand: Operand) -> str:
        if isinstance(operand, Constant):
            return operand.type.literal(operand.value)
        return self.values.get(operand, "zeroinitializer")

    def line(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def value(self, instruction: str) -> str:
        name = self.name()
        self.line(f"{name} = {instruction}")
        return name

    def apply(self, operation: Operation, *operands: str) -> str:
        name = self.name()
        self.lines.append(operation.ir(name, *operands))
        return name

    def item(self) -> str:
        self.prologue["%item = call i32 @llvm.amdgcn.workitem.id.x()"] = None
        return "%item"

    def body(self, body: Body) -> None:
        for statement in body:
            statement.write(self)

    def join(self) -> Join:
        return Join(self.name().replace("%v", "b"))

    def jump(self, target: Join) -> None:
        self.line(f"br {self._edge(target)}")

    def branch(self, condition: str, taken: Join, other: Join) -> None:
        self.line(f"br i1 {condition}, {self._edge(taken)}, {self._edge(other)}")

    def switch(self, selector: str, default: Join, cases: Iterable[tuple[int, Join]]) -> None:
        arms = " ".join(f"i32 {value}, {self._edge(target)}" for value, target in cases)
        self.line(f"switch i32 {selector}, {self._edge(default)} [ {arms} ]")

    def land(self, join: Join) -> None:
        """Start a block whose edges are all known."""
        self._start(join)
        first, *others = (values for _, values in join.edges)
        differing = {variable: None for values in others for variable in (*first, *values)
                     if values.get(variable) != first.get(variable)}
        self.values = {**first, **{variable: self.value(_phi(join, variable)) for variable in differing}}

    def open_cycle(self, join: Join, changing: Sequence[Variable], outside: Values) -> None:
        """Start a block that will get more edges; `close_cycle` then writes its phis."""
        self._start(join)
        join.phis = {variable: self.name() for variable in changing}
        join.phi_line = len(self.lines)
        self.lines.append("")
        self.values = {**outside, **join.phis}

    def close_cycle(self, join: Join) -> None:
        self.lines[join.phi_line] = "\n".join(f"  {name} = {_phi(join, variable)}"
                                              for variable, name in join.phis.items())

    def _start(self, join: Join) -> None:
        self._block = join.label
        self.lines.append(f"{join.label}:")

    def _edge(self, target: Join) -> str:
        target.edges.append((self._block, dict(self.values)))
        return f"label %{target.label}"


def _phi(join: Join, variable: Variable) -> str:
    return f"phi {variable.type} " + ", ".join(f"[ {values.get(variable, 'zeroinitializer')}, %{block} ]"
                                               for block, values in join.edges)


def argument_list(function: Function, values: Iterable[str]) -> str:
    return ", ".join(f"{parameter.type}{' inreg' * parameter.uniform} {value}"
                     for parameter, value in zip(function.parameters, values))


def write_module(program: Program) -> str:
    functions, definitions = [program.kernel], []
    declarations: dict[str, None] = {}
    for function in functions:
        writer = Writer(program)
        definitions.append(_write_function(writer, function))
        declarations.update(writer.globals)
        functions += [callee for callee in dict.fromkeys(writer.callees) if callee not in functions]
    return "\n".join(['target triple = "amdgcn-amd-amdhsa"', *declarations, *definitions])


def _write_function(writer: Writer, function: Function) -> str:
    writer.values = {parameter: writer.name() for parameter in function.parameters}
    parameters = argument_list(function, writer.values.values())
    writer.body(function.body)
    result = f"{function.result.type} {writer.use(function.result)}"
    if function is writer.program.kernel:
        head = (f'amdgpu_kernel void @{function.name}(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,256"')
        address = writer.value(f"getelementptr i32, ptr addrspace(1) %out, i32 {writer.item()}")
        writer.line(f"store {result}, ptr addrspace(1) {address}")
        writer.line("ret void")
    else:
        head = (f"{function.linkage} {function.convention} {function.result.type} @{function.name}({parameters}) "
                f"noinline nounwind{' convergent' * function.convergent}")
        writer.line(f"ret {result}")
    return "\n".join(["", f"define {head} {{", "entry:", *(f"  {line}" for line in writer.prologue), *writer.lines,
                      "}", ""])
