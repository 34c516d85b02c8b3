"""Where LLVM adds something that the hardware does not need."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from corpuslib.target import FAMILIES

from .additions import Addition
from .listing import Instruction

_EVERY_FAMILY = tuple(FAMILIES.values())
_OTHER_COUNTER_OF_FLAT = {"vmcnt": "lgkmcnt", "lgkmcnt": "vmcnt", "loadcnt": "dscnt", "dscnt": "loadcnt"}


@dataclass(frozen=True)
class Reason:
    text: str
    families: tuple[str, ...]
    kinds: tuple[str, ...]
    applies: Callable[[Addition], bool]


def _follows_whole_packed_result(addition: Addition) -> bool:
    return addition.text == "S_NOP 0" and any(re.fullmatch(r"V_PK_\w+|V_DOT\d_\w+|V_FMA_MIX_F32", last.opcode)
                                              for last in addition.before[-1:])


def _flat_accesses_on(counter: str, addition: Addition) -> list[Instruction]:
    """Those since the counter was last zero, before the waits that the addition joins."""
    generation = addition.target.generation
    joined = list(takewhile(lambda instruction: instruction.waits(generation), reversed(addition.before)))

    def empties(instruction: Instruction) -> bool:
        waits = instruction.waits(generation) or {}
        return (waits.get(counter) == 0 and instruction not in joined) or instruction.opcode == "SI_CALL"
    return [instruction for instruction in addition.earlier(empties) if instruction.opcode.startswith("FLAT_")]


def _flat_access_is_on_other_counter(addition: Addition) -> bool:
    return (addition.is_strengthening and not _flat_accesses_on(addition.kind, addition)
            and bool(_flat_accesses_on(_OTHER_COUNTER_OF_FLAT[addition.kind], addition)))


def _follows_call(addition: Addition) -> bool:
    opcodes = [instruction.opcode for instruction in addition.before if not instruction.opcode.startswith("S_WAIT")]
    return addition.target.wave64 and opcodes[-1:] == ["SI_CALL"]


REASONS = (
    Reason("LLVM waits for zero on both of a flat access's counters, even on one that the access has left",
           _EVERY_FAMILY, tuple(_OTHER_COUNTER_OF_FLAT), _flat_access_is_on_other_counter),
    # The wait state is for a result that op_sel moves within its register. These write whole registers, and llc adds
    # nothing once the sources are swapped so that op_sel_hi[0] is clear.
    Reason("LLVM takes op_sel_hi[0] of a VOP3P instruction for the result's op_sel, which has the same bit",
           ("gfx942", "gfx950"), ("S_NOP",), _follows_whole_packed_result),
    # The call wrote it over a mask. swell's functions wait for that on entry.
    Reason("LLVM's wait for the write of a return address runs only once the callee has returned through it",
           ("gfx1100", "gfx1151"), ("sa_sdst",), _follows_call),
)


def reason_for(addition: Addition) -> Reason | None:
    return next((reason for reason in REASONS if addition.target.family in reason.families
                 and addition.kind in reason.kinds and reason.applies(addition)), None)
