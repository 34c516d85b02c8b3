"""Runs a program on the host, a statement at a time for all the work-items that reach it."""

from dataclasses import dataclass

from .frame import Frame, Machine
from .model import Program, run_body


@dataclass(frozen=True)
class Answer:
    # What each work-item stores, and what the buffer of the global arenas ends as.
    results: list[int]
    data: bytes
    broken_flags: set[tuple[object, str]]


def evaluate(program: Program) -> Answer:
    machine, kernel = Machine(program.setting), program.kernel
    frame = Frame(machine, kernel.result)
    run_body(frame, kernel.body, list(range(program.setting.items)))
    return Answer(frame[kernel.result], bytes(machine.data), machine.broken_flags)
