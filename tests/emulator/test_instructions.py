"""Corners of the instruction set that compiled test suites seldom reach. Expected values follow the ISA manuals."""

import pytest

from corpuslib import launch

ONES = 0xffffffff
ROUND_MODE = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), {}; s_nop 1"
FLUSH = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0; s_nop 1"
NO_IEEE = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0; s_nop 1"


def f32(value):
    return int.from_bytes(launch.pack("f32", [value]), "little")


def with_inputs(body, inputs):
    """The inputs go in v4 onwards, and v2 starts as 0xaaaabbbb."""
    moves = "".join(f"v_mov_b32 v{4 + index}, {value:#x};" for index, value in enumerate(inputs))
    return f"v_mov_b32 v2, 0xaaaabbbb; {moves} s_nop 2; {body}"


@pytest.mark.parametrize("body, inputs, expected", [
    ("v_add_u32 v2, v4, v5 clamp", [ONES, 2], ONES),
    ("v_sub_i32 v2, v4, v5 clamp", [0x80000000, 1], 0x80000000),
    ("v_mad_i32_i24 v2, v4, v5, v6", [0x01ffffff, 5, 1], ONES - 3),
    ("v_bcnt_u32_b32 v2, v4, v5", [0xf0, 10], 14),
    ("v_bfe_i32 v2, v4, 4, 4", [0x80], ONES - 7),
    ("v_bfe_u32 v2, v4, 4, 32", [ONES], 0),
    ("v_perm_b32 v2, v4, v5, v6", [0x11223344, 0x85667788, 0x0c0d0904], 0x00ffff44),
    ("v_ffbh_i32 v2, v4", [0xffff0000], 16),
    ("v_msad_u8 v2, v4, v5, 1", [0x10203040, 0x00210044], 6),
    ("v_lerp_u8 v2, v4, v5, 1", [0x0101, 0x0202], 0x0102),
    ("v_lshl_add_u64 v[2:3], v[4:5], 5, 0", [3, 0], 3),
    ("v_add_u16 v2, v4, v5", [0x1ffff, 2], 1),
    ("v_mad_u16 v2, v4, v5, 1", [3, 4], 0xaaaa000d),
    ("v_mad_u16 v2, v4, v5, 1 op_sel:[1,0,0,1]", [0x30000, 4], 0x000dbbbb),
    ("v_pk_sub_i16 v2, v4, v5 op_sel:[1,0] op_sel_hi:[0,1] clamp", [0x00058000, 0x00010002], 0x80000003),
    ("v_pk_add_f16 v2, v4, 1.0 op_sel_hi:[1,0] neg_hi:[1,0]", [0x40004000], 0xbc004200),
    ("v_pk_add_f16 v2, v4, 1.0", [0x40004000], 0x40004200),
    ("v_pk_mov_b32 v[2:3], v[4:5], v[4:5] op_sel:[1,0]", [1, 2], 2),
    ("v_add_u32_sdwa v2, sext(v4), v5 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_1",
     [0xff00, 0x50000], 0xaa04bbbb),
    ("v_mov_b32_sdwa v2, v4 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", [0x80], 0xffff8000),
    ("v_fma_mixhi_f16 v2, -v4, v5, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", [0x40000000, f32(3)], 0xc500bbbb),
    ("v_add_f32 v2, -|v4|, 4.0 clamp", [f32(3.5)], f32(0.5)),
    ("v_add_f32 v2, v4, v4 mul:2", [f32(1)], f32(2)),
    (f"{FLUSH}; {NO_IEEE}; v_add_f32 v2, v4, v4 mul:2", [f32(1)], f32(4)),
    ("v_add_f32 v2, v4, v4", [1], 2),
    ("v_fmaak_f32 v2, v4, v4, 0xf0", [0], 0xf0),
    ("v_fmamk_f32 v2, v4, 0x81, v5", [f32(2), 0], 0x102),
    ("v_madak_f16 v2, v4, v4, 0xff", [0x3c00], 0x3c00),
    (f"{FLUSH}; v_add_f32 v2, v4, v4", [0x80000001], 0x80000000),
    (ROUND_MODE.format(1) + "; v_add_f32 v2, 1.0, v4", [f32(1e-20)], f32(1) + 1),
    (ROUND_MODE.format(3) + "; v_cvt_f32_u32 v2, v4", [ONES], 0x4f7fffff),
    (ROUND_MODE.format(2) + "; v_cvt_f32_u32 v2, v4", [0], 0),
    (ROUND_MODE.format(12) + "; v_cvt_f16_f32 v2, v4", [f32(1e6)], 0x7bff),
    ("v_cvt_f16_f32 v2, v4", [f32(65520)], 0x7c00),
    ("v_cvt_f16_f32 v2, v4", [f32(1.5 * 2 ** -24)], 2),
    ("v_cvt_i32_f32 v2, v4", [f32(-1e20)], 0x80000000),
    ("v_cvt_u32_f32 v2, v4", [0x7fc00000], 0),
    ("v_cvt_pknorm_i16_f32 v2, v4, v5", [f32(-2), f32(0.25)], 0x20008001),
    ("v_min_f32 v2, v4, 1.0", [0x7fc00000], f32(1)),
    ("v_min_f32 v2, v4, 1.0", [0x7f800001], 0x7fc00001),
    (f"{NO_IEEE}; v_min_f32 v2, v4, 1.0", [0x7f800001], f32(1)),
    ("v_min_f32 v2, 0, v4", [0x80000000], 0x80000000),
    ("v_fract_f32 v2, v4", [f32(-1e-20)], 0x3f7fffff),
    ("v_rndne_f32 v2, v4", [f32(-0.5)], 0x80000000),
    ("v_sin_f32 v2, v4", [f32(0.5)], 0),
    ("v_cos_f32 v2, v4", [f32(1000.25)], 0),
    ("v_rcp_f32 v2, v4", [0x00400000], 0x7f800000),
    ("v_mul_legacy_f32 v2, 0, v4", [0x7f800000], 0),
    ("v_cubeid_f32 v2, v4, v5, 0", [f32(1), f32(-2)], f32(3)),
    ("v_cvt_pk_fp8_f32 v2, v4, v5", [f32(240), f32(-1e3)], 0xaaaa807f),
    ("v_cvt_pk_bf8_f32 v2, v4, v5 op_sel:[0,0,1]", [f32(1), f32(-0.0)], 0x0040bbbb),
    ("v_cvt_sr_fp8_f32 v2, v4, v5 op_sel:[0,0,1,0]", [f32(1.01), ONES], 0xaaaa41bb),
    ("v_cvt_f32_fp8_sdwa v2, v4 src0_sel:BYTE_2", [0x810000], f32(-2 ** -10)),
    ("v_dot4_i32_i8 v2, v4, v5, 1", [0x01ff0203, 0x04050607], 33),
    ("v_dot8_u32_u4 v2, v4, v4, v4 clamp", [ONES], ONES),
    ("v_dot2_f32_f16 v2, v4, v5, 1.0", [0x40003c00, 0x44004200], f32(12)),
    ("s_set_gpr_idx_on 1, gpr_idx(SRC0); v_mov_b32 v2, v4; s_set_gpr_idx_off", [7, 8], 8),
    ("v_swap_b32 v2, v4", [9], 9),
])
@pytest.mark.parametrize("items", [1, 11])
def test_cdna_vector(cdna, body, inputs, expected, items):
    """A single lane has its own way through the emulator."""
    cdna.computes(with_inputs(body, inputs), [expected] * items)


