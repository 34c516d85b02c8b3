"""The shape of a random program.

Programs assign to variables that start as zero, so any statement can be deleted and leave a valid program: that is
all the shrinker does. Each statement can write itself as IR and run itself on the host.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from corpuslib.target import Target

from ..host.types import Type, Value

if TYPE_CHECKING:
    from .interpreter import Frame
    from .writer import Writer

# The work-items that reach a statement, in ascending order.
Lanes = list[int]


@dataclass(frozen=True, eq=False)
class Variable:
    type: Type
    # The generator's aim, not a promise: an assignment under a divergent branch breaks it.
    uniform: bool = False


@dataclass(frozen=True, eq=False)
class Constant:
    type: Type
    value: Value


Operand = Variable | Constant


class Statement:
    def write(self, writer: "Writer") -> None:
        raise NotImplementedError

    def run(self, frame: "Frame", lanes: Lanes) -> Lanes:
        """Return the lanes that go on to the next statement."""
        raise NotImplementedError

    def bodies(self) -> Sequence["Body"]:
        return ()

    def assigned(self) -> Sequence[Variable]:
        return ()


Body = list[Statement]


@dataclass(eq=False)
class Definition(Statement):
    """A statement that sets one variable."""

    result: Variable

    def assigned(self) -> Sequence[Variable]:
        return (self.result,)


def walk(body: Body) -> Iterator[Statement]:
    for statement in body:
        yield statement
        for inner in statement.bodies():
            yield from walk(inner)


@dataclass(eq=False)
class Function:
    name: str
    # Uniform ones are passed `inreg`.
    parameters: list[Variable]
    result: Variable
    linkage: str = ""
    convention: str = ""
    body: Body = field(default_factory=list)
    # Whether its result depends on which lanes run it together.
    convergent: bool = False


@dataclass
class Program:
    """One workgroup runs the kernel, and each work-item stores the kernel's result."""

    target: Target
    items: int
    inputs: bytes
    kernel: Function
