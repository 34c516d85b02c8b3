"""Modules of many small kernels, each with its own launch case."""

import pytest

from corpuslib import launch


class Program:
    """Kernels that each read `in[id]` as %x and write %r to `out[id]`."""

    def __init__(self, gpu):
        self.gpu, self.text, self.cases = gpu, ['target triple = "amdgcn-amd-amdhsa"'], []

    def add(self, text):
        self.text.append(text)

    def kernel(self, name, body, arguments, lanes=1, parameters="ptr addrspace(1) %out, ptr addrspace(1) %in",
               attributes="", **optional):
        """Statements are separated by ";"."""
        body = f"entry:; %id = call i32 @llvm.amdgcn.workitem.id.x(); {body}; ret void".replace(";", "\n")
        self.add(f"define amdgpu_kernel void @{name}({parameters}) {attributes} {{\n{body}\n}}")
        self.cases.append(launch.case(name, name, [lanes, 1, 1], [lanes, 1, 1], arguments, **optional))

    def mapping(self, name, element, body, inputs, expected, attributes="", **comparison):
        ir_type = {"f16": "half", "f32": "float", "f64": "double"}.get(element, element)
        self.kernel(name, f"%from = getelementptr {ir_type}, ptr addrspace(1) %in, i32 %id; "
                          f"%x = load {ir_type}, ptr addrspace(1) %from; {body}; "
                          f"%to = getelementptr {ir_type}, ptr addrspace(1) %out, i32 %id; "
                          f"store {ir_type} %r, ptr addrspace(1) %to",
                    [launch.output_buffer(element, expected, **comparison), launch.input_buffer(element, inputs)],
                    len(inputs), attributes=attributes)

    def check(self):
        return self.gpu.run("\n".join(self.text), self.cases)


@pytest.fixture
def program(gpu):
    return Program(gpu)