@pytest.mark.parametrize("body, inputs, expected", [
    ("v_add_nc_u16 v2.l, v4.l, v5.h", [1, 0x20000], 0xaaaa0003),
    ("v_mul_f16 v2.h, v4.h, 2.0", [0x42000000], 0x4600bbbb),
    ("v_minmax_u32 v2, v4, v5, v6", [9, 5, 7], 7),
    ("v_dot4_i32_iu8 v2, v4, v5, 0 neg_lo:[1,0,0]", [0xff, 0xff], ONES - 254),
    ("s_mov_b32 m0, 1; v_movrels_b32 v2, v4", [7, 8], 8),
    ("v_dual_mov_b32 v5, v4 :: v_dual_add_nc_u32 v2, v5, v4", [1, 20], 21),
    ("s_mov_b32 vcc_hi, 5; v_cmp_eq_u32 vcc_lo, v4, v4; v_mov_b32 v2, vcc_hi", [], 5),
    ("ds_store_b32 v1, v4; ds_load_u16_d16_hi v2, v1; s_waitcnt 0", [0x1234], 0x1234bbbb),
    ("ds_store_b32 v1, v4; ds_cmpstore_b32 v1, v5, v4; ds_load_b32 v2, v1; s_waitcnt 0", [3, 9], 9),
])
def test_rdna_vector(rdna, body, inputs, expected):
    rdna.computes(with_inputs(body, inputs), [expected] * 11, features=["+real-true16"])


