"""Replaces the last two stages of Triton's pipeline for AMD GPUs."""

import functools
import hashlib
import warnings
from collections.abc import Callable
from typing import Any

import triton.knobs as knobs
from triton.backends.amd.compiler import HIPBackend

import swell

from . import _library

_Metadata = dict[str, Any]
_Stages = dict[str, Callable[[Any, _Metadata], Any]]


class FallbackWarning(UserWarning):
    """swell could not compile a kernel, so Triton's own back end did."""


def enable(strict: bool = False) -> None:
    """Use swell for the kernels that are compiled from now on.

    What swell cannot compile goes to Triton's own back end with a warning or, if `strict`, raises a `CompileError`.
    """
    _library.load()
    if not _plugin.is_installed:
        _plugin.install()
    _plugin.is_enabled, _plugin.is_strict = True, strict


def disable() -> None:
    """Use Triton's own back end for the kernels that are compiled from now on."""
    _plugin.is_enabled = False


class _Plugin:
    """Triton's hook for changing stages. It stays in place once installed, since others may since have wrapped it."""

    def __init__(self) -> None:
        self.is_installed = self.is_enabled = self.is_strict = False
        self.previous_hook: Callable[..., Any] | None = None
        self.reported: set[str] = set()

    def install(self) -> None:
        self.previous_hook = knobs.runtime.add_stages_inspection_hook
        knobs.runtime.add_stages_inspection_hook = self
        # Triton 3.6 leaves the hook out of its cache key, and would serve one back end's code for the other's.
        plain_hash = HIPBackend.hash
        HIPBackend.hash = lambda backend: plain_hash(backend) + self.cache_key()
        self.is_installed = True

    def cache_key(self) -> str:
        # Strict mode must not find what an earlier fallback stored.
        return f"-swell-{_build_identity()}-strict={self.is_strict}" if self.is_enabled else ""

    def __call__(self, backend: Any = None, stages: _Stages | None = None, options: Any = None, language: Any = None,
                 capability: Any = None) -> tuple[str, str]:
        """Later versions of Triton also call this with no arguments, for a cache key and its hash."""
        key = self.cache_key()
        if stages is None:
            key += self.previous_hook()[0] if self.previous_hook else ""
        else:
            if self.is_enabled and isinstance(backend, HIPBackend):
                replacement = _LastStages(dict(stages), options)
                stages.update(amdgcn=replacement.make_amdgcn, hsaco=replacement.make_hsaco)
            # After ours, so that it can wrap them.
            if self.previous_hook:
                self.previous_hook(backend, stages, options, language, capability)
        return key, hashlib.sha256(key.encode()).hexdigest()

    def report_fallback(self, reason: str) -> None:
        # An autotuner meets one reason in many configurations.
        if reason not in self.reported:
            self.reported.add(reason)
            warnings.warn(f"using Triton's own back end in place of swell: {reason}", FallbackWarning)


class _LastStages:
    """One kernel's way from LLVM IR to a code object. swell makes both stages' results in one compilation."""

    def __init__(self, plain_stages: _Stages, options: Any) -> None:
        self.plain_stages = plain_stages
        self.options = options
        self.result: swell.Result | None = None

    def make_amdgcn(self, llvm_ir: str, metadata: _Metadata) -> Any:
        try:
            self.result = swell.compile(llvm_ir, self.options.arch, _flags(self.options), assembly=True)
        except swell.CompileError as error:
            if _plugin.is_strict:
                raise
            _plugin.report_fallback(str(error))
            return self.plain_stages["amdgcn"](llvm_ir, metadata)
        (kernel,) = self.result.kernels
        metadata["name"] = kernel.name
        metadata["swell_version"] = swell.version()
        if knobs.amd.dump_amdgcn:
            print(self.result.assembly)
        return self.result.assembly

    def make_hsaco(self, assembly: str, metadata: _Metadata) -> Any:
        # Another hook, or TRITON_KERNEL_OVERRIDE, may have changed the text.
        if self.result and assembly == self.result.assembly:
            return self.result.output
        return self.plain_stages["hsaco"](assembly, metadata)


def _flags(options: Any) -> list[str]:
    """What Triton sets in LLVM's code generator."""
    flags = ["-O3", "-trap-unreachable", f"-fp-contract={'fast' if options.enable_fp_fusion else 'on'}"]
    if options.arch.startswith("gfx11"):
        flags.append("-mattr=-real-true16")
    if knobs.compilation.enable_asan:
        flags.append("-mattr=+xnack")
    return flags


@functools.cache
def _build_identity() -> str:
    """Builds from different commits have one version number, and different code."""
    return f"{swell.version()}-{hashlib.sha256(_library.path().read_bytes()).hexdigest()}"


_plugin = _Plugin()
