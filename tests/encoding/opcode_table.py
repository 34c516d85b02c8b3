"""Reads the rows of src/target/*_ops.def. Opcode numbers are not read: they are what the test checks."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

TABLES = Path(__file__).parents[2] / "src" / "target"
FIRST_OPCODE_COLUMN = 4
LINES = ["cdna1 cdna2 cdna3 cdna3_and_4 cdna4".split(), "rdna1 rdna2 rdna3 rdna3_5 rdna4".split()]


@dataclass(frozen=True)
class Row:
    name: str  # swell's
    mnemonic: str  # this chip's
    format: str  # on this chip
    signature: str
    arguments: tuple  # of the innermost signature
    traits: str


def split_columns(text):
    columns, depth = [""], 0
    for letter in text:
        depth += {"(": 1, ")": -1}.get(letter, 0)
        if letter == "," and depth == 0:
            columns.append("")
        else:
            columns[-1] += letter
    return [column.strip() for column in columns]


@functools.cache
def records(keyword, file_name):
    text = (TABLES / file_name).read_text()
    found = [split_columns(row) for row in re.findall(rf"^{keyword}\((.*(?:\n   .*)?)\)$", text, re.MULTILINE)]
    return found + [row for part in re.findall(r'#include "target/(.*)"', text) for row in records(keyword, part)]


def includes(architectures, architecture):
    """Whether a set, as the tables write it, has this member."""
    line = next(line for line in LINES if architecture in line)
    position = line.index(architecture)
    names = [architecture, *(f"from_{name}" for name in line[:position + 1])]
    names += [f"to_{name}" for name in line[position:]]
    return any(part.strip() in names for part in architectures.split("|"))


def opcode_on(column, architecture):
    """What a column says for one architecture, or None if that lacks the instruction."""
    form, _, rest = column.partition("(")
    if form == "either":
        first, second = split_columns(rest[:-1])
        return opcode_on(first, architecture) or opcode_on(second, architecture)
    if form == "only":
        architectures, opcode = split_columns(rest[:-1])
        return opcode if includes(architectures, architecture) else None
    return None if column == "absent" else column


def row_on(columns, chip, renamed):
    opcode = opcode_on(columns[FIRST_OPCODE_COLUMN + chip.generation - 9], chip.architecture)
    if opcode is None:
        return None
    other_format = re.match(r"as\((\w+)", opcode)
    arguments = re.search(r"\(([^()]*)\)", columns[2])
    return Row(
        name=columns[0],
        mnemonic=renamed.get(columns[0], columns[0]),
        format=other_format[1] if other_format else columns[1],
        signature=columns[2].split("(")[0],
        arguments=tuple(split_columns(arguments[1])) if arguments else (),
        traits=columns[3],
    )


@functools.cache
def rows(chip):
    renamed = {op: name for op, where, name in records("NAME", "mnemonics.def") if includes(where, chip.architecture)}
    return [row for columns in records("OP", "machine_ops.def") if (row := row_on(columns, chip, renamed))]
