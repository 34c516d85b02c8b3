"""Statements that compute, and that use memory."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..host import operations
from ..host.operations import Operation
from ..host.types import I32
from .interpreter import Frame
from .model import Definition, Lanes, Operand, Statement
from .writer import Writer

GLOBAL, LDS, PRIVATE = 1, 3, 5
CELLS_PER_ITEM = 4
MAX_ITEMS = 256

# The atomic operations whose order does not matter, and then the rest.
COMMUTING: dict[str, Callable[[int, int], int]] = {
    "add": lambda a, b: (a + b) & I32.mask, "sub": lambda a, b: (a - b) & I32.mask, "xor": operator.xor,
    "or": operator.or_, "umax": max, "min": lambda a, b: min(a, b, key=I32.signed),
}
UPDATES: dict[str, Callable[[int, int], int]] = {**COMMUTING, "and": operator.and_, "xchg": lambda _, b: b}


@dataclass(eq=False)
class Assign(Definition):
    operation: Operation
    operands: Sequence[Operand]

    def write(self, writer: Writer) -> None:
        writer.values[self.result] = writer.apply(self.operation, *map(writer.use, self.operands))

    def run(self, frame: Frame, lanes: Lanes) -> Lanes:
        results, evaluate = frame[self.result], self.operation.evaluate
        columns = [[column[lane] for lane in lanes] for column in map(frame.__getitem__, self.operands)]
        if all(column.count(column[0]) == len(lanes) for column in columns) and not self._has_floats():
            values = [evaluate(*(column[0] for column in columns))] * len(lanes)
        else:
            values = list(map(evaluate, *columns))
        for lane, value in zip(lanes, values):
            results[lane] = value
        return lanes

    def _has_floats(self) -> bool:
        """Floats that compare equal can differ, in the sign of zero."""
        return any(operand.type.format for operand in self.operands)


@functools.lru_cache(1)
def _inputs_definition(data: bytes) -> str:
    text = "\\" + data.hex("\\")
    return f'@inputs = hidden addrspace(4) externally_initialized constant [{len(data)} x i8] c"{text}", align 16'


@dataclass(eq=False)
class Input(Definition):
    """Reads the program's inputs: at one place for a uniform variable, else a word further for each work-item."""

    word: int

    def write(self, writer: Writer) -> None:
        data, t = writer.program.inputs, self.result.type
        writer.globals[_inputs_definition(data)] = None
        index = self.word if self.result.uniform else writer.value(f"add i32 {writer.item()}, {self.word}")
        address = writer.value(f"getelementptr i32, ptr addrspace(4) @inputs, i32 {index}")
        bits = writer.value(f"load {t.storage}, ptr addrspace(4) {address}, align 4")
        value = writer.apply(operations.from_storage(t), bits)
        if t.format:
            value = writer.apply(operations.operations_on(t)["select"], writer.value(f"fcmp uno {t} {value}, {value}"),
                                 t.literal(math.nan), value)
        writer.values[self.result] = value

    def run(self, frame: Frame, lanes: Lanes) -> Lanes:
        results, data, unpack = frame[self.result], frame.program.inputs, self.result.type.unpack
        first = unpack(data, 4 * self.word)
        for lane in lanes:
            results[lane] = first if self.result.uniform else unpack(data, 4 * (self.word + lane))
        return lanes


def _array(writer: Writer, space: int) -> str:
    """An array of cells for each work-item, followed by one total for each commuting operation."""
    if space == PRIVATE:
        writer.prologue[f"%cells = alloca [{CELLS_PER_ITEM} x i32], align 16, addrspace(5)"] = None
        writer.prologue[f"store <{CELLS_PER_ITEM} x i32> zeroinitializer, ptr addrspace(5) %cells"] = None
        return "%cells"
    start = "poison" if space == LDS else "zeroinitializer"
    length = MAX_ITEMS * CELLS_PER_ITEM + len(COMMUTING)
    writer.globals[f"@cells{space} = internal addrspace({space}) global [{length} x i32] {start}, align 16"] = None
    return f"@cells{space}"


def _pointer(writer: Writer, space: int, index: str | int, flat: bool = False) -> str:
    pointer = writer.value(f"getelementptr i32, ptr addrspace({space}) {_array(writer, space)}, i32 {index}")
    typed = f"ptr addrspace({space}) {pointer}"
    return f"ptr {writer.value(f'addrspacecast {typed} to ptr')}" if flat else typed


