"""A driver for Triton whose device is the emulator."""

import functools
import operator
import time
from collections.abc import Callable, Sequence
from typing import Any

from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.runtime import _allocation

from . import _triton_setting
from ._emulator import Emulator, Launch
from ._host_arrays import all_storage
from ._triton_arguments import Arguments

_Stage = Callable[[Any, dict[str, Any]], Any]


def note_computed_pointers(make_llvm_ir: _Stage) -> _Stage:
    """Such a kernel may take its addresses from a table, and so reach arrays that are not among its arguments."""
    def stage(module: Any, metadata: dict[str, Any]) -> Any:
        text = str(module)
        metadata["swell_computes_pointers"] = "tt.int_to_ptr" in text or "!tt.ptr<!tt.ptr" in text
        return make_llvm_ir(module, metadata)

    return stage


class _Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature = source.signature
        self.metadata = metadata

    def __call__(self, x: int, y: int, z: int, stream: int, function: int, _packed_metadata: object, details: object,
                 on_entry: Any, on_exit: Any, *values: Any) -> None:
        grid = operator.index(x), operator.index(y), operator.index(z)
        if not all(0 <= size < 2**31 for size in grid):
            raise ValueError(f"{self.metadata.name} cannot have a grid of {grid}")
        arguments = self._arguments(values)
        programs = grid[0] * grid[1] * grid[2]
        profile = self._profile_scratch(programs, stream)
        arguments.add_pointer("global scratch", None)  # AMD's back end never uses it
        arguments.add_pointer("profile scratch", profile)
        if getattr(self.metadata, "swell_computes_pointers", False):
            arguments.memory += all_storage()
        if on_entry:
            on_entry(details)
        if programs:
            threads = self.metadata.num_warps * self.metadata.warp_size
            Emulator(self.metadata.arch, _triton_setting.options()).run(
                Launch(function, grid, threads, self.metadata.shared, self.metadata.launch_cooperative_grid,
                       arguments.values, arguments.memory))
        if on_exit:
            on_exit(details)

    def _arguments(self, values: Sequence[Any]) -> Arguments:
        if len(values) != len(self.signature):
            raise TypeError(f"{self.metadata.name} takes {len(self.signature)} arguments, not {len(values)}")
        arguments = Arguments()
        for (name, kind), value in zip(self.signature.items(), values):
            try:
                arguments.add(str(name), kind, value)
            except (OverflowError, TypeError, ValueError) as error:
                raise type(error)(f"argument {name} of {self.metadata.name}: {error}") from None
        return arguments

    def _profile_scratch(self, programs: int, stream: int) -> object:
        if not (size_bytes := programs * self.metadata.profile_scratch_size):
            return None
        return _allocation._profile_allocator.get()(size_bytes, self.metadata.profile_scratch_align, stream)


class _Utilities:
    def get_device_properties(self, device: object = None) -> dict[str, int | str]:
        emulator = _triton_setting.emulator()
        return {**_properties(emulator), "arch": emulator.chip}

    def load_binary(self, name: str, code_object: bytes, lds_bytes: int, device: int) -> tuple[int, ...]:
        kernel = _triton_setting.emulator().load(code_object, name)
        return kernel.module, kernel.function, kernel.registers, kernel.scratch_bytes // 4, kernel.max_threads


class _Event:
    """Launches are synchronous, so the host's clock times them."""

    def __init__(self, enable_timing: bool = False) -> None:
        self.seconds = 0.0

    def record(self, stream: object = None) -> None:
        self.seconds = time.perf_counter()

    def synchronize(self) -> None:
        pass

    def elapsed_time(self, end: "_Event") -> float:
        return 1000 * (end.seconds - self.seconds)


class _DeviceInterface:
    """What `triton.testing` uses of `torch.cuda`."""

    Event = _Event

    def __init__(self, current_device: Callable[[], int]) -> None:
        self.current_device = current_device

    def synchronize(self, device: object = None) -> None:
        pass


class EmulatorDriver:
    """Has the methods of Triton's `HIPDriver`. Each chip is a device, since Triton keeps launched code by device."""

    launcher_cls = _Launcher
    utils = _Utilities()

    def __init__(self) -> None:
        self._device_by_chip: dict[str, int] = {}

    @staticmethod
    def is_active() -> bool:
        return _triton_setting.is_emulating()

    def get_current_device(self) -> int:
        return self._device_by_chip.setdefault(self.get_current_target().arch, len(self._device_by_chip))

    def set_current_device(self, device: int) -> None:
        if device != self.get_current_device():
            raise ValueError(f"the emulator has no device {device}")

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        emulator = _triton_setting.emulator()
        return GPUTarget("hip", emulator.chip, _properties(emulator)["warpSize"])

    def get_active_torch_device(self) -> Any:
        import torch
        return torch.device("cpu")

    def get_device_interface(self) -> _DeviceInterface:
        return _DeviceInterface(self.get_current_device)

    def map_python_to_cpp_type(self, kind: str) -> str:
        return str(ty_to_cpp(kind))

    def get_benchmarker(self) -> Callable[..., float | list[float]]:
        return _benchmark

    def get_empty_cache_for_benchmark(self) -> None:
        """No cache outlives a launch."""

    def clear_cache(self, cache: None) -> None:
        pass


@functools.cache
def _properties(emulator: Emulator) -> dict[str, int]:
    return emulator.properties()


def _benchmark(launch: Callable[[], object], quantiles: Sequence[float] | None = None,
               **_: object) -> float | list[float]:
    """Runs a configuration once, to check it. The host's time would rank them by chance, so they all tie."""
    launch()
    return [0.0] * len(quantiles) if quantiles else 0.0
