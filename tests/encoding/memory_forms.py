"""Forms of vector memory instructions and exports."""

import re

from encoding.forms import asm, ir, registers, same

DIMENSION_2D = 1 << 4


def data_files(chip):
    return "v" if chip.is_gfx11 else "va"


def cache_bits(row, chip):
    """Pairs of the IR's flag and the assembler's word. An atomic's glc says only that it has a result."""
    names = {"glc": "glc", "slc": "slc", "dlc": "dlc"} if chip.is_gfx11 else {"glc": "sc0", "slc": "nt", "dlc": "sc1"}
    return [("", "")] + [(flag, word) for flag, word in names.items() if flag != "glc" or "rmw" not in row.traits]


def result_choices(row, chip, file, count):
    """Each way to have a result or none, with the word that asks an atomic for one."""
    result = [registers(file, 20, count)] if int(count) else []
    if "rmw" not in row.traits:
        return [(result, "")]
    return [(result, "glc" if chip.is_gfx11 else "sc0"), ([], "")]


def ds(row, chip):
    if row.signature != "lds":
        yield same(row, ["v20"], [], "offset=8", "offset:8", trailing=["m0"])
        return
    count, *data_counts = row.arguments
    has_two_offsets = re.match("ds_(read|write)2", row.name)
    offset = "offset0:52 offset1:18" if has_two_offsets else "offset:4660"
    for file in data_files(chip):
        sources = ["v3"] + [registers(file, 6 + 4 * i, size) for i, size in enumerate(data_counts)]
        for results, _ in result_choices(row, chip, file, count):
            mnemonic = row.mnemonic
            if "_rtn_" in mnemonic and not results:
                continue
            if results and "rmw" in row.traits and "_rtn_" not in mnemonic:
                mnemonic = re.sub(r"_([a-z]+\d+)$", r"_rtn_\1", mnemonic)
            yield ir(row, results, sources, "offset=0x1234"), asm(row, results + sources, offset, mnemonic)


def flat(row, chip):
    addresses = {
        "flat": [("v[2:3]", [])],
        "global": [("v[2:3]", ["off"]), ("v3", ["s[6:7]"])],
        "scratch": [("v3", ["off"]), ("off", ["s7"]), ("v3", ["s7"]), ("off", ["off"])],
    }[row.format]
    offset = 4095 if row.format == "flat" else -4096
    # LLVM 22 rejects or misencodes some of the floating-point atomics on AGPRs.
    for file in "v" if re.search("atomic.*_b?f[136]", row.name) else data_files(chip):
        data = [registers(file, 8, row.arguments[1])] if int(row.arguments[1]) else []
        for results, returns in result_choices(row, chip, file, row.arguments[0]):
            if "csub" in row.name and not results:
                continue
            for address, base in addresses:
                for flag, word in cache_bits(row, chip):
                    yield same(
                        row, results, [address, *data, *base], f"offset={offset} {flag}",
                        f"offset:{offset} {returns} {word}"
                    )


def buffer(row, chip):
    if row.signature == "bare":
        yield same(row, [], [])
        if not chip.is_gfx11:
            yield same(row, [], [], "glc dlc", "sc0 sc1")
        return
    format_detail, format_word = ("aux=22", "format:22") if row.format == "mtbuf" else ("", "")
    addresses = [("off", "", "s9"), ("v3", "offen", "0"), ("v3", "idxen", "m0"), ("v[2:3]", "idxen offen", "s9")]
    for file in data_files(chip):
        data = [registers(file, 20, row.arguments[1])] if int(row.arguments[1]) else []
        for results, returns in result_choices(row, chip, file, row.arguments[0]):
            if "csub" in row.name and not results:
                continue
            for (address, kind, scalar), (flag, word) in zip(addresses, cache_bits(row, chip) + [("", "")]):
                sources = [address, "s[12:15]", scalar]
                yield (
                    ir(row, results, data + sources, f"{kind} offset=4095 {flag} {format_detail}"),
                    asm(row, (data or results) + sources, f"{format_word} {kind} offset:4095 {returns} {word}"),
                )
    if row.name == "buffer_load_dword" and not chip.is_gfx11:
        yield same(row, [], ["v3", "s[12:15]", "0"], "offen to_lds", "offen lds", trailing=["m0"])


def image_address_dwords(row):
    extra = {"mip": 1, "c": 1, "o": 1, "l": 1, "b": 1, "cl": 1, "d": 4}
    return 1 if "resinfo" in row.name else 2 + sum(extra.get(part, 0) for part in row.name.split("_"))


def mimg(row, chip):
    dmask = 3 if "cmpswap" in row.name else 1 if "rmw" in row.traits or "gather" in row.name else 11
    count = 4 if "gather" in row.name else bin(dmask).count("1")
    data = [registers("v", 20, count)] if row.signature == "image_write" else []
    sources = [registers("v", 2, image_address_dwords(row)), "s[8:15]"]
    sources += ["s[20:23]"] if row.signature == "image_sampled" else []
    for results, returns in result_choices(row, chip, "v", 0 if row.traits == "stores" else count):
        for flag, word in cache_bits(row, chip):
            yield (
                ir(row, results, data + sources, f"aux={dmask | DIMENSION_2D | 1 << 8} {flag}"),
                asm(row, (data or results) + sources, f"dmask:{dmask} dim:2D unorm {returns} {word}"),
            )
    if row.name == "image_load":
        for bit, word, result, address in (
            (9, "a16", "v20", "v2"), (10, "d16", "v20", "v[2:3]"), (11, "tfe", "v[20:21]", "v[2:3]"),
            (12, "lwe", "v20", "v[2:3]"),
        ):
            control = 1 | DIMENSION_2D | 1 << bit
            yield same(row, [result], [address, "s[8:15]"], f"aux={control}", f"dmask:1 dim:2D {word}")


def export(row, chip):
    yield ir(row, [], ["v1", "v2", "v3", "v4"], "aux=0x101"), "exp mrt1 v1, v2, v3, v4 done"
    yield ir(row, [], ["off", "v2", "off", "v4"], "aux=0x20c"), "exp pos0 off, v2, off, v4 row_en"


def ldsdir(row, chip):
    if row.name == "lds_param_load":
        yield ir(row, ["v5"], ["m0"], "aux=14 offset=9"), asm(row, ["v5", "attr3.z"], "wait_vdst:9")
    else:
        yield same(row, ["v5"], [], trailing=["m0"])


GENERATORS = {
    "ds": ds, "flat": flat, "global": flat, "scratch": flat, "mubuf": buffer, "mtbuf": buffer, "mimg": mimg,
    "exp": export, "ldsdir": ldsdir,
}
