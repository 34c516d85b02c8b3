"""What clang needs to build whole HIP programs: HIP 5.7's headers and library, and ROCm's device libraries."""

from dataclasses import dataclass
from pathlib import Path

from . import debian13
from .cache import Cache


@dataclass(frozen=True)
class HipKit:
    prefix: Path
    device_libs: Path

    @classmethod
    def fetch(cls, cache: Cache) -> "HipKit":
        tree = debian13.binaries(cache, "hip", ("libamdhip64-dev", "libamdhip64-5"))
        return cls(tree / "usr", cache.device_libs())

    def compile_flags(self, wave_size: int) -> list[str]:
        """The headers expect a macro that clang no longer defines. It was always 64 on the host."""
        return [f"--rocm-path={self.prefix}", f"--rocm-device-lib-path={self.device_libs}",
                f"-isystem{self.prefix}/include", "-Xarch_host", "-D__AMDGCN_WAVEFRONT_SIZE=64",
                "-Xarch_device", f"-D__AMDGCN_WAVEFRONT_SIZE={wave_size}"]

    def link_flags(self) -> list[str]:
        """AMD's own libamdhip64 gives the soname and symbol versions. What it needs in turn is not fetched."""
        libraries = next(self.prefix.glob("lib/*/libamdhip64.so")).parent
        return [f"-L{libraries}", "-lamdhip64", "-lstdc++", "-lm", "-fuse-ld=lld", "-Wl,--allow-shlib-undefined"]