SATURATE = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1; s_nop 1"
QUIET_NAN, SIGNALLING_NAN = 0x7fc00000, 0x7f800001


def on_scalars(body):
    """The inputs are in s4 and s5, and the result goes from s6 to v2."""
    return f"v_readfirstlane_b32 s4, v4; v_readfirstlane_b32 s5, v5; {body}; v_mov_b32 v2, s6"


@pytest.mark.parametrize("name, body, inputs, expected", [
    ("gfx90a", "v_mad_f32 v2, v4, v4, v5", [f32(1 + 2 ** -12), f32(-1)], f32(2 ** -11)),
    ("gfx908", "v_mad_u64_u32 v[2:3], s[4:5], 1, 1, v[1:2]; v_mov_b32 v2, v3", [], 0xaaaabbbb),
    ("gfx950", "v_bitop3_b32 v2, v4, v5, v6 bitop3:0xca", [0xff00, 0x1234, 0x5678], 0x1278),
    ("gfx950", "v_cvt_pk_bf16_f32 v2, v4, v5", [0x3f808000, 0x3f818000], 0x3f823f80),
    ("gfx950", "v_cvt_pk_fp8_f32 v2, v4, v5", [f32(448), f32(-480)], 0xaaaaff7e),
    ("gfx950", "v_cvt_scalef32_pk_fp8_f32 v2, v4, v5, 4.0 op_sel:[0,0,0,1]", [f32(4), f32(-0.0)], 0x8038bbbb),
    ("gfx950", f"{SATURATE}; v_cvt_scalef32_pk_bf8_f32 v2, v4, v5, 1.0", [0x7f800000, f32(-1e9)], 0xaaaafb7b),
    ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v2, v4, -v5, 1.0 op_sel:[0,0,1,0]", [f32(100), f32(1.5)], 0xaaaab7bb),
    ("gfx950", "v_cvt_scalef32_pk_f16_fp4 v2, v4, 2.0 op_sel:[0,1,0]", [0x00f10000], 0xca003c00),
    ("gfx950", "v_cvt_scalef32_pk32_f32_fp6 v[16:47], v[4:9], 0.5; v_mov_b32 v2, v21", [0xc0000000, 7], f32(3.75)),
    ("gfx950", "v_cvt_sr_bf16_f32 v2, v4, v5", [0x3f800001, ONES], 0xaaaa3f81),
    ("gfx950", "v_maximum3_f32 v2, v4, v5, v4", [f32(1), QUIET_NAN], QUIET_NAN),
    ("gfx950", "v_ashr_pk_i8_i32 v2, v4, v5, 1", [1000, ONES - 5], 0xaaaafd7f),
    ("gfx1030", "v_fma_legacy_f32 v2, v4, 0, 1.0", [QUIET_NAN], f32(1)),
    ("gfx1030", "v_add_f16 v2, v4, v4", [0x3c00], 0xaaaa4000),
    ("gfx1151", on_scalars("s_mul_f16 s6, s4, s5"), [0x12344000, 0x4200], 0x4600),
    ("gfx1151", on_scalars("s_cvt_hi_f32_f16 s6, s4"), [0x40000000], f32(2)),
    ("gfx1151", on_scalars("s_cmp_nge_f32 s4, s5; s_cselect_b32 s6, 1, 0"), [QUIET_NAN, 0], 1),
    ("gfx1151", on_scalars("s_max_f32 s6, s4, s5"), [SIGNALLING_NAN, 0], QUIET_NAN | 1),
    ("gfx1201", on_scalars("s_mov_b32 exec_lo, 0; v_s_rcp_f32 s6, -s4; s_mov_b32 exec_lo, 2047"), [f32(4)], f32(-0.25)),
    ("gfx1201", "v_max_num_f32 v2, v4, v5", [SIGNALLING_NAN, f32(1)], f32(1)),
    ("gfx1201", "v_minimum_f32 v2, v4, v5", [f32(1), SIGNALLING_NAN], QUIET_NAN | 1),
    ("gfx1201", "v_add_f32 v2, v4, v4 mul:2", [f32(1)], f32(4)),
    ("gfx1201", "v_add_f32 v2, v4, v4 clamp", [QUIET_NAN], 0),
    ("gfx1201", "v_cvt_f32_fp8 v2, v4 byte_sel:1", [0x7e00], f32(448)),
    ("gfx1201", "v_dot4_f32_fp8_bf8 v2, v4, v5, 1.0", [0x4038, 0x4240], f32(9)),
    ("gfx1201", "s_load_i8 s4, s[2:3], 1; s_wait_kmcnt 0; v_mov_b32 v2, s4", [], 0xffffffcd),
    ("gfx1201", "ds_store_b32 v1, v4; ds_cond_sub_u32 v1, v5; ds_load_b32 v2, v1; s_wait_dscnt 0", [3, 9], 3),
    ("gfx1201", "scratch_store_b32 off, v4, off offset:4; scratch_load_b32 v2, v5, off offset:8; s_wait_loadcnt 0",
     [7, ONES - 3], 7),
])
def test_vector_on_other_chips(on, name, body, inputs, expected):
    on(name).computes(with_inputs(body, inputs), [expected] * 11)


