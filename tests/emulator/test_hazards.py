"""Each rule passes with exactly the wait that it needs, and fires with less."""

import pytest

COMPARE = "v_cmp_eq_u32 s[4:5], 0, v0"
XDL = "v_mfma_f32_32x32x8_f16 v[16:31], v[2:3], v[4:5], v[32:47]"
SGEMM = "v_mfma_f32_16x16x4_f32 v[16:19], v2, v3, 0"
DGEMM = "v_mfma_f64_16x16x4_f64 v[16:23], v[2:3], v[4:5], 0"
ALL_LANES = "v_cmpx_eq_u32 vcc, v0, v0"

CDNA_RULES = [
    ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0", "s_getreg_b32 s4, hwreg(HW_REG_MODE)", 2),
    ("v_cmp_eq_u32 vcc, 0, v0", "v_mov_b32 v2, src_vccz", 5),
    ("v_cmp_eq_u32 vcc, 0, v0", "v_div_fmas_f32 v2, v0, v0, v0", 4),
    ("v_readfirstlane_b32 s4, v0", "v_readlane_b32 s5, v0, s4", 4),
    ("v_mov_b32 v2, s2; s_nop 0; v_readfirstlane_b32 s2, v2", "global_load_dword v2, v1, s[2:3]", 5),
    (COMPARE, "v_cndmask_b32 v2, v0, v1, s[4:5]", 2),
    ("global_store_dwordx4 v1, v[4:7], s[2:3]", "v_mov_b32 v6, 0", 2),
    ("v_mov_b32 v2, 0", "v_mov_b32_dpp v3, v2 row_shr:1", 2),
    (ALL_LANES, "v_mov_b32_dpp v3, v0 row_shr:1", 5),
    (ALL_LANES, "v_readfirstlane_b32 s4, v0", 4),
    (ALL_LANES, "v_mov_b32 v2, exec_lo", 2),
    (ALL_LANES, XDL, 4),
    ("s_mov_b32 m0, 0", "s_movrels_b32 s4, s5", 1),
    ("s_mov_b32 m0, 0", "ds_read_addtid_b32 v2", 1),
    ("v_mov_b32 v2, 0", "v_readlane_b32 s4, v2, 0", 1),
    ("v_rcp_f32 v2, v0", "v_add_f32 v3, v2, v2", 1),
    ("v_mov_b32_sdwa v2, v0 dst_sel:WORD_1 dst_unused:UNUSED_PAD", "v_mov_b32 v3, v2", 1),
    ("v_fma_f16 v2, v0, v0, v0 op_sel:[0,0,0,1]", "v_mov_b32 v3, v2", 1),
    ("v_dot2_f32_f16 v2, v0, v0, v0", "v_mov_b32 v3, v2", 3),
    ("v_mov_b32 v2, 0", XDL, 2),
    (XDL, "v_mov_b32 v2, v20", 11),
    (XDL, "v_mov_b32 v20, 0", 11),
    (XDL, "v_mov_b32 v40, 0", 7),
    (XDL, "v_mfma_f32_16x16x16_f16 v[48:51], v[2:3], v[4:5], v[16:19]", 9),
    (XDL, "v_mfma_f32_16x16x16_f16 v[48:51], v[16:17], v[4:5], 0", 11),
    (SGEMM, "ds_write_b32 v1, v16", 10),
    (DGEMM, "v_mov_b32 v2, v16", 11),
    (DGEMM, "ds_write_b32 v1, v16", 18),
    ("s_load_dwordx2 s[4:5], s[2:3], 0", "s_load_dwordx2 s[2:3], s[0:1], 0", 1),
    ("global_load_dword v2, v1, s[2:3]", "global_load_dword v1, v0, s[2:3]", 1),
]


def spaced(first, second, wait_states):
    return ";".join([first, *["s_nop 0"] * wait_states, second])


@pytest.mark.parametrize("first, second, wait_states", CDNA_RULES)
def test_cdna_wait_states(cdna, first, second, wait_states):
    cdna.passes(spaced(first, second, wait_states))
    cdna.faults(spaced(first, second, wait_states - 1), "hazard")


@pytest.mark.parametrize("body", [
    "v_add_co_u32 v2, vcc, v0, v0; v_addc_co_u32 v3, vcc, v0, v0, vcc",
    "v_rcp_f32 v2, v0; v_sqrt_f32 v3, v2",
    "v_dot2_f32_f16 v2, v0, v0, v2; v_dot2_f32_f16 v2, v0, v0, v2",
    f"{XDL}; v_mfma_f32_32x32x8_f16 v[16:31], v[2:3], v[4:5], v[16:31]",
    f"{COMPARE}; s_nop 1; v_cndmask_b32 v2, v0, v1, s[4:5]",
])
def test_cdna_forwards_these(cdna, body):
    cdna.passes(body)


