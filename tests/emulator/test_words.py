"""The emulator runs what the words say, where LLVM's disassembly says less."""

import pytest

from corpuslib import launch

TENTH = 0x3dcccccd


def f32(value):
    return int.from_bytes(launch.pack("f32", [value]), "little")


@pytest.mark.parametrize("words, expected", [
    # v_fma_mix_f32 v2, v4, LITERAL, 0 op_sel_hi:[1,0,0]
    (f"0xcc200002, 0x0a01ff04, {TENTH:#x}", f32(0.2)),
    (f"0xcc200002, 0x0a01ff04, {f32(123.0):#x}", f32(246.0)),
    # The same with op_sel:[0,1,0] op_sel_hi:[1,1,0], which takes the literal's upper half.
    ("0xcc201002, 0x1a01ff04, 0x42001234", f32(6.0)),
    # v_add_nc_u16 v2, v4, LITERAL op_sel:[0,1,0]
    ("0xd7031002, 0x0001ff04, 0x00050001", 0x4005),
    # v_add_nc_u16 v2, v4, 1.0, where the inline constant has the bits of an f32.
    ("0xd7030002, 0x0001e504", 0x4000),
    ("0xd7030002, 0x0001ff04, 0x3c00", 0x7c00),
    # v_fmaak_f32 v2, 0, v4, LITERAL
    ("0x5a040880, 0xf2", 0xf2),
])
def test_constants_come_from_the_words(rdna, words, expected):
    rdna.computes(f"v_mov_b32 v2, 0; v_mov_b32 v4, 0x4000; .long {words}", [expected])


@pytest.mark.parametrize("target, plain, hiding", [
    ("gfx1100", "0xd71c0002, 0x00020904", "0xd71c0202, 0x00020904"),  # v_ldexp_f32 with abs on its integer
    ("gfx1100", "0xd7030002, 0x00020904", "0xd7030002, 0x20020904"),  # v_add_nc_u16 with neg
    ("gfx950", "0xd2680002, 0x00020904", "0xd2680802, 0x00020904"),  # v_cvt_pk_bf16_f32 with op_sel
    ("gfx942", "0xdc508000, 0x02020001", "0xdc508000, 0x02020701"),  # global_load_dword with a data register
])
def test_bits_that_the_text_leaves_out_are_a_fault(on, target, plain, hiding):
    on(target).passes(f".long {plain}")
    on(target).faults(f".long {hiding}", "illegal instruction: its words have bits set")


def test_a_reserved_selection_is_no_instruction(cdna):
    cdna.faults(".long 0x5336c0f9, 0x0f002605", "unknown instruction")


def test_words_that_differ_only_in_registers_keep_their_own(rdna):
    rdna.computes("v_mov_b32 v8, 1; v_mov_b32 v16, 2; v_mov_b32 v200, 5; v_sub_nc_u32 v24, v16, v8;"
                  "v_sub_nc_u32 v8, v200, v24; v_sub_nc_u32 v2, v8, v16", [2], vgprs=256)
    # v_lshlrev_b64 into v[254:255], and into a pair that would start at the last register.
    rdna.passes(".long 0xd73c00fe, 0x00020881", vgprs=256)
    rdna.faults(".long 0xd73c00fe, 0x00020881, 0xd73c00ff, 0x00020881", "beyond the descriptor", vgprs=256)


def test_sparse_indices_must_be_in_a_vector_register(cdna):
    cdna.passes(".long 0xd3ff0810, 0x04121508")
    cdna.faults(".long 0xd3ff0810, 0x01f61508", "illegal instruction")


def test_a_mix_takes_only_inline_floats_that_a_half_holds(cdna):
    cdna.computes("v_mov_b32 v4, 0x4000; v_fma_mix_f32 v2, v4, 2.0, 0 op_sel_hi:[1,0,0]", [f32(4.0)])
    cdna.faults("v_fma_mix_f32 v2, v4, 0.15915494, 0 op_sel_hi:[1,0,0]", "no known value")


@pytest.mark.parametrize("body, modifier", [
    ("v_cvt_i32_f32 v2, v4 clamp", "clamp"),
    ("v_cvt_pkrtz_f16_f32 v2, v4, v5 mul:2", "omod"),
    ("v_mad_u32_u16 v2, v4, v5, v6 op_sel:[0,0,1,0]", "op_sel"),
])
def test_a_modifier_is_never_ignored(cdna, body, modifier):
    cdna.faults(body, f"does not have the modifier {modifier}")
