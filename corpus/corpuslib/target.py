"""The GPUs the corpus can be built for."""

from dataclasses import dataclass

# Chip -> the chip of its family on which the suites run in full.
FAMILIES = {
    "gfx908": "gfx908",
    "gfx90a": "gfx90a",
    **dict.fromkeys(("gfx942", "gfx9-4-generic"), "gfx942"),
    "gfx950": "gfx950",
    **dict.fromkeys(("gfx1010", "gfx10-1-generic"), "gfx1010"),
    **dict.fromkeys(("gfx1030", "gfx1031", "gfx1032", "gfx10-3-generic"), "gfx1030"),
    **dict.fromkeys(("gfx1100", "gfx1101", "gfx1102", "gfx11-generic"), "gfx1100"),
    **dict.fromkeys(("gfx1150", "gfx1151"), "gfx1151"),
    **dict.fromkeys(("gfx1200", "gfx1201", "gfx12-generic"), "gfx1201"),
}
# Generation -> word 3 of a descriptor for a range-checked buffer of bytes.
_RAW_BUFFER_FLAGS = {9: 0x00027000, 10: 0x31014000, 11: 0x31004000, 12: 0x31004000}
_WAVE64_SUFFIX = "-wave64"


@dataclass(frozen=True)
class Target:
    mcpu: str
    # Selects 64 lanes on a chip whose default is 32.
    wave64: bool = False

    @classmethod
    def parse(cls, name: str) -> "Target":
        """The inverse of `str`."""
        return cls(name.removesuffix(_WAVE64_SUFFIX), name.endswith(_WAVE64_SUFFIX))

    def __str__(self) -> str:
        return self.mcpu + _WAVE64_SUFFIX * self.wave64

    @property
    def family(self) -> str:
        return FAMILIES[self.mcpu]

    @property
    def generation(self) -> int:
        return int(self.family.removeprefix("gfx")[:-2])

    @property
    def is_rdna(self) -> bool:
        return self.generation >= 10

    @property
    def is_generic(self) -> bool:
        return self.mcpu.endswith("-generic")

    @property
    def has_buffer_scratch(self) -> bool:
        """Whether private memory is reached through a descriptor in s[0:3]."""
        return self.family in ("gfx908", "gfx90a") or self.generation == 10

    @property
    def raw_buffer_flags(self) -> int:
        return _RAW_BUFFER_FLAGS[self.generation]

    @property
    def wave_size(self) -> int:
        return 32 if self.is_rdna and not self.wave64 else 64
