"""Runs a program on the host, a statement at a time for all the work-items that reach it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from ..host.types import Value
from .model import Body, Constant, Function, Lanes, Operand, Program, Variable

# Place -> its word; all start as zero.
Memory = defaultdict[object, int]


class Frame:
    """One call of a function."""

    def __init__(self, program: Program, function: Function, memory: Memory) -> None:
        self.program = program
        self.function = function
        self.memory = memory
        self.private: Memory = defaultdict(int)
        # The labels that can be jumped to from here, with the lanes that wait at each.
        self.labels: dict[object, Lanes] = {}
        self._variables: dict[Variable, list[Value]] = {}

    def __getitem__(self, operand: Operand) -> list[Value]:
        """The operand's value in each work-item; a variable is assigned through this list."""
        if isinstance(operand, Constant):
            return [operand.value] * self.program.items
        if operand not in self._variables:
            self._variables[operand] = [operand.type.zero] * self.program.items
        return self._variables[operand]

    def run(self, body: Body, lanes: Lanes) -> Lanes:
        for statement in body:
            if not lanes:
                break
            lanes = statement.run(self, lanes)
        return lanes

    def waves(self, lanes: Lanes) -> Iterator[Lanes]:
        size = self.program.target.wave_size
        return (list(wave) for _, wave in groupby(lanes, lambda lane: lane // size))


def evaluate(program: Program) -> list[int]:
    """What each work-item stores."""
    frame = Frame(program, program.kernel, defaultdict(int))
    frame.run(program.kernel.body, list(range(program.items)))
    return frame[program.kernel.result]
