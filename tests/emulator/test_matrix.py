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
OLD_DENSE = [
    ("gfx908", "v_mfma_f32_32x32x2_2b_bf16", "bf16"), ("gfx908", "v_mfma_f32_16x16x8_bf16", "bf16"),
    ("gfx908", "v_mfma_f32_4x4x1_16b_f32", "f32"), ("gfx90a", "v_mfma_f32_16x16x4_f32", "f32"),
    ("gfx90a", "v_mfma_i32_32x32x8_i8", "i8"), ("gfx90a", "v_mfma_f32_16x16x4_4b_bf16", "bf16_1k"),
    ("gfx90a", "v_mfma_f32_32x32x8_f16", "f16"), ("gfx90a", "v_mfma_f64_4x4x4_4b_f64", "f64"),
]
SHARED_WMMA = ["v_wmma_f32_16x16x16_f16", "v_wmma_bf16_16x16x16_bf16", "v_wmma_f32_16x16x16_fp8_bf8",
               "v_wmma_i32_16x16x16_iu4", "v_wmma_i32_16x16x32_iu4", "v_swmmac_f16_16x16x32_f16",
               "v_swmmac_i32_16x16x32_iu8", "v_swmmac_i32_16x16x32_iu4", "v_swmmac_i32_16x16x64_iu4"]
# The encodings of -1, 0, 1 and 2.
SMALL_NUMBERS = {"fp8": (0xc0, 0, 0x40, 0x48), "bf8": (0xc0, 0, 0x40, 0x44), "ocpfp8": (0xb8, 0, 0x38, 0x40),
                 "ocpbf8": (0xbc, 0, 0x3c, 0x40), "fp6": (0x28, 0, 0x08, 0x10), "bf6": (0x2c, 0, 0x0c, 0x10),
                 "fp4": (0xa, 0, 2, 4)}
MIXED_FORMATS = ["ocpfp8", "ocpbf8", "fp6", "bf6", "fp4"]


def with_ocp_floats(name):
    return re.sub(r"_(?=[bf][fp]8)", "_ocp", name)


def width(element):
    return int(re.search(r"\d+", element)[0])