@pytest.mark.parametrize("body, value, scc", [
    ("s_add_i32 s4, 0x7fffffff, 1", 0x80000000, 1),
    ("s_add_u32 s4, 0x7fffffff, 1", 0x80000000, 0),
    ("s_subb_u32 s4, 1, 1", ONES, 1),
    ("s_mul_i32 s4, 0, 5", 0, 1),
    ("s_bfm_b32 s4, 0, 3", 0, 1),
    ("s_ff1_i32_b64 s4, 0", ONES, 1),
    ("s_bfe_i32 s4, -16, 0x40002", ONES - 3, 1),
    ("s_bfe_u32 s4, -1, 0x200000", ONES, 1),
    ("s_lshl2_add_u32 s4, 2.0, 1", 1, 1),
    ("s_abs_i32 s4, 0x80000000", 0x80000000, 1),
    ("s_wqm_b32 s4, 0x2010", 0xf0f0, 1),
    ("s_movk_i32 s4, 0x8000; s_cmpk_eq_u32 s4, 0x8000", 0xffff8000, 0),
    ("s_mov_b64 s[4:5], 0x80000000; s_lshr_b64 s[4:5], s[4:5], 32", 0, 0),
    ("s_ashr_i64 s[4:5], 0x80000000, 32", ONES, 1),
])
def test_scalar(chip, body, value, scc):
    """SCC starts as 1."""
    chip.computes(f"s_cmp_eq_u32 0, 0; {body}; s_cselect_b32 s5, 1, 0; v_mov_b32 v2, s4; v_writelane_b32 v2, s5, 1",
                  [value, scc])


KEPT = 99


