"""The verifier's rules for register banks, lane masks and m0."""

import itertools

import pytest

FILES = {"s": "s", "cond": "s", "mask": "s", "v": "v", "wave": "v", "a": "a"}


def values(first, dwords):
    return f"%{first}" if dwords == 1 else f"%{first}..{first + dwords - 1}"


def registers(file, first, dwords):
    return f"{file}{first}" if dwords == 1 else f"{file}[{first}:{first + dwords - 1}]"


@pytest.mark.parametrize("source, result", itertools.product(FILES, FILES))
def test_copy_between_banks(verify, target, source, result):
    dwords = target.wave_size // 32
    complaint = verify("selected", f"""b0:
        {values(0, dwords)}:{source} = copy 0*{dwords}
        {values(2, dwords)}:{result} = copy {values(0, dwords)}
        ret""")
    if "mask" in (source, result) and FILES[source] != FILES[result]:
        assert "a plain copy between a mask and a vector register" in complaint
    elif FILES[result] == "s" and FILES[source] != "s":
        assert "a plain copy from a vector register to a scalar one" in complaint
    else:
        assert complaint == ""


@pytest.mark.parametrize("bank, file", itertools.product(FILES, "sva"))
@pytest.mark.parametrize("set_apart", [False, True])
def test_bank_in_physical_register(verify, target, bank, file, set_apart):
    dwords = target.wave_size // 32
    complaint = verify("allocated", f"""b0:
        {values(0, dwords)}:{bank}@{registers(file, 4, dwords)} = copy 0*{dwords}
        ret""", "wave_registers=v4,v5" if set_apart else "")
    if FILES[bank] != file:
        assert "a value in a register that its bank cannot use" in complaint
    elif file == "v" and set_apart != (bank == "wave"):
        assert "a Wave value and a Vector value in each other's registers" in complaint
    else:
        assert complaint == ""


@pytest.mark.parametrize("dwords", [1, 2])
@pytest.mark.parametrize("definition", ["copy 0*{dwords}", "v_cmp_eq_u32 0, 1"])
def test_mask_width(verify, target, dwords, definition):
    complaint = verify("selected", f"b0:\n{values(0, dwords)}:mask = {definition.format(dwords=dwords)}\nret")
    assert ("a mask of the wrong width" in complaint) == (dwords != target.wave_size // 32)


@pytest.mark.parametrize("instruction", ["{} = v_readlane_b32 v0, 1", "v0 = v_writelane_b32 {}, 1, v0{{tied}}",
                                         "{} = s_load_dword s[0:1], off"])
def test_m0_is_never_data(verify, instruction):
    assert verify("physical", f"b0:\n{instruction.format('s2')}\ns_endpgm") == ""
    assert "m0 as the data" in verify("physical", f"b0:\n{instruction.format('m0')}\ns_endpgm")


@pytest.mark.parametrize("constant", ["0x3dcccccd", "0x3e22f983", "0x3f800000"])
def test_constant_in_mixed_precision(verify, constant):
    assert "no inline f16" in verify("selected", f"""b0:
        %0:v = copy 0
        %1:v = v_fma_mix_f32 %0, {constant}, %0
        ret""")
