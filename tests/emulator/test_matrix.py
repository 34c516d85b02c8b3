"""Every matrix instruction, against a plain product whose elements are placed as the manuals say."""

import random
import re

import pytest

from corpuslib import launch

EIGHT_BIT_FLOATS = [f"{a}_{b}" for a in ("fp8", "bf8") for b in ("fp8", "bf8")]
DENSE = [
    *(f"v_mfma_f32_{shape}_f32" for shape in ("32x32x1_2b", "16x16x1_4b", "4x4x1_16b", "32x32x2", "16x16x4")),
    *(f"v_mfma_f32_{shape}_{element}" for element in ("f16", "bf16")
      for shape in ("32x32x4_2b", "16x16x4_4b", "4x4x4_16b", "32x32x8", "16x16x16")),
    *(f"v_mfma_i32_{shape}_i8" for shape in ("32x32x4_2b", "16x16x4_4b", "4x4x4_16b", "32x32x16", "16x16x32")),
    *(f"v_mfma_f32_{shape}_{pair}" for pair in EIGHT_BIT_FLOATS for shape in ("16x16x32", "32x32x16")),
    "v_mfma_f32_16x16x8_xf32", "v_mfma_f32_32x32x4_xf32", "v_mfma_f64_16x16x4_f64", "v_mfma_f64_4x4x4_4b_f64",
]
SPARSE = [
    *(f"v_smfmac_f32_{shape}_{element}" for element in ("f16", "bf16") for shape in ("16x16x32", "32x32x16")),
    *(f"v_smfmac_f32_{shape}_{pair}" for pair in EIGHT_BIT_FLOATS for shape in ("16x16x64", "32x32x32")),
    "v_smfmac_i32_16x16x64_i8", "v_smfmac_i32_32x32x32_i8",
]
WMMA = [f"v_wmma_{result}_16x16x16_{element}" for result, element in
        (("f32", "f16"), ("f32", "bf16"), ("f16", "f16"), ("bf16", "bf16"), ("i32", "iu8"), ("i32", "iu4"))]
SMALL_NUMBERS = {"fp8": {-1: 0xc0, 0: 0, 1: 0x40, 2: 0x48}, "bf8": {-1: 0xc0, 0: 0, 1: 0x40, 2: 0x44}}


def width(element):
    return int(re.search(r"\d+", element)[0])


def encode(element, value):
    if element in SMALL_NUMBERS:
        return SMALL_NUMBERS[element][value]
    if element.startswith("i"):
        return value % (1 << width(element))
    if element == "bf16":
        return encode("f32", value) >> 16
    return int.from_bytes(launch.pack(element.lstrip("x"), [value]), "little")