@pytest.mark.parametrize("body, source", [
    ("v_mov_b32_dpp v2, v0 quad_perm:[3,2,1,0]", lambda lane: lane ^ 3),
    ("v_mov_b32_dpp v2, v0 row_shr:2", lambda lane: lane - 2 if lane % 16 >= 2 else KEPT),
    ("v_mov_b32_dpp v2, v0 row_shl:2 bound_ctrl:1", lambda lane: lane + 2 if lane % 16 < 14 else 0),
    ("v_mov_b32_dpp v2, v0 row_ror:1 bank_mask:1",
     lambda lane: lane - lane % 16 + (lane - 1) % 16 if lane % 16 < 4 else KEPT),
    ("ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,4); s_waitcnt 0", lambda lane: lane ^ 4),
    ("ds_permute_b32 v2, v1, v0 offset:4; s_waitcnt 0", None),
])
def test_cross_lane(chip, body, source):
    span = 32 if chip.target.is_rdna else 64
    source = source or (lambda lane: lane - lane % span + (lane - 1) % span)
    chip.computes(f"v_mov_b32 v2, {KEPT}; s_nop 1; {body}", [source(lane) for lane in range(chip.target.wave_size)])


def test_cdna_row_broadcast(cdna):
    cdna.computes(f"v_mov_b32 v2, {KEPT}; s_nop 1; v_mov_b32_dpp v2, v0 row_bcast:31 row_mask:0xc",
                  [KEPT] * 32 + [31] * 32)


@pytest.mark.parametrize("body, source", [
    ("v_mov_b32_dpp v2, v0 dpp8:[7,6,5,4,3,2,1,0]", lambda lane: lane ^ 7),
    ("v_permlanex16_b32 v2, v0, 0, 0", lambda lane: (lane & ~15) ^ 16),
    ("v_permlane64_b32 v2, v0", lambda lane: lane ^ 32),
])
def test_rdna_cross_lane(rdna64, body, source):
    rdna64.computes(body, [source(lane) for lane in range(64)])


@pytest.mark.parametrize("name, body, source", [
    ("gfx950", "v_permlane16_swap_b32 v2, v3", lambda lane: 100 + lane - 16 if lane & 16 else lane),
    ("gfx950", "v_permlane32_swap_b32 v3, v2", lambda lane: lane if lane & 32 else 100 + lane + 32),
    ("gfx1030-wave64", "v_lshlrev_b32 v3, 2, v3; ds_bpermute_b32 v2, v3, v0; s_waitcnt 0",
     lambda lane: lane & 32 | (lane + 100) % 32),
    ("gfx1201-wave64", "v_lshlrev_b32 v3, 2, v3; ds_bpermute_b32 v2, v3, v0; s_wait_dscnt 0",
     lambda lane: (lane + 100) % 64),
    ("gfx1201-wave64", "v_permlanex16_var_b32 v2, v0, v3", lambda lane: (lane & ~15 ^ 16) + (lane + 100) % 16),
])
def test_cross_lane_on_other_chips(on, name, body, source):
    add = "v_add_nc_u32" if on(name).target.is_rdna else "v_add_u32"
    on(name).computes(f"v_mov_b32 v2, v0; {add} v3, 100, v0; s_nop 1; {body}", [source(lane) for lane in range(64)])