def _barrier(writer: Writer) -> None:
    writer.line('fence syncscope("workgroup") release')
    writer.line("call void @llvm.amdgcn.s.barrier()")
    writer.line('fence syncscope("workgroup") acquire')


class ClearLds(Statement):
    """The kernel's first statement, if it uses LDS. The shrinker keeps it."""

    def write(self, writer: Writer) -> None:
        own = _pointer(writer, LDS, writer.value(f"mul i32 {writer.item()}, {CELLS_PER_ITEM}"))
        writer.line(f"store <{CELLS_PER_ITEM} x i32> zeroinitializer, {own}")
        totals = _pointer(writer, LDS, MAX_ITEMS * CELLS_PER_ITEM)
        writer.line(f"store <{len(COMMUTING)} x i32> zeroinitializer, {totals}, align 16")
        _barrier(writer)

    def run(self, frame: Frame, lanes: Lanes) -> Lanes:
        return lanes


@dataclass(eq=False)
class Access(Definition):
    """Uses one of the work-item's own cells: "load", "store", or one of UPDATES, which gives the old value."""

    kind: str
    space: int
    flat: bool
    cell: Operand
    value: Operand

    def write(self, writer: Writer) -> None:
        index = writer.value(f"and i32 {writer.use(self.cell)}, {CELLS_PER_ITEM - 1}")
        if self.space != PRIVATE:
            index = writer.value(f"add i32 {writer.value(f'mul i32 {writer.item()}, {CELLS_PER_ITEM}')}, {index}")
        pointer, value = _pointer(writer, self.space, index, self.flat), writer.use(self.value)
        if self.kind == "store":
            writer.line(f"store i32 {value}, {pointer}")
        elif self.kind == "load":
            writer.values[self.result] = writer.value(f"load i32, {pointer}")
        else:
            writer.values[self.result] = writer.value(
                f'atomicrmw {self.kind} {pointer}, i32 {value} syncscope("workgroup") monotonic')

    def run(self, frame: Frame, lanes: Lanes) -> Lanes:
        memory = frame.private if self.space == PRIVATE else frame.memory
        results, cells, values = frame[self.result], frame[self.cell], frame[self.value]
        for lane in lanes:
            place = self.space, lane, cells[lane] % CELLS_PER_ITEM
            old = memory[place]
            if self.kind != "load":
                memory[place] = values[lane] if self.kind == "store" else UPDATES[self.kind](old, values[lane])
            if self.kind != "store":
                results[lane] = old
        return lanes


def _total(writer: Writer, space: int, kind: str) -> str:
    return _pointer(writer, space, MAX_ITEMS * CELLS_PER_ITEM + list(COMMUTING).index(kind))


@dataclass(eq=False)
class Accumulate(Statement):
    """An atomic operation on an address that all work-items share."""

    kind: str
    space: int
    value: Operand

    def write(self, writer: Writer) -> None:
        writer.value(f"atomicrmw {self.kind} {_total(writer, self.space, self.kind)}, i32 {writer.use(self.value)} "
                     'syncscope("agent") monotonic')

    def run(self, frame: Frame, lanes: Lanes) -> Lanes:
        values, place = frame[self.value], (self.space, self.kind)
        for lane in lanes:
            frame.memory[place] = COMMUTING[self.kind](frame.memory[place], values[lane])
        return lanes


@dataclass(eq=False)
class Share(Definition):
    """Between barriers, adds up the totals and the first cell of another work-item. All work-items must reach it."""

    space: int
    other: Operand

    def write(self, writer: Writer) -> None:
        _barrier(writer)
        other = writer.value(f"urem i32 {writer.use(self.other)}, {writer.program.items}")
        pointers = [_pointer(writer, self.space, writer.value(f"mul i32 {other}, {CELLS_PER_ITEM}")),
                    *(_total(writer, self.space, kind) for kind in COMMUTING)]
        total = "0"
        for pointer in pointers:
            total = writer.value(f"add i32 {total}, {writer.value(f'load i32, {pointer}')}")
        writer.values[self.result] = total
        _barrier(writer)

    def run(self, frame: Frame, lanes: Lanes) -> Lanes:
        results, others = frame[self.result], frame[self.other]
        total = sum(frame.memory[self.space, kind] for kind in COMMUTING)
        for lane in lanes:
            results[lane] = (total + frame.memory[self.space, others[lane] % frame.program.items, 0]) & I32.mask
        return lanes
