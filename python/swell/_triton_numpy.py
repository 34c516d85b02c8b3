"""Importing this lets Triton take NumPy's arrays and scalars. Hooks, heuristics and grids get them as they were."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from triton._utils import type_canonicalisation_dict
from triton.backends.amd.compiler import HIPBackend
from triton.runtime import jit
from triton.runtime.autotuner import Autotuner
from triton.tools.tensor_descriptor import TensorDescriptor

from ._host_arrays import address_of, is_numpy_array, is_numpy_scalar, storage_of

_BUFFER_RANGE = 2**31 - 1


@dataclass(frozen=True)
class _ElementType:
    """Triton tells types apart by their hashes alone, and some of ml_dtypes' share one."""

    name: str
    itemsize: int

    def __str__(self) -> str:
        return self.name

    @property
    def is_floating_point(self) -> bool:
        return "float" in self.name


class _Tensor:
    """A NumPy array, with as much of a tensor's interface as Triton uses."""

    def __init__(self, array: Any) -> None:
        if str(array.dtype) not in type_canonicalisation_dict:
            raise TypeError(f"Triton has no type for an array of {array.dtype}")
        self.array = array
        self.dtype = _ElementType(str(array.dtype), array.itemsize)
        self.shape = array.shape

    def data_ptr(self) -> int:
        return address_of(self.array)

    def ptr_range(self) -> int:
        """Within 2 GiB Triton uses buffer instructions, whose offsets cannot be negative."""
        storage = storage_of(self.array)
        return storage.size_bytes if storage and min(self.array.strides, default=0) >= 0 else _BUFFER_RANGE + 1

    def stride(self) -> tuple[int, ...]:
        if any(stride % self.array.itemsize for stride in self.array.strides):
            raise ValueError(f"strides of {self.array.strides} bytes are not whole elements of {self.dtype}")
        return tuple(stride // self.array.itemsize for stride in self.array.strides)

    def zero_(self) -> None:
        self.array[...] = 0

    def clone(self) -> "_Tensor":
        return _Tensor(self.array.copy())

    def copy_(self, other: "_Tensor") -> None:
        self.array[...] = other.array


def _for_triton(value: Any) -> Any:
    if is_numpy_array(value):
        return _Tensor(value)
    if is_numpy_scalar(value):
        return value.item()
    if isinstance(value, tuple):
        items = map(_for_triton, value)
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value


def _specialise(backend: Any, value: Any, *rest: bool) -> Any:
    return _plain_specialise(backend, _for_triton(value), *rest)


def _is_within_2gb(tensor: Any) -> bool:
    """Triton's own imports PyTorch."""
    if hasattr(tensor, "ptr_range"):
        return bool(tensor.ptr_range() <= _BUFFER_RANGE)
    return bool(sys.modules.get("torch") and _plain_is_within_2gb(tensor))


def _check_descriptor(descriptor: Any) -> None:
    descriptor.base = _for_triton(descriptor.base)
    _plain_check_descriptor(descriptor)


def _descriptor_of(tensor: Any, *rest: Any, **keywords: Any) -> Any:
    return _plain_descriptor_of(_for_triton(tensor), *rest, **keywords)


def _on_tensors(hook: Callable[..., None]) -> Callable[..., None]:
    def adapted(arguments: dict[str, Any], *rest: Any, **keywords: Any) -> None:
        hook({name: _for_triton(value) for name, value in arguments.items()}, *rest, **keywords)

    return adapted


def _tune_and_run(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """The hooks behind `reset_to_zero` and `restore_value` call methods of tensors."""
    if not hasattr(tuner, "takes_numpy"):
        tuner.takes_numpy = True
        if not tuner.user_defined_pre_hook:
            tuner.pre_hook = _on_tensors(tuner.pre_hook)
        if not tuner.user_defined_post_hook:
            tuner.post_hook = _on_tensors(tuner.post_hook)
    return _plain_tune_and_run(tuner, *arguments, **keywords)


_plain_specialise, _plain_is_within_2gb = jit.native_specialize_impl, HIPBackend.is_within_2gb
_plain_check_descriptor, _plain_descriptor_of = TensorDescriptor.__post_init__, TensorDescriptor.from_tensor
_plain_tune_and_run = Autotuner.run
jit.native_specialize_impl = _specialise
HIPBackend.is_within_2gb = staticmethod(_is_within_2gb)
TensorDescriptor.__post_init__ = _check_descriptor
TensorDescriptor.from_tensor = staticmethod(_descriptor_of)
Autotuner.run = _tune_and_run
