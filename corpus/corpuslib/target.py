"""The GPUs the corpus can be built for."""

from dataclasses import dataclass

WAVE_SIZES = {
    **dict.fromkeys(("gfx908", "gfx90a", "gfx942", "gfx950"), 64),
    **dict.fromkeys(("gfx1010", "gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1151", "gfx1201"), 32),
}


@dataclass(frozen=True)
class Target:
    mcpu: str
    # Selects 64 lanes on a chip whose default is 32.
    wave64: bool = False

    def __str__(self) -> str:
        return f"{self.mcpu}-wave64" if self.wave64 else self.mcpu

    @property
    def is_rdna(self) -> bool:
        return WAVE_SIZES[self.mcpu] == 32

    @property
    def raw_buffer_flags(self) -> int:
        """Word 3 of a descriptor for a range-checked buffer of bytes."""
        return 0x31004000 if self.is_rdna else 0x00027000

    @property
    def wave_size(self) -> int:
        return 64 if self.wave64 else WAVE_SIZES[self.mcpu]
