"""Constructors for the launch case format described in README.md."""

import json
import math
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Case = dict[str, Any]
Argument = dict[str, Any]
Number = int | float

_FLOAT_CODES = {"f16": "<e", "f32": "<f", "f64": "<d"}
# Output-only buffers start with this byte, so that a missing store cannot pass as a zero.
POISON = b"\xcd"


def size_of(element: str) -> int:
    return int(element[1:]) // 8


def is_float(element: str) -> bool:
    return element in _FLOAT_CODES


def pack(element: str, values: Iterable[Number]) -> bytes:
    """Encode little endian; integers wrap and floats round to nearest."""
    if is_float(element):
        return b"".join(_pack_float(_FLOAT_CODES[element], value) for value in values)
    size = size_of(element)
    return b"".join((int(value) % (1 << 8 * size)).to_bytes(size, "little") for value in values)


def _pack_float(code: str, value: Number) -> bytes:
    try:
        return struct.pack(code, value)
    except OverflowError:
        return struct.pack(code, math.copysign(math.inf, value))


def value(element: str, values: Iterable[Number]) -> Argument:
    return {"value": pack(element, values).hex()}


def input_buffer(element: str, values: Iterable[Number]) -> Argument:
    data = pack(element, values)
    return {"buffer": {"size": len(data), "init": data.hex()}}


def output_buffer(element: str, expected: Iterable[Number], **comparison: Any) -> Argument:
    data = pack(element, expected)
    expect = {"type": element, "data": data.hex(), **comparison}
    return {"buffer": {"size": len(data), "init": (POISON * len(data)).hex(), "expect": expect}}


def case(name: str, kernel: str, grid: Sequence[int], workgroup: Sequence[int],
         args: Sequence[Argument], **optional: Any) -> Case:
    return {"name": name, "kernel": kernel, "grid": list(grid), "workgroup": list(workgroup),
            "dynamic_lds": 0, **optional, "args": list(args)}


def cases_path(module: Path) -> Path:
    return module.with_suffix(".cases.json")


def write_cases(module: Path, cases: Sequence[Case]) -> Path:
    """Store the cases beside their module."""
    path = cases_path(module)
    path.write_text(json.dumps({"module": module.name, "cases": cases}) + "\n")
    return path