@pytest.mark.parametrize("bits", [16, 8, 4])
def test_transposing_loads(on, bits):
    """Each lane stores eight bytes that start with its number, so a group of 16 holds a matrix of 16 columns."""
    def stored(lane):
        return (lane + 0x01234500) * 0x100000001

    def column(lane):
        matrix = sum(stored(lane - lane % 16 + part) << 64 * part for part in range(16))
        return sum((matrix >> bits * (16 * row + lane % 16)) % 2 ** bits << bits * row for row in range(32 // bits))

    body = ("v_add_u32 v4, 0x01234500, v0; v_mov_b32 v5, v4; v_lshlrev_b32 v6, 3, v0; ds_write_b64 v6, v[4:5];"
            f"ds_read_b64_tr_b{bits} v[2:3], v6; s_waitcnt 0")
    on("gfx950").computes(body, [column(lane) for lane in range(64)])
    on("gfx950").faults(body, "needs all lanes", items=63)


@pytest.mark.parametrize("name, result", [("gfx1201", "v[2:5]"), ("gfx1201-wave64", "v[2:3]")])
def test_transposing_global_load(on, name, result):
    """The buffer's halves count up, and the first register gets two rows of a block of 8 by 8."""
    first = [lane % 32 // 8 * 64 + lane // 32 * 32 + lane % 8 for lane in range(on(name).target.wave_size)]
    on(name).passes(f"v_lshlrev_b32 v6, 4, v0; global_load_tr_b128 {result}, v6, s[2:3]; s_wait_loadcnt 0;"
                    "global_store_b32 v1, v2, s[2:3]",
                    buffer={"buffer": {**launch.output_buffer("u32", [low | low + 8 << 16 for low in first])["buffer"],
                                       **launch.input_buffer("u16", range(256))["buffer"]}})


def test_wide_loads_into_lds(on):
    body = ("v_lshlrev_b32 v4, 4, v0; v_add_u32 v5, 7, v0; global_store_dword v4, v5, s[2:3] offset:8; s_mov_b32 m0, 0;"
            "s_nop 0; global_load_lds_dwordx3 v4, s[2:3]; s_waitcnt 0; ds_read_b32 v2, v4 offset:8; s_waitcnt 0;"
            "v_cmp_ne_u32 vcc, v2, v5; s_cbranch_vccz 1; s_trap 2")
    on("gfx950").passes(body)


def test_inactive_lanes_are_not_read(rdna):
    body = (f"v_mov_b32 v2, {KEPT}; v_add_nc_u32 v3, 1, v0; s_mov_b32 exec_lo, 2;"
            "v_mov_b32_dpp v2, v3 row_shr:1 {}; s_mov_b32 exec_lo, 3")
    rdna.computes(body.format(""), [KEPT, KEPT])
    rdna.computes(body.format("bound_ctrl:1"), [KEPT, 0])
    rdna.computes(body.format("fi:1"), [KEPT, 1])


def descriptor(target, size_bytes, flags=0):
    return (f"s_mov_b64 s[4:5], s[2:3]; s_mov_b32 s6, {size_bytes};"
            f"s_mov_b32 s7, {target.raw_buffer_flags | flags:#x}")


def test_buffer_range_check(chip):
    chip.computes(f"{descriptor(chip.target, 8)}; buffer_load_dword v2, v1, s[4:7], 0 offen; s_waitcnt 0",
                  [0xcdcdcdcd] * 2 + [0] * 2)


def test_typed_buffer_load(cdna, rdna):
    load = "tbuffer_load_format_xy v[2:3], off, s[4:7], 0 format:[{}]; s_waitcnt 0"
    for chip, name in ((cdna, "BUF_DATA_FORMAT_8_8,BUF_NUM_FORMAT_UNORM"), (rdna, "BUF_FMT_8_8_UNORM")):
        chip.computes(f"{descriptor(chip.target, 4)}; {load.format(name)}", [f32(0xcd / 255)])


def test_a_d16_load_keeps_the_other_half_only_without_ecc(cdna):
    body = "v_mov_b32 v2, -1; global_load_ubyte_d16 v2, v1, s[2:3]; s_waitcnt 0"
    cdna.computes(body, [0xffff00cd], features=["-sramecc"])
    cdna.computes(body, [0xcd], features=["+sramecc"])


@pytest.mark.parametrize("name", ["gfx1030", "gfx1100", "gfx1201"])
def test_the_cycle_counter_counts_instructions(on, name):
    on(name).computes("s_getreg_b32 s4, hwreg(29, 0, 20); s_nop 0; s_nop 0; s_getreg_b32 s5, hwreg(29, 0, 20);"
                      "s_sub_u32 s4, s5, s4; v_mov_b32 v2, s4", [3])
