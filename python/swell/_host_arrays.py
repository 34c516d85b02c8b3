"""Where NumPy's arrays and PyTorch's CPU tensors keep their elements. Neither package is imported here."""

import contextlib
import gc
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, order=True)
class Storage:
    """The addresses that an array shares with its views."""

    begin: int
    end: int
    is_writable: bool = True
    names: tuple[str, ...] = ()

    @property
    def size_bytes(self) -> int:
        return self.end - self.begin


def is_numpy_array(value: object) -> bool:
    return isinstance(value, _types("numpy", "ndarray"))


def is_numpy_scalar(value: object) -> bool:
    return isinstance(value, _types("numpy", "generic"))


def address_of(array: Any) -> int:
    return int(array.ctypes.data if is_numpy_array(array) else array.data_ptr())


def storage_of(array: Any) -> Storage | None:
    """Also for a wrapper with a `data_ptr` method, such as `triton.reinterpret` makes, if an attribute is the array."""
    if _is_array(array):
        return _numpy_storage(array) if is_numpy_array(array) else _tensor_storage(array)
    address = address_of(array)
    for held in filter(_is_array, _held_by(array)):
        if (storage := storage_of(held)) and storage.begin <= address <= storage.end:
            return storage
    return None


def all_storage() -> Iterator[Storage]:
    """Of every array in this process."""
    # The collector lists neither NumPy's arrays nor running functions, but it does list what holds the rest.
    holders: list[object] = gc.get_objects()
    values = holders + gc.get_referents(*holders)
    for frame in sys._current_frames().values():
        while frame:
            values += frame.f_locals.values()
            frame = frame.f_back  # type: ignore[assignment]
    array_types = _types("numpy", "ndarray") + _types("torch", "Tensor")
    while values:
        value = values.pop()
        if issubclass(type(value), array_types):
            # A tensor on another device, or a sparse one, has nothing to reach.
            with contextlib.suppress(ValueError, RuntimeError):
                yield _numpy_storage(value) if is_numpy_array(value) else _tensor_storage(value)
        elif type(value) in (tuple, dict) and not gc.is_tracked(value):
            values += gc.get_referents(value)


def without_overlaps(storages: Iterable[Storage]) -> list[Storage]:
    """Joins those that share bytes, and drops the empty ones."""
    joined: list[Storage] = []
    for storage in sorted(storage for storage in storages if storage.size_bytes):
        if joined and storage.begin < joined[-1].end:
            last = joined.pop()
            storage = Storage(last.begin, max(last.end, storage.end), last.is_writable or storage.is_writable,
                              tuple(dict.fromkeys(last.names + storage.names)))
        joined.append(storage)
    return joined


def _types(package: str, name: str) -> tuple[type, ...]:
    module = sys.modules.get(package)
    return (getattr(module, name),) if module else ()


def _is_array(value: object) -> bool:
    return is_numpy_array(value) or isinstance(value, _types("torch", "Tensor"))


def _held_by(wrapper: object) -> Iterator[object]:
    for value in gc.get_referents(wrapper):
        yield from value.values() if isinstance(value, dict) else [value]


def _tensor_storage(tensor: Any) -> Storage:
    if tensor.device.type != "cpu":
        raise ValueError(f"the emulator needs tensors on the CPU, not on {tensor.device}")
    storage = tensor.untyped_storage()
    begin = storage.data_ptr()
    return Storage(begin, begin + storage.nbytes() if begin else begin)


def _numpy_storage(array: Any) -> Storage:
    root = owner = array
    # Not every link is an array: `as_strided` puts an object of its own between two.
    while (base := getattr(owner, "base", None)) is not None:
        owner = base
        root = owner if is_numpy_array(owner) else root
    if isinstance(owner, _types("torch", "Tensor")):
        whole = _tensor_storage(owner)
        return Storage(whole.begin, whole.end, array.flags.writeable)
    begin = address_of(root)
    if not root.size:
        return Storage(begin, begin)
    reaches = [(count - 1) * stride for count, stride in zip(root.shape, root.strides)]
    return Storage(begin + sum(min(reach, 0) for reach in reaches),
                   begin + sum(max(reach, 0) for reach in reaches) + root.itemsize, array.flags.writeable)
