"""The shape of a random program.

Programs assign to variables that start as zero, so any statement can be deleted and leave a valid program: that is
all the shrinker does. Each statement can write itself as IR and run itself on the host.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .frame import Frame
from .ssa import Writer
from .values import Lanes, Setting, Variable


class Statement:
    # The exception to the rule: it gives memory its first contents, so the shrinker keeps it.
    initialises = False

    def write(self, writer: Writer) -> None:
        raise NotImplementedError

    def run(self, frame: Frame, lanes: Lanes) -> Lanes:
        """Return the lanes that go on to the next statement."""
        raise NotImplementedError

    def bodies(self) -> Sequence["Body"]:
        return ()

    def assigned(self) -> Sequence[Variable]:
        return ()

    def called(self) -> Sequence["Function"]:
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


def changed_by(statement: Statement) -> list[Variable]:
    return list(dict.fromkeys(variable for inner in walk([statement]) for variable in inner.assigned()))


def write_body(writer: Writer, body: Body) -> None:
    for statement in body:
        statement.write(writer)


def run_body(frame: Frame, body: Body, lanes: Lanes) -> Lanes:
    for statement in body:
        if not lanes:
            break
        lanes = statement.run(frame, lanes)
    return lanes


@dataclass(eq=False)
class Function:
    name: str
    # Uniform ones are passed `inreg`.
    parameters: list[Variable]
    result: Variable
    linkage: str = ""
    convention: str = ""
    attributes: str = ""
    body: Body = field(default_factory=list)
    # Whether its result depends on which lanes run it together.
    convergent: bool = False

    def argument_list(self, setting: Setting, values: Sequence[str]) -> str:
        """Every function is given the buffer of the global arenas, if there is one."""
        own = [f"{parameter.type}{' inreg' * parameter.uniform} {value}"
               for parameter, value in zip(self.parameters, values)]
        return ", ".join(own + ["ptr addrspace(1) %data"] * bool(setting.data))


@dataclass
class Program:
    """Each work-item stores the kernel's result."""

    setting: Setting
    kernel: Function
    # Attributes of the kernel's two buffers: the results, and the arenas.
    buffer_attributes: tuple[str, str] = ("", "")
