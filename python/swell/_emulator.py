"""The emulator's stand-in for the HIP runtime, for ctypes."""

import contextlib
import ctypes
import functools
import shlex
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _library
from ._host_arrays import Storage, without_overlaps

_FILE = "libswell-hip.so"
_FOR_TRITON = ("--keep-going", "--allow-redundant-loads")
_LAUNCH_FAILURE = 719
# A field of `LoadedKernel` -> its hipFunction_attribute.
_NEEDS = {"registers": 4, "scratch_bytes": 3, "max_threads": 0}
# Triton's name for a property -> its hipDeviceAttribute_t.
_ATTRIBUTES = {"max_shared_mem": 74, "max_num_regs": 71, "multiprocessor_count": 63, "sm_clock_rate": 5,
               "mem_clock_rate": 60, "mem_bus_width": 59, "warpSize": 87, "max_threads_per_sm": 57}

_LAUNCH = (c_void_p, *[c_uint] * 7, c_void_p, POINTER(c_char_p))
# Function -> its result, then its parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "swellConfigure": (c_int, c_char_p),
    "swellErrorMessage": (c_char_p,),
    "swellRegister": (c_int, c_void_p, c_size_t, c_int, c_char_p),
    "swellInterrupt": (None, c_int),
    "hipGetErrorName": (c_char_p, c_int),
    "hipDeviceGetAttribute": (c_int, POINTER(c_int), c_int, c_int),
    "hipModuleLoadData": (c_int, POINTER(c_void_p), c_char_p),
    "hipModuleGetFunction": (c_int, POINTER(c_void_p), c_void_p, c_char_p),
    "hipFuncGetAttribute": (c_int, POINTER(c_int), c_int, c_void_p),
    "hipHostUnregister": (c_int, c_void_p),
    "hipModuleLaunchKernel": (c_int, *_LAUNCH, c_void_p),
    "hipModuleLaunchCooperativeKernel": (c_int, *_LAUNCH),
}


class EmulatorError(RuntimeError):
    """The emulator refused a code object or a launch."""


class KernelFault(EmulatorError):
    """A kernel broke one of the emulator's rules, or failed an assertion. What it stored until then stays stored."""


@dataclass(frozen=True)
class LoadedKernel:
    module: int
    function: int
    registers: int
    scratch_bytes: int
    max_threads: int


@dataclass(frozen=True)
class Launch:
    function: int
    grid: tuple[int, int, int]
    threads: int
    lds_bytes: int
    is_cooperative: bool
    arguments: Sequence[bytes]
    memory: Iterable[Storage]


@dataclass(frozen=True)
class Emulator:
    """A chip, and swell-run's options for it. The library holds one of these at a time."""

    chip: str
    options: tuple[str, ...]

    def properties(self) -> dict[str, int]:
        with self._in_use():
            return {name: _query("hipDeviceGetAttribute", attribute, 0) for name, attribute in _ATTRIBUTES.items()}

    def load(self, code_object: bytes, name: str) -> LoadedKernel:
        module, function = c_void_p(), c_void_p()
        with self._in_use():
            _call("hipModuleLoadData", byref(module), code_object)
            _call("hipModuleGetFunction", byref(function), module, name.encode())
            needs = {field: _query("hipFuncGetAttribute", attribute, function) for field, attribute in _NEEDS.items()}
        return LoadedKernel(module.value or 0, function.value or 0, **needs)

    def run(self, launch: Launch) -> None:
        arguments = (c_char_p * len(launch.arguments))(*launch.arguments)
        common = (launch.function, *launch.grid, launch.threads, 1, 1, launch.lds_bytes, None, arguments)
        # A kernel prints past Python's buffers.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        with self._in_use(), contextlib.ExitStack() as registered:
            for storage in without_overlaps(launch.memory):
                name = f"the storage of {' and '.join(storage.names) or 'an array that is no argument'}"
                _call("swellRegister", storage.begin, storage.size_bytes, storage.is_writable, name.encode())
                registered.callback(_call, "hipHostUnregister", storage.begin)
            if launch.is_cooperative:
                _call_interruptibly("hipModuleLaunchCooperativeKernel", *common)
            else:
                _call_interruptibly("hipModuleLaunchKernel", *common, None)

    @contextlib.contextmanager
    def _in_use(self) -> Iterator[None]:
        with _lock:
            if _load().swellConfigure(shlex.join([*self.options, f"--mcpu={self.chip}", *_FOR_TRITON]).encode()):
                raise ValueError(f"swell's emulator: {_message()}")
            yield


_lock = threading.Lock()


def _path() -> Path:
    """A wheel has it beside libswell, and a build or an installation in a folder there."""
    folder = _library.path().parent
    for candidate in folder / _FILE, folder / "swell" / _FILE:
        if candidate.exists():
            return candidate
    raise FileNotFoundError(f"swell's emulator, {_FILE}, is neither in {folder} nor in {folder / 'swell'}")


@functools.cache
def _load() -> ctypes.CDLL:
    return _library.with_signatures(_path(), _SIGNATURES)


def _message() -> str:
    return bytes(_load().swellErrorMessage()).decode(errors="backslashreplace").rstrip()


def _call(name: str, *arguments: object) -> None:
    status = getattr(_load(), name)(*arguments)
    if status == _LAUNCH_FAILURE:
        raise KernelFault(_message())
    if status:
        reason = _message()
        raise EmulatorError(": ".join(filter(None, (name, _load().hipGetErrorName(status).decode(), reason))))


def _call_interruptibly(name: str, *arguments: object) -> None:
    """Python handles no signal on a thread that is in a foreign call, and a kernel may never end."""
    # Only the main thread gets signals. Once it has finished, no pool can start.
    if threading.current_thread() is not threading.main_thread() or not threading.main_thread().is_alive():
        return _call(name, *arguments)
    pool = ThreadPoolExecutor(1)
    try:
        pool.submit(_call, name, *arguments).result()
    finally:
        _load().swellInterrupt(True)
        pool.shutdown()
        _load().swellInterrupt(False)


def _query(name: str, *arguments: object) -> int:
    value = c_int()
    _call(name, byref(value), *arguments)
    return value.value