class Operand:
    """A tuple of registers, filled item by item."""

    def __init__(self, first, element, lanes):
        self.first, self.element, self.bits, self.count = first, element, [0] * lanes, 0

    def put(self, lane, item, value):
        self.bits[lane] |= encode(self.element, value) << item * width(self.element)
        self.count = max(self.count, -(-(item + 1) * width(self.element) // 32))

    def rows(self):
        return [[bits >> 32 * index & 0xffffffff for bits in self.bits] for index in range(self.count)]

    def __str__(self):
        return f"v[{self.first}:{self.first + self.count - 1}]"


class Product:
    def __init__(self, name, lanes):
        result, size, depth, blocks, elements = re.fullmatch(r"v_\w+?_(\w+)_(\d+)x\d+x(\d+)_(?:(\d+)b_)?(\w+)",
                                                             name).groups()
        self.size, self.depth, self.blocks = int(size), int(depth), int(blocks or 1)
        self.a, self.b = Operand(4, elements.split("_")[0], lanes), Operand(12, elements.split("_")[-1], lanes)
        self.c, self.d = Operand(32, result, lanes), Operand(32, result, lanes)
        self.random = random.Random(name)
        self.left, self.right = (
            {(block, row, k): self.random.randint(-1, 2)
             for block in range(self.blocks) for row in range(self.size) for k in range(self.depth)} for _ in "ab")

    def put_results(self, place):
        for block in range(self.blocks):
            for i in range(self.size):
                for j in range(self.size):
                    addend = self.random.randint(-9, 9)
                    total = sum(self.left[block, i, k] * self.right[block, j, k] for k in range(self.depth))
                    self.c.put(*place(block, i, j), addend)
                    self.d.put(*place(block, i, j), addend + total)

    def mfma_input(self, block, row, k):
        per_lane = self.depth * self.size * self.blocks // 64
        return row + self.size * (block + self.blocks * (k // per_lane)), k % per_lane

    def mfma_output(self, block, i, j):
        if self.d.element == "f64" and self.blocks == 4:  # From AMD's matrix instruction calculator.
            return 16 * i + 4 * block + j, 0
        height = 1 if self.d.element == "f64" else 4
        blocks_per_item = -(-64 * height // self.size ** 2)
        rows_per_item = 64 // blocks_per_item // self.size
        groups = self.size // (height * rows_per_item)
        return (j + self.size * (i // height % rows_per_item + rows_per_item * (block % blocks_per_item)),
                i % height + height * (i // (height * rows_per_item) + groups * (block // blocks_per_item)))

    def check(self, chip, instruction, extra=()):
        """The buffer holds one row for each register: first those of C, which D replaces."""
        operands = [self.c, self.a, self.b, *extra]
        registers = [operand.first + index for operand in operands for index in range(operand.count)]
        step = f"v_add{'_nc' * chip.target.is_rdna}_u32 v2, {4 * chip.target.wave_size}, v2"
        loads = "".join(f"global_load_dword v{number}, v2, s[2:3]; {step};" for number in registers)
        stores = "".join(f"global_store_dword v2, v{number}, s[2:3]; {step};" for number in registers[:self.c.count])
        buffer = launch.input_buffer("u32", [word for operand in operands for row in operand.rows() for word in row])
        expected = launch.pack("u32", [word for row in self.d.rows() for word in row])
        buffer["buffer"]["expect"] = {"type": "u32", "data": expected.hex()}
        chip.passes(f"v_mov_b32 v2, v1; {loads} s_waitcnt 0; {instruction}; s_nop 15; s_nop 3; v_mov_b32 v2, v1;"
                    + stores, buffer=buffer)


@pytest.mark.parametrize("name", DENSE)
def test_dense(cdna, name):
    product = Product(name, 64)
    for key in product.left:
        product.a.put(*product.mfma_input(*key), product.left[key])
        product.b.put(*product.mfma_input(*key), product.right[key])
    product.put_results(product.mfma_output)
    product.check(cdna, f"{name} {product.d}, {product.a}, {product.b}, {product.c}")


@pytest.mark.parametrize("name", SPARSE)
def test_sparse(cdna, name):
    product = Product(name, 64)
    indices = Operand(20, "i2", 64)
    second_set = product.depth * product.size // 128
    for key in product.right:
        product.b.put(*product.mfma_input(*key), product.right[key])
    for row in range(product.size):
        for first in range(0, product.depth, 4):
            kept = sorted(product.random.sample(range(4), 2))
            lane, item = product.mfma_input(0, row, first)
            for number, k in enumerate(kept):
                product.a.put(lane, item // 2 + number, product.left[0, row, first + k])
                indices.put(lane, second_set + item // 2 + number, k)
            product.left.update({(0, row, first + k): 0 for k in range(4) if k not in kept})
    product.put_results(product.mfma_output)
    product.check(cdna, f"{name} {product.d}, {product.a}, {product.b}, {indices} abid:1", [indices])


@pytest.mark.parametrize("name", WMMA)
@pytest.mark.parametrize("lanes", [32, 64])
def test_wmma(rdna, rdna64, name, lanes):
    product = Product(name, lanes)
    for lane in range(lanes):
        for k in range(16):
            product.a.put(lane, k, product.left[0, lane % 16, k])
            product.b.put(lane, k, product.right[0, lane % 16, k])
    rows, items_per_register = lanes // 16, 32 // width(product.d.element)
    product.put_results(lambda _, i, j: (i % rows * 16 + j, i // rows * items_per_register))
    signed = "neg_lo:[1,1,0]" if "_iu" in name else ""
    product.check(rdna if lanes == 32 else rdna64,
                  f"{name} {product.d}, {product.a}, {product.b}, {product.c} {signed}")
