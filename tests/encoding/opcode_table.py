"""Reads the rows of src/target/machine_ops.def. Opcode numbers are not read: they are what the test checks."""

import re
from dataclasses import dataclass
from pathlib import Path

TABLE = Path(__file__).parents[2] / "src" / "target" / "machine_ops.def"
FAMILY_COLUMNS = {"gfx942": 4, "gfx1100": 5}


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


def rows(chip):
    for text in re.findall(r"^OP\((.*(?:\n   .*)?)\)$", TABLE.read_text(), re.MULTILINE):
        columns = split_columns(text)
        opcode = columns[FAMILY_COLUMNS[chip]]
        if opcode == "absent":
            continue
        renamed = columns[6].strip('"') if len(columns) > 6 and chip == "gfx1100" else None
        other_format = re.match(r"as\((\w+)", opcode)
        arguments = re.search(r"\(([^()]*)\)", columns[2])
        yield Row(
            name=columns[0],
            mnemonic=renamed or columns[0],
            format=other_format[1] if other_format else columns[1],
            signature=columns[2].split("(")[0],
            arguments=tuple(split_columns(arguments[1])) if arguments else (),
            traits=columns[3],
        )
