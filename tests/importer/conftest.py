"""Builds small kernels, compiles them and runs them in the emulator."""

import subprocess

import pytest
from corpuslib import launch
from scripts import paths


class Program:
    """Kernels that each read `in[id]` as %x and write %r to `out[id]`."""

    def __init__(self, folder, chip):
        self.folder, self.chip, self.text, self.cases = folder, chip, ['target triple = "amdgcn-amd-amdhsa"'], []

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

    def compile(self, *flags):
        source = self.folder / "module.ll"
        source.write_text("\n".join(self.text) + "\n")
        command = [paths.SWELL, f"-mcpu={self.chip}", "--verify-each", *flags, source, "-o", self.folder / "module.co"]
        return subprocess.run(command, capture_output=True, text=True)

    def check(self, *flags):
        compiled = self.compile(*flags)
        assert compiled.returncode == 0, compiled.stderr
        cases = launch.write_cases(self.folder / "module.ll", self.cases)
        run = subprocess.run([paths.SWELL_RUN, self.folder / "module.co", "--cases", cases],
                             capture_output=True, text=True)
        assert run.stdout.endswith(f"{len(self.cases)} passed, 0 failed\n"), run.stdout + run.stderr


@pytest.fixture(params=["gfx942", "gfx1100"])
def program(request, tmp_path):
    return Program(tmp_path, request.param)
