"""Writes a program as a module of LLVM IR."""

from .interpreter import Answer, evaluate
from .model import Function, Program, walk, write_body
from .ssa import Writer


def write_module(program: Program, answer: Answer | None = None) -> str:
    """Only a run can tell which flags hold, so the program is run if no answer is given."""
    broken_flags = (answer or evaluate(program)).broken_flags
    functions, definitions = [program.kernel], []
    declarations: dict[str, None] = {}
    for function in functions:
        writer = Writer(program.setting, broken_flags, function.name)
        definitions.append(_write_function(writer, function, program))
        declarations.update(writer.globals)
        callees = dict.fromkeys(callee for statement in walk(function.body) for callee in statement.called())
        functions += [callee for callee in callees if callee not in functions]
    return "\n".join(['target triple = "amdgcn-amd-amdhsa"', *declarations, *definitions])


def _write_function(writer: Writer, function: Function, program: Program) -> str:
    writer.values = {parameter: writer.name() for parameter in function.parameters}
    parameters = function.argument_list(program.setting, list(writer.values.values()))
    write_body(writer, function.body)
    result = f"{function.result.type} {writer.use(function.result)}"
    if function is program.kernel:
        buffers = zip(program.buffer_attributes, ["%out", "%data"] if program.setting.data else ["%out"])
        parameters = ", ".join(f"ptr addrspace(1) {attributes} {name}" for attributes, name in buffers)
        head = f"amdgpu_kernel void @{function.name}({parameters})"
        address = writer.value(f"getelementptr i32, ptr addrspace(1) %out, i32 {writer.item()}")
        writer.line(f"store {result}, ptr addrspace(1) {address}")
        writer.line("ret void")
    else:
        head = (f"{function.linkage} {function.convention} {function.result.type} @{function.name}({parameters}) "
                f"noinline nounwind{' convergent' * function.convergent}")
        writer.line(f"ret {result}")
    return "\n".join(["", f"define {head} {function.attributes} {{", "entry:",
                      *(f"  {line}" for line in writer.prologue), *writer.lines, "}", ""])