READ_BY_DPP = "v_mov_b32_dpp v3, v2 row_shr:1"


@pytest.mark.parametrize("body", [
    # Only the way round the loop is too short, and only after many laps.
    f"s_mov_b32 s4, 0; loop:; {READ_BY_DPP}; s_add_u32 s4, s4, 1; s_cmp_lt_u32 s4, 50; s_cbranch_scc1 loop;"
    "s_cmp_lt_u32 s4, 51; v_mov_b32 v2, 0; {}; s_cbranch_scc1 loop",
    # Only the last wave takes the short cut.
    "v_readfirstlane_b32 s4, v0; s_cmp_eq_u32 s4, 192; v_mov_b32 v2, 0; {}; s_cbranch_scc1 join; s_nop 1; join:;"
    + READ_BY_DPP,
    # Only in the last wave does the index lead to the register.
    "v_readfirstlane_b32 s4, v0; s_lshr_b32 s4, s4, 6; s_sub_u32 s4, 3, s4; s_set_gpr_idx_on s4, gpr_idx(DST);"
    "v_mov_b32 v2, 0; s_set_gpr_idx_off; {};" + READ_BY_DPP,
], ids=["loop", "branch", "index"])
def test_code_that_has_passed_is_audited_again_on_another_path(cdna, body):
    cdna.passes(body.format("s_nop 0"), items=256)
    cdna.faults(body.format(""), "hazard: a VALU result is used with DPP", items=256)


def test_the_audit_goes_on_where_paths_are_too_many_to_remember(on):
    """gfx12 remembers which SGPRs the VALU has read, and each of 1,024 workgroups reads another set."""
    chip = on("gfx1201")
    reads = "".join(f"s_bitcmp1_b32 ttmp9, {bit}; s_cbranch_scc0 skip{bit}; v_mov_b32 v2, s{10 + 2 * bit}; skip{bit}:;"
                    for bit in range(10))
    body = (f"{reads} s_cmp_eq_u32 ttmp9, 1023; s_cbranch_scc0 done; s_mov_b32 s10, 0; {{}}; v_mov_b32 v2, s10; done:")
    chip.passes(body.format("s_wait_alu 0xfffe"), workgroups=1024)
    chip.faults(body.format(""), "hazard: an SGPR that the VALU has read", workgroups=1024)


def test_clauses_may_overwrite_their_sources_without_xnack(cdna):
    cdna.passes("s_load_dwordx2 s[4:5], s[2:3], 0; s_load_dwordx2 s[2:3], s[0:1], 0", features=["-xnack"])


WMMA = "v_wmma_f32_16x16x16_f16 v[{}], v[16:23], v[16:23], 0"
ZERO_FACTORS = ";".join(f"v_mov_b32 v{number}, 0" for number in range(16, 24))


@pytest.mark.parametrize("first, remedy, second", [
    ("v_rcp_f32 v2, v0", "s_waitcnt_depctr 0xfff", "v_add_f32 v3, v2, v2"),
    ("v_rcp_f32 v2, v0; v_nop; v_nop; v_nop; v_nop; v_nop", "v_nop", "v_add_f32 v3, v2, v2"),
    ("v_cmpx_eq_u32 v0, v0", "v_mov_b32 v2, v2", "v_permlane16_b32 v2, v0, 0, 0"),
    (f"{ZERO_FACTORS}; {WMMA.format('8:15')}", "v_nop", "v_wmma_f32_16x16x16_f16 v[24:31], v[8:15], v[16:23], 0"),
    ("s_mov_b32 m0, 0; v_mov_b32 v3, v2", "s_waitcnt_depctr 0xfff", "lds_param_load v2, attr0.x wait_vdst:15"),
    ("s_mov_b32 m0, 0; ds_write_b32 v1, v2", "v_nop", "lds_param_load v2, attr0.x wait_vdst:0"),
])
def test_rdna_hazards(rdna, first, remedy, second):
    rdna.passes(f"{first}; {remedy}; {second}")
    rdna.faults(f"{first}; {second}", "hazard")


@pytest.mark.parametrize("first, remedy, second", [
    ("v_cndmask_b32 v2, v0, v1, s[4:5]; s_mov_b64 s[4:5], 0", "s_waitcnt_depctr 0xfffe", "s_mov_b32 s6, s4"),
    ("v_mov_b32 v2, 0; s_mov_b64 exec, -1; v_mov_b32 v3, 0", "s_waitcnt_depctr 0xfff", "v_add_f32 v4, v2, v3"),
])
def test_wave64_hazards(rdna, rdna64, first, remedy, second):
    rdna64.passes(f"{first}; {remedy}; {second}")
    rdna64.faults(f"{first}; {second}", "hazard")
    rdna.passes(f"{first}; {second}".replace("v1, s[4:5]", "v1, s4"))
