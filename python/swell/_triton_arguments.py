"""Turns the arguments of a Triton launch into those of the kernel."""

import ctypes
import operator
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ._host_arrays import Storage, address_of, all_storage, is_numpy_array, storage_of


def _single(value: Any) -> bytes:
    """Unlike `struct`, this rounds what is too large to infinity."""
    return bytes(ctypes.c_float(value))


# Signatures spell these one way when they come from Python, and another when they come from a file of IR.
_FLOATS: dict[str, Callable[[Any], bytes]] = {
    **dict.fromkeys(("fp16", "f16"), struct.Struct("<e").pack),
    **dict.fromkeys(("fp32", "f32"), _single),
    **dict.fromkeys(("fp64", "f64"), struct.Struct("<d").pack),
    # Triton's own launcher truncates too.
    "bf16": lambda value: _single(value)[2:],
}
_INTEGER_BITS = {f"{sign}{bits}": bits for sign in "iu" for bits in (8, 16, 32, 64)}


class Arguments:
    """Each of the kernel's arguments as bytes, and the memory to which they point."""

    def __init__(self) -> None:
        self.values: list[bytes] = []
        self.memory: list[Storage] = []

    def add(self, name: str, kind: str | tuple[Any, ...], value: Any) -> None:
        """`kind` is an entry of Triton's signature."""
        if isinstance(kind, tuple):
            for index, (item_kind, item) in enumerate(zip(kind, value, strict=True)):
                self.add(f"{name}[{index}]", item_kind, item)
        elif kind.startswith("*"):
            self.add_pointer(name, value)
        elif kind.startswith("tensordesc"):
            self._add_descriptor(name, value)
        elif kind in _FLOATS:
            self.values.append(_FLOATS[kind](value))
        elif kind in _INTEGER_BITS:
            self.values.append(_integer(kind, operator.index(value)))
        elif kind in ("i1", "u1"):
            self.values.append(bytes([bool(value)]))
        elif kind != "constexpr":
            raise TypeError(f"a launch cannot pass a value of type {kind}")

    def add_pointer(self, name: str, value: Any) -> None:
        if value is None or isinstance(value, int):
            address, storage = value or 0, None
        elif is_numpy_array(value) or hasattr(value, "data_ptr"):
            storage, address = storage_of(value), address_of(value)
        else:
            raise TypeError(f"a pointer must be an array, an address or None, not {type(value).__name__}")
        if address:
            reached = [storage] if storage else _storage_around(address)
            self.memory += [replace(part, names=(name,)) for part in reached]
        self.values.append(address.to_bytes(8, "little"))

    def _add_descriptor(self, name: str, descriptor: Any) -> None:
        """Its fields, and then the shape and strides again, for the kernel's own use."""
        self.add_pointer(name, descriptor.base)
        for number in *descriptor.shape, *descriptor.strides:
            self.add(name, "i64", number)
        self.add(name, "i1", descriptor.padding == "nan")
        for size in descriptor.shape:
            self.add(name, "i32", size)
        for stride in descriptor.strides:
            self.add(name, "i64", stride)


def _integer(kind: str, value: int) -> bytes:
    bits = _INTEGER_BITS[kind]
    if not -(1 << bits - 1) <= value < 1 << bits:
        raise OverflowError(f"{value} does not fit in {kind}")
    return (value % (1 << bits)).to_bytes(bits // 8, "little")


def _storage_around(address: int) -> list[Storage]:
    found = [storage for storage in all_storage() if storage.begin <= address <= storage.end]
    if not found:
        raise ValueError(f"{address:#x} is in no NumPy array and no tensor on the CPU")
    return found
