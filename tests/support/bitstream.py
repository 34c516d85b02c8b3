"""Writes bitcode record by record, for what no LLVM at hand writes: the newer, and the malformed."""

from dataclasses import dataclass

MODULE, ATTRIBUTE_LISTS, ATTRIBUTE_GROUPS, CONSTANTS, FUNCTION, METADATA, TYPES, STRINGS = 8, 9, 10, 11, 12, 15, 17, 23
ID_BITS = 3


@dataclass
class Block:
    id: int
    entries: list  # blocks, records as tuples that start with their code, or bytes for a blob with the code 1


class _Writer:
    def __init__(self):
        self.value = self.length = 0

    def fixed(self, value, bits):
        self.value |= value << self.length
        self.length += bits

    def variable(self, value, bits):
        more = 1 << bits - 1
        while value >= more:
            self.fixed(value % more + more, bits)
            value //= more
        self.fixed(value, bits)

    def align(self):
        self.length += -self.length % 32

    def blob(self, data):
        self.fixed(2, ID_BITS)  # an abbreviation of two parts: the literal 1, and a blob
        self.variable(2, 5)
        self.fixed(1 | 1 << 1, 9)
        self.fixed(5 << 1, 4)
        self.fixed(4, ID_BITS)
        self.variable(len(data), 6)
        self.align()
        self.fixed(int.from_bytes(data, "little"), len(data) * 8)
        self.align()

    def block(self, block, id_bits):
        inner = _Writer()
        for entry in block.entries:
            if isinstance(entry, Block):
                inner.block(entry, ID_BITS)
            elif isinstance(entry, bytes):
                inner.blob(entry)
            else:
                inner.fixed(3, ID_BITS)
                for field in (entry[0], len(entry) - 1, *entry[1:]):
                    inner.variable(field, 6)
        inner.fixed(0, ID_BITS)
        inner.align()
        self.fixed(1, id_bits)
        self.variable(block.id, 8)
        self.variable(ID_BITS, 4)
        self.align()
        self.fixed(inner.length // 32, 32)
        self.fixed(inner.value, inner.length)


def module(*entries, names=b"fg"):
    writer = _Writer()
    writer.block(Block(MODULE, [(1, 2), *entries]), 2)
    writer.block(Block(STRINGS, [names]), 2)
    return b"BC\xc0\xde" + writer.value.to_bytes(writer.length // 8, "little")