def encode(element, value):
    if element in SMALL_NUMBERS:
        return SMALL_NUMBERS[element][value + 1]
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

    def mfma_input(self, block, row, k, element=None):
        """Given its element, a factor of eight registers has each half of K in four."""
        per_lane = self.depth * self.size * self.blocks // 64
        if element and per_lane * width(element) == 256:
            half, k = divmod(k, self.depth // 2)
            return row + self.size * (k // (per_lane // 2)), half * per_lane // 2 + k % (per_lane // 2)
        return row + self.size * (block + self.blocks * (k // per_lane)), k % per_lane

    def put_dense(self, place):
        for key in self.left:
            self.a.put(*place(*key, self.a.element), self.left[key])
            self.b.put(*place(*key, self.b.element), self.right[key])

    def put_sparse(self, place_a, place_b, first_index):
        """Keeps two of every four values of A, and returns the register that says which."""
        indices = Operand(20, "i2", len(self.a.bits))
        for key in self.right:
            self.b.put(*place_b(*key, self.b.element), self.right[key])
        for row in range(self.size):
            for first in range(0, self.depth, 4):
                kept = sorted(self.random.sample(range(4), 2))
                lane, item = place_a(0, row, first)
                for number, k in enumerate(kept):
                    self.a.put(lane, item // 2 + number, self.left[0, row, first + k])
                    indices.put(lane, first_index + item // 2 + number, k)
                self.left.update({(0, row, first + k): 0 for k in range(4) if k not in kept})
        return indices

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
        wait = "s_wait_loadcnt 0" if chip.target.generation >= 12 else "s_waitcnt 0"
        chip.passes(f"v_mov_b32 v2, v1; {loads} {wait}; {instruction}; s_nop 15; s_nop 3; v_mov_b32 v2, v1;" + stores,
                    buffer=buffer)


def dense_product(name):
    product = Product(name, 64)
    product.put_dense(product.mfma_input)
    product.put_results(product.mfma_output)
    return product


@pytest.mark.parametrize("mcpu, name", [
    *(("gfx942", name) for name in DENSE), ("gfx950", "v_mfma_f32_16x16x32_bf16"), ("gfx950", "v_mfma_i32_32x32x32_i8"),
    ("gfx950", "v_mfma_f32_16x16x32_fp8_bf8")])
def test_dense(on, mcpu, name):
    product = dense_product(with_ocp_floats(name) if mcpu == "gfx950" else name)
    product.check(on(mcpu), f"{name} {product.d}, {product.a}, {product.b}, {product.c}")


@pytest.mark.parametrize("mcpu, name, types", OLD_DENSE)
def test_older_spellings_in_agprs(on, mcpu, name, types):
    product = dense_product(name)
    sums = f"a[0:{product.c.count - 1}]"
    copies = [(f"v_accvgpr_write_b32 a{index}, v{32 + index};", f"v_accvgpr_read_b32 v{32 + index}, a{index};")
              for index in range(product.c.count)]
    before, after = map("".join, zip(*copies))
    mnemonic = re.match(r"\w+x\d+", name)[0] + types
    product.check(on(mcpu), f"{before} s_nop 1; {mnemonic} {sums}, {product.a}, {product.b}, {sums}; s_nop 15; s_nop 3;"
                  + after)


@pytest.mark.parametrize("mcpu, name, index_set", [
    *(("gfx942", name, 1) for name in SPARSE), ("gfx950", "v_smfmac_f32_16x16x64_f16", 1),
    ("gfx950", "v_smfmac_i32_32x32x64_i8", 0)])
def test_sparse(on, mcpu, name, index_set):
    product = Product(name, 64)
    indices = product.put_sparse(product.mfma_input, product.mfma_input,
                                 index_set * product.depth * product.size // 128)
    product.put_results(product.mfma_output)
    product.check(on(mcpu), f"{name} {product.d}, {product.a}, {product.b}, {indices} abid:{index_set}", [indices])


@pytest.mark.parametrize("shape, a, b", [("16x16x128", 0, 4), ("16x16x128", 2, 1), ("32x32x64", 3, 0)])
def test_scaled(on, shape, a, b):
    """A's scales are in the third byte of their register, and B's, which all double, in the second."""
    product = Product(f"v_mfma_f32_{shape}_{MIXED_FORMATS[a]}_{MIXED_FORMATS[b]}", 64)
    product.put_dense(product.mfma_input)
    scales = Operand(20, "i8", 64)
    for lane in range(64):
        scales.put(lane, 1, 128)
        scales.put(lane, 2, 127 + lane % 3)
    for _, row, k in product.left:
        product.left[0, row, k] *= 2 << (row + product.size * (k // 32)) % 3
    product.put_results(product.mfma_output)
    product.check(on("gfx950"), f"v_mfma_scale_f32_{shape}_f8f6f4 {product.d}, {product.a}, {product.b}, {product.c},"
                  f" v20, v20 op_sel:[0,1,0] op_sel_hi:[1,0,0] cbsz:{a} blgp:{b}", [scales])


def test_gfx90a_flushes_denormal_halves(on):
    body = "v_mov_b32 v6, 1; v_mov_b32 v7, 0; v_mov_b32 v8, 0x3c00; v_mov_b32 v9, 0; s_nop 1;" \
           "v_mfma_f32_4x4x4f16 v[2:5], v[6:7], v[8:9], 0"
    on("gfx90a").computes(body, [0] * 64)
    on("gfx942").computes(body, [encode("f32", 2 ** -24)] * 64)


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


def shared_place(bits, lanes):
    """For RDNA4, as AMD's matrix instruction calculator has it: `bits` are those of K that number a group of lanes."""
    def place(_block, row, k, _element=None):
        used = bits[:lanes // 32]
        group = sum((k >> bit & 1) << index for index, bit in enumerate(used))
        others = [bit for bit in range(6) if bit not in used]
        return 16 * group + row, sum((k >> bit & 1) << index for index, bit in enumerate(others))
    return place


@pytest.mark.parametrize("name", SHARED_WMMA)
@pytest.mark.parametrize("target_name", ["gfx1201", "gfx1201-wave64"])
def test_shared_wmma(on, target_name, name):
    chip = on(target_name)
    lanes = chip.target.wave_size
    product = Product(with_ocp_floats(name), lanes)
    is_sparse, bits = "swmmac" in name, width(product.a.element)
    dense_bits = {16: [2, 3], 8: [3, 2], 4: [3] if product.depth >> is_sparse == 16 else [4, 3]}[bits]
    if is_sparse:
        a_bits = [bit + 1 for bit in dense_bits]
        last = product.put_sparse(shared_place(a_bits, lanes), shared_place([*a_bits, 3][:2], lanes), 0)
    else:
        product.put_dense(shared_place(dense_bits, lanes))
        last = product.c
    product.put_results(lambda block, i, j: shared_place([3, 2], lanes)(block, j, i))
    signed = "neg_lo:[1,1,0]" if "_iu" in name else ""
    product.check(chip, f"{name} {product.d}, {product.a}, {product.b}, {last} {signed}", [last] * is_sparse)
