"""Write the corpus, or check its expected values in Triton's interpreter.

python generate.py [--mcpu CHIP] [PATTERN ...]
TRITON_INTERPRET=1 python generate.py [PATTERN ...]
"""

import argparse
import fnmatch
import importlib
import itertools
import json
import pkgutil
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime import interpreter

import kernels
from kernels.spec import BF16, GUARD_BYTE, WAVE_SIZE, Argument, Array, Buffer, Launch, Module

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent
NULL_POINTER = {"value": bytes(8).hex()}
SCRATCH_POINTERS = 2
LDS_BYTES = dict.fromkeys(WAVE_SIZE, 65536) | {"gfx950": 163840}
# numpy's name for an element type -> (Triton's name, the case format's name)
TYPE_NAMES = {
    "int8": ("i8", "i8"),
    "uint8": ("u8", "u8"),
    "int16": ("i16", "i16"),
    "int32": ("i32", "i32"),
    "uint32": ("u32", "u32"),
    "int64": ("i64", "i64"),
    "float8_e4m3fnuz": ("fp8e4b8", "u8"),
    "float8_e4m3fn": ("fp8e4nv", "u8"),
    "float8_e5m2": ("fp8e5", "u8"),
    "float16": ("fp16", "f16"),
    "bfloat16": ("bf16", "bf16"),
    "float32": ("fp32", "f32"),
    "float64": ("fp64", "f64"),
}


def find_modules(patterns: Sequence[str]) -> Iterator[Module]:
    for file in pkgutil.iter_modules(kernels.__path__):
        if file.name == "spec":
            continue
        for module in importlib.import_module(f"kernels.{file.name}").modules():
            if any(fnmatch.fnmatch(module.name, pattern) for pattern in patterns):
                yield module


def triton_type(argument: Argument) -> str:
    if isinstance(argument, Buffer):
        return "*" + TYPE_NAMES[argument.layout.dtype.name][0]
    if isinstance(argument, float):
        return "fp32"
    return "i32" if -(2**31) <= argument < 2**31 else "i64"


def specialise(module: Module) -> ASTSource:
    """Specialise as Triton's JIT does, on the facts that hold in every launch."""
    signature: dict[str, str] = {}
    constants = dict(module.constants)
    attributes: dict[tuple[int], list[list[object]]] = {}
    columns = zip(*(launch.args for launch in module.launches), strict=True)
    for index, name in enumerate(module.kernel.arg_names):
        if name in module.constants:
            signature[name] = "constexpr"
            continue
        values = next(columns)
        (signature[name],) = {triton_type(value) for value in values}
        if isinstance(values[0], Buffer):
            attributes[index,] = [["tt.divisibility", 16]]
            if not module.large_tensors:
                attributes[index,].append(["tt.pointer_range", 32])
        elif all(isinstance(value, int) and value == 1 for value in values):
            signature[name], constants[name] = "constexpr", 1
        elif all(isinstance(value, int) and value % 16 == 0 for value in values):
            attributes[index,] = [["tt.divisibility", 16]]
    return ASTSource(module.kernel, signature, constants, attributes)


def compile_module(module: Module, mcpu: str) -> Any:
    # A device assertion embeds the kernel's file name in a string constant.
    function = module.kernel.fn
    file_name = Path(function.__code__.co_filename).name
    function.__code__ = function.__code__.replace(co_filename=file_name)
    triton.knobs.compilation.disable_line_info = not module.line_info
    target = GPUTarget("hip", mcpu, WAVE_SIZE[mcpu])
    return triton.compile(specialise(module), target, dict(module.options))


def write_bitcode(llvm_ir: str, path: Path) -> None:
    """Assemble the IR without its directories, and see that llc accepts the result."""
    llvm_ir = re.sub(r'directory: "[^"]*"', 'directory: "."', llvm_ir)
    if str(ROOT) in llvm_ir or sys.prefix in llvm_ir:
        raise ValueError(f"{path.name} holds a local path")
    subprocess.run(["llvm-as-22", "-o", path], input=llvm_ir.encode(), check=True)
    mcpu = path.parent.name
    subprocess.run(["llc-22", "-O3", f"-mcpu={mcpu}", "-filetype=null", path], check=True)


def encode_argument(argument: Argument) -> Json:
    if not isinstance(argument, Buffer):
        code = {"fp32": "<f", "i32": "<i", "i64": "<q"}[triton_type(argument)]
        return {"value": struct.pack(code, argument).hex()}
    buffer: Json = {"size": argument.layout.nbytes}
    if argument.init is not None:
        buffer["init"] = argument.init.tobytes().hex()
    if argument.expect is not None:
        buffer["expect"] = {
            "type": TYPE_NAMES[argument.expect.dtype.name][1],
            "data": argument.expect.tobytes().hex(),
            **argument.tolerance,
        }
    return {"buffer": buffer}


