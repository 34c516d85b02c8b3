"""Forms of matrix instructions."""

import re

from encoding.forms import asm, ir, registers, same

ELEMENT_BITS = {"f32": 32, "i32": 32, "f16": 16, "bf16": 16, "iu8": 8, "fp8": 8, "bf8": 8, "iu4": 4}
# The values of cbsz and blgp for fp8, fp6 and fp4, with the dwords that a factor then takes.
FORMAT_DWORDS = {0: 8, 2: 6, 4: 4}


def wave_matrix_dwords(row, chip):
    """Of the result, a and b."""
    result, depth, factor = re.match(r"v_\w+?_(\w+)_16x16x(\d+)_([a-z]+\d+)", row.name).groups()
    if chip.generation == 11:
        return 256 // chip.wave_size, ELEMENT_BITS[factor] // 2, ELEMENT_BITS[factor] // 2

    def dwords(elements, type_name):
        return max(1, elements * ELEMENT_BITS[type_name] // 32 // chip.wave_size)

    b_elements = 16 * int(depth)
    a_elements = b_elements // 2 if row.signature.startswith("sparse") else b_elements
    return dwords(256, result), dwords(a_elements, factor), dwords(b_elements, factor)


def wave_matrix(row, chip):
    result, a, b = (registers("v", 32 * i, count) for i, count in enumerate(wave_matrix_dwords(row, chip)))
    is_sparse = row.signature.startswith("sparse")
    third, trailing = ("v100", [result]) if is_sparse else (result, [])
    yield same(row, [result], [a, b, third], trailing=trailing)
    if "_iu" in row.name:
        yield same(row, [result], [a, b + "{neg}", third], "clamp", "neg_lo:[0,1,0] clamp", trailing)
    if not is_sparse:
        yield same(row, [result], [a, b, "0"])
    elif "x64" not in row.name:
        yield same(row, [result], [a, b, third], "Part(index=1)", "index_key:1", trailing)
    if row.arguments[0] in ("f16", "bf16") and chip.generation == 11:
        yield same(row, [result], [a, b, result + "{high}"], suffix="op_sel:[0,0,1]")


def with_chosen_formats(row):
    result = registers("a", 0, row.arguments[-1] if row.signature == "scaled" else row.arguments[1])
    for a_format, b_format in (0, 2), (4, 0):
        factors = [registers("v", 32, FORMAT_DWORDS[a_format]), registers("a", 48, FORMAT_DWORDS[b_format])]
        formats, controls = f"cbsz={a_format} blgp={b_format}", f"cbsz:{a_format} blgp:{b_format}"
        if row.signature != "scaled":
            yield same(row, [result], [*factors, result], f"Mfma({formats})", controls)
            continue
        in_ir = ir(row, [result], [*factors, "v60", "v61", result], f"Mfma({formats} a_scale_byte=1 b_scale_byte=2)")
        yield in_ir, asm(row, [result, *factors, result, "v60", "v61"], f"op_sel:[1,0,0] op_sel_hi:[0,1,0] {controls}")


def matrix(row, chip):
    if "f8f6f4" in row.name:
        yield from with_chosen_formats(row)
        return
    _, result_dwords, source_dwords = row.arguments
    has_separate_agprs = chip.architecture == "cdna1"
    for result_file, a_file, b_file in ("aav", "ava") if has_separate_agprs else ("vvv", "aav", "vva"):
        result, a = registers(result_file, 0, result_dwords), registers(a_file, 32, source_dwords)
        if row.signature == "sparse":
            b = registers(b_file, 48, 2 * int(source_dwords))
            yield same(row, [result], [a, b, "v60"], "Mfma(cbsz=1 abid=2)", "cbsz:1 abid:2", trailing=[result])
            continue
        b = registers(b_file, 48, source_dwords)
        if not has_separate_agprs:
            yield same(row, [result], [a, b, "0"])
        controls = "cbsz:1 abid:2 " + ("neg:[1,1,0]" if "f64" in row.name and chip.has_sc_bits else "blgp:3")
        yield same(row, [result], [a, b, result], "Mfma(cbsz=1 abid=2 blgp=3)", controls)


GENERATORS = {"mfma": matrix}
