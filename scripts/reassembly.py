"""Checking that swell's assembly text gives the bytes of its object."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from elftools.elf.elffile import ELFFile

from corpuslib.target import Target

from . import paths, toolchain
from .process import Outcome, capture


def check(target: Target, source: Path, direct: Path, flags: Sequence[str] = ()) -> Outcome:
    """`direct` is what swell made of the source with these flags, linked or not. The text is left beside it."""
    text, assembled = direct.with_suffix(".s"), direct.with_suffix(".assembled")
    outcome = capture(toolchain.compile_command("swell", target, source, text, [*flags, "-filetype=asm"]))
    if not outcome.ok:
        return outcome
    is_hsa = text.read_text(errors="replace").lstrip().startswith(".amdgcn_target")
    outcome = capture([paths.LLVM_BIN / "llvm-mc", "-triple=amdgcn-amd-amdhsa" if is_hsa else "-triple=amdgcn--mesa3d",
                       f"-mcpu={target.mcpu}", f"-mattr=+wavefrontsize{target.wave_size}", "-filetype=obj", text,
                       "-o", assembled])
    if outcome.ok and (offset := first_difference(direct, assembled)) is not None:
        return replace(outcome, status=1, stderr=f"error: the text reassembles to other code at .text+{offset:#x}")
    return outcome


def first_difference(first: Path, second: Path) -> int | None:
    """An offset in .text. Words that either file leaves to the linker are not compared."""
    (ours, our_gaps), (theirs, their_gaps) = _read_code(first), _read_code(second)
    for offset in our_gaps + their_gaps:
        ours[offset:offset + 4] = theirs[offset:offset + 4] = bytes(4)
    if ours == theirs:
        return None
    return next(offset for offset in range(0, len(ours) + 4, 4) if ours[offset:offset + 4] != theirs[offset:offset + 4])


def _read_code(path: Path) -> tuple[bytearray, list[int]]:
    with path.open("rb") as file:
        elf = ELFFile(file)
        code, relocations = elf.get_section_by_name(".text"), elf.get_section_by_name(".rela.text")
        return (bytearray(code.data() if code else b""),
                [relocation["r_offset"] for relocation in relocations.iter_relocations()] if relocations else [])