def encode_launch(module: Module, launch: Launch, compiled: Any) -> Json:
    names = [name for name in module.kernel.arg_names if name not in module.constants]
    arguments = [
        encode_argument(argument)
        for name, argument in zip(names, launch.args, strict=True)
        if compiled.src.signature[name] != "constexpr"
    ]
    width = compiled.metadata.num_warps * compiled.metadata.warp_size
    x, y, z = (*launch.programs, 1, 1)[:3]
    return {
        "name": launch.name,
        "kernel": compiled.name,
        "grid": [x * width, y, z],
        "workgroup": [width, 1, 1],
        "dynamic_lds": compiled.metadata.shared,
        "args": arguments + [NULL_POINTER] * SCRATCH_POINTERS,
    }


def write_cases(text: str, path: Path) -> None:
    """Link to the file of a chip earlier in WAVE_SIZE if that has the same text."""
    path.unlink(missing_ok=True)
    for mcpu in itertools.takewhile(lambda other: other != path.parent.name, WAVE_SIZE):
        twin = ROOT / mcpu / path.name
        if twin.exists() and twin.read_text() == text:
            path.symlink_to(Path("..", mcpu, path.name))
            return
    path.write_text(text)


def write_module(module: Module, mcpu: str) -> None:
    compiled = compile_module(module, mcpu)
    if compiled.metadata.shared > LDS_BYTES[mcpu]:
        raise ValueError(f"{module.name} needs more LDS than {mcpu} has")
    path = ROOT / mcpu / f"{module.name}.bc"
    path.parent.mkdir(exist_ok=True)
    write_bitcode(compiled.asm["llir"], path)
    cases = [encode_launch(module, launch, compiled) for launch in module.launches]
    text = json.dumps({"module": path.name, "cases": cases}, indent=1)
    write_cases(text + "\n", path.with_suffix(".cases.json"))


def count_mismatches(actual: Array, buffer: Buffer) -> int:
    """Count the elements that differ in bits and lie outside every tolerance."""
    assert buffer.expect is not None
    bits = f"i{actual.itemsize}"
    distance = np.abs(actual.view(bits).astype(object) - buffer.expect.view(bits).astype(object))
    wanted = buffer.expect.astype(np.float64)
    with np.errstate(invalid="ignore"):
        error = np.abs(actual.astype(np.float64) - wanted)
    passed = distance <= buffer.tolerance.get("ulp", 0)
    if "abs" in buffer.tolerance:
        passed |= error <= buffer.tolerance["abs"]
    if "rel" in buffer.tolerance:
        passed |= error <= buffer.tolerance["rel"] * np.abs(wanted)
    return int((~passed).sum())


def teach_interpreter_bf16() -> None:
    """The interpreter multiplies bf16 matrices as integers and truncates to bf16."""
    builder = interpreter.interpreter_builder
    plain_dot, plain_truncate = builder.create_dot, builder.create_fp_trunc

    def widen(x: Any) -> Any:
        return builder.create_fp_ext(x, tl.float32) if x.dtype == tl.bfloat16 else x

    def dot(a: Any, b: Any, *rest: Any) -> Any:
        return plain_dot(widen(a), widen(b), *rest)

    def truncate(x: Any, to: Any) -> Any:
        if to.scalar != tl.bfloat16:
            return plain_truncate(x, to)
        return interpreter.TensorHandle(x.data.astype(BF16).view(np.uint16), tl.bfloat16)

    builder.create_dot, builder.create_fp_trunc = dot, truncate


def interpret(module: Module, launch: Launch) -> int:
    """Run one launch in the interpreter and count its wrong elements."""
    outputs: list[tuple[Array, Buffer]] = []
    arguments: list[object] = []
    for argument in launch.args:
        if not isinstance(argument, Buffer):
            arguments.append(argument)
            continue
        memory = argument.layout.copy()
        if argument.init is None:
            memory.view(np.uint8).fill(GUARD_BYTE)
        outputs.append((memory, argument))
        pointer = tl.str_to_ty(triton_type(argument), None)
        address = np.array([memory.ctypes.data], np.uint64)
        arguments.append(tl.tensor(interpreter.TensorHandle(address, pointer), pointer))
    with np.errstate(all="ignore"):
        module.kernel[launch.programs](*arguments, **module.constants)
    return sum(count_mismatches(m, buffer) for m, buffer in outputs if buffer.expect is not None)


def check(modules: Iterator[Module]) -> int:
    teach_interpreter_bf16()
    failures = 0
    for module in modules:
        if not module.interpretable:
            print(f"skipped {module.name}")
            continue
        for launch in module.launches:
            wrong = interpret(module, launch)
            failures += wrong > 0
            print(f"{f'{wrong} WRONG' if wrong else 'ok'} {module.name} {launch.name}")
    return 1 if failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"], help="module names, as globs")
    parser.add_argument("--mcpu", action="append", choices=WAVE_SIZE, help="may repeat; default: all")
    options = parser.parse_args()
    modules = find_modules(options.patterns)
    if triton.knobs.runtime.interpret:
        return check(modules)
    with tempfile.TemporaryDirectory() as cache:
        triton.knobs.cache.dir = cache
        for module in modules:
            for mcpu in module.targets:
                if mcpu in (options.mcpu or WAVE_SIZE):
                    write_module(module, mcpu)
                    print(f"wrote {mcpu}/{module.name}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
