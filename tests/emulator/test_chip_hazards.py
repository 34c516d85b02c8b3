"""The hazards that only some chips have: each passes with its remedy, and fires without."""

import pytest

DGEMM = "v_mfma_f64_16x16x4f64 v[16:23], v[2:3], v[4:5], 0"
OLD_XDL = "v_mfma_f32_16x16x16f16 a[0:3], v[2:3], v[4:5], a[8:11]"
NEW_XDL = "v_mfma_f32_32x32x16_f16 v[16:31], v[4:7], v[8:11], 0"
MIXED = "v_mfma_f32_16x16x128_f8f6f4 v[16:19], v[4:7], v[8:{}], 0 cbsz:4 blgp:{}"
ALL_LANES = "v_cmpx_eq_u32 vcc, v0, v0"
LOAD = "global_load_dword v2, v1, s[2:3]"

WAIT_STATES = [
    ("gfx908", "v_mov_b32 v2, 0", OLD_XDL, 2),
    ("gfx908", "v_mov_b32 v2, 0", "v_accvgpr_write_b32 a0, v2", 2),
    ("gfx908", ALL_LANES, "v_accvgpr_write_b32 a0, v0", 4),
    ("gfx908", "v_accvgpr_write_b32 a8, v0", OLD_XDL, 1),
    ("gfx908", "v_accvgpr_write_b32 a8, v0", "v_accvgpr_read_b32 v2, a8", 3),
    ("gfx908", OLD_XDL, "v_accvgpr_read_b32 v6, a1", 10),
    ("gfx908", OLD_XDL, "v_accvgpr_write_b32 a1, v0", 7),
    ("gfx908", OLD_XDL, "v_accvgpr_write_b32 a9, v0", 5),
    ("gfx908", OLD_XDL, "v_mfma_f32_4x4x1f32 a[16:19], a0, v2, a[16:19]", 4),
    ("gfx908", OLD_XDL, "v_mfma_f32_4x4x1f32 a[16:19], v2, v2, a[2:5]", 2),
    ("gfx908", "v_accvgpr_read_b32 v2, a0", "ds_write_b32 v1, v2", 2),
    ("gfx908", "v_mov_b32 v2, 0; v_accvgpr_read_b32 v3, a0", "ds_write_b32 v1, v2", 1),
    ("gfx90a", "global_store_dwordx4 v1, v[4:7], s[2:3]", "v_mov_b32 v6, 0", 1),
    ("gfx90a", OLD_XDL, "v_accvgpr_read_b32 v6, a1", 11),
    ("gfx90a", OLD_XDL, "ds_read_b32 a9, v1", 7),
    ("gfx90a", ALL_LANES, LOAD, 5),
    ("gfx90a", "ds_read_b32 v2, v1; s_waitcnt lgkmcnt(0)", "v_mov_b32_dpp v3, v2 row_shr:1", 1),
    ("gfx90a", "v_mfma_f32_16x16x4f32 v[16:19], v2, v3, v[20:23]", "v_mov_b32 v20, 0", 7),
    ("gfx90a", OLD_XDL, "v_mfma_f32_4x4x1f32 a[16:19], v2, v2, a[2:5]", 8),
    ("gfx90a", OLD_XDL, "v_mfma_f64_4x4x4f64 a[16:17], v[2:3], v[4:5], a[2:3]", 9),
    ("gfx90a", f"v_mov_b32 v6, 0; {DGEMM}", "ds_write_b32 v1, v6", 1),
    ("gfx90a", DGEMM, "v_fma_f64 v[6:7], v[8:9], v[8:9], v[8:9]", 2),
    ("gfx950", NEW_XDL, "v_mov_b32 v2, v20", 12),
    ("gfx950", NEW_XDL, "v_mfma_f32_16x16x32_f16 v[48:51], v[4:7], v[8:11], v[16:19]", 10),
    ("gfx950", DGEMM, "v_mov_b32 v6, v16", 19),
    ("gfx950", DGEMM, "v_mfma_f64_4x4x4f64 v[6:7], v[2:3], v[4:5], v[16:17]", 17),
    ("gfx950", MIXED.format(11, 4), "v_mov_b32 v2, v16", 8),
    ("gfx950", MIXED.format(15, 0), "v_mov_b32 v2, v16", 12),
    ("gfx950", MIXED.format(15, 0), "v_mfma_f32_16x16x32_f16 v[16:19], v[4:7], v[8:11], v[16:19]", 10),
    ("gfx950", "v_mov_b32 v2, 0", "v_permlane32_swap_b32 v2, v3", 2),
    ("gfx950", ALL_LANES, "v_permlane16_swap_b32 v2, v3", 4),
    ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v2, v0, v0, 1.0", "v_mov_b32 v3, v2", 1),
    ("gfx9-4-generic", "v_mfma_f32_32x32x8_f16 v[16:31], v[2:3], v[4:5], 0", "v_mov_b32 v2, v20", 12),
    ("gfx1010", "s_load_dwordx2 s[4:5], s[2:3], 0", "s_load_dwordx2 s[2:3], s[0:1], 0", 1),
    ("gfx1030", "global_atomic_fmin v1, v0, s[2:3]", "s_denorm_mode 3", 3),
]


@pytest.mark.parametrize("name, first, second, wait_states", WAIT_STATES)
def test_wait_states(on, name, first, second, wait_states):
    def spaced(count):
        return ";".join([first, *["s_nop 0"] * count, second])

    on(name).passes(spaced(wait_states))
    on(name).faults(spaced(wait_states - 1), "hazard")


# With no lane active, descriptors are not read.
NO_LANES = "s_mov_b32 exec_lo, 0"
LONG_IMAGE = "image_sample_d v2, [v4, v6, v8, v10, v12, v14], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D"
READ_S4 = "v_mov_b32 v2, s5"

# The last column is a chip that needs no remedy.
REMEDIES = [
    ("gfx1010", "v_cmpx_eq_u32 v0, v0; v_nop", "v_mov_b32 v2, v2", "v_permlane16_b32 v2, v0, 0, 0", "gfx1030"),
    ("gfx1010", LOAD, "s_waitcnt_depctr 0xffe3", "s_mov_b32 s2, 0", "gfx1030"),
    ("gfx1010", "ds_write_b32 v1, v0; s_nop 7", "v_nop", "s_mov_b32 exec_lo, 1", "gfx1030"),
    ("gfx1010", "s_load_dword s4, s[2:3], 0; s_nop 7", "s_mov_b32 null, 0", "v_readfirstlane_b32 s2, v0", "gfx1030"),
    ("gfx1010", "s_mov_b32 s4, exec_lo", "s_waitcnt_depctr 0xfffe", "v_cmpx_eq_u32 v0, v0", "gfx1030"),
    ("gfx1010", "ds_write_b32 v1, v0; s_branch 0", "s_waitcnt_vscnt null, 0", LOAD, "gfx1030"),
    ("gfx1010", f"{LOAD}; s_cbranch_execz 0", "s_waitcnt_vscnt null, 0", "ds_write_b32 v1, v0", "gfx1030"),
    ("gfx1010", f"{NO_LANES}; s_nop 0; {LONG_IMAGE}", "s_nop 0",
     "buffer_load_dword v3, off, s[8:11], 0 offset:4", "gfx1030"),
    ("gfx1010", f"{NO_LANES}; s_clause 0", LOAD.replace("v2", "v3"), LONG_IMAGE, "gfx1030"),
    ("gfx1010", f"{NO_LANES}; ds_write_b32 v1, v0; s_branch 0", "s_waitcnt_vscnt null, 0", "flat_load_dword v2, v[4:5]",
     "gfx1030"),
    ("gfx908", "ds_write_b32 v1, v0", "s_waitcnt lgkmcnt(0)", "s_barrier", "gfx90a"),
    ("gfx90a", LOAD, "s_waitcnt vmcnt(0)", "buffer_wbinvl1_vol", None),
    ("gfx1100", LOAD, "s_waitcnt vmcnt(0)", "buffer_gl1_inv", None),
    ("gfx1030", f"{LOAD}; s_mov_b32 m0, 0", "s_waitcnt vmcnt(0)", "s_sendmsg 3", None),
    ("gfx1100", "s_mov_b32 m0, 0", "s_nop 0", "s_sendmsg 3", None),
    ("gfx1100", "scratch_store_b32 off, v0, off", "s_waitcnt_vscnt null, 0", "s_nop 0; s_sendmsg 3", None),
    ("gfx1100", "v_cmpx_eq_u32 v0, v0; v_nop", "v_mov_b32 v2, v2", "v_permlane16_b32 v2, v0, 0, 0", "gfx1030"),
    ("gfx1100", "v_mov_b32 v3, 3; s_mov_b32 s4, 1", "s_mov_b32 s4, 0", "scratch_load_u8 v2, v3, s4", "gfx1201"),
    ("gfx1100-wave64", "v_mov_b32 v2, 0; s_mov_b64 exec, -1; v_mov_b32 v3, 0; s_mov_b64 exec, -1",
     "s_waitcnt_depctr 0xfff", "v_add_f64 v[4:5], v[2:3], 0", "gfx1030-wave64"),
    ("gfx1010", "v_lshlrev_b32 v2, 3, v0; v_or_b32 v2, 4, v2", "v_and_b32 v2, -8, v2", "ds_read_b64 v[4:5], v2",
     "gfx1030"),
    ("gfx11-generic", "v_rcp_f32 v2, v0", "s_waitcnt_depctr 0xfff", "v_add_f32 v3, v2, v2", "gfx1151"),
    ("gfx1151-wave64", "v_cndmask_b32 v2, v0, v1, s[4:5]; s_mov_b64 s[4:5], 0", "s_waitcnt_depctr 0xfffe",
     "s_mov_b32 s6, s4", "gfx1030-wave64"),
    ("gfx1201", f"{READ_S4}; s_mov_b32 s4, 0", "s_wait_alu 0xfffe", "s_mov_b32 s6, s4", "gfx1151"),
    ("gfx1201", f"{READ_S4}; s_mov_b32 s4, 0; global_load_b32 v3, v1, s[2:3]", "s_load_b32 s8, s[2:3], 0",
     "v_mov_b32 v2, s4", "gfx1151"),
    ("gfx1201", f"{READ_S4}; v_readfirstlane_b32 s4, v0", "s_wait_alu 0xf1ff", "v_mov_b32 v2, s4", "gfx1151"),
    ("gfx1201", "v_mov_b32 v2, vcc_lo; v_cmp_eq_u32 vcc_lo, 0, v0", "s_wait_alu 0xfffd",
     "v_cndmask_b32 v2, v0, v1, vcc_lo", "gfx1151"),
    ("gfx1201", "v_mov_b32 v2, vcc_lo; s_mov_b32 vcc_lo, 0", "s_wait_alu 0xfffe", "s_cbranch_vccz 0", "gfx1151"),
    ("gfx1201", f"{READ_S4}; ds_nop; ds_nop; ds_nop", "ds_nop", "s_mov_b32 s4, 0; s_mov_b32 s6, s4", "gfx1151"),
    ("gfx1201", "v_wmma_f32_16x16x16_f16 v[8:15], v[16:19], v[16:19], 0", "v_nop",
     "v_swmmac_f32_16x16x32_f16 v[32:39], v[16:19], v[20:27], v8", None),
    ("gfx1201", "s_mov_b32 m0, 0; ds_store_b32 v1, v2", "ds_param_load v3, attr0.x wait_vm_vsrc:0",
     "ds_param_load v2, attr0.x wait_vm_vsrc:1", None),
]


@pytest.mark.parametrize("name, first, remedy, second, immune", REMEDIES)
def test_remedies(on, name, first, remedy, second, immune):
    on(name).passes(f"{first}; {remedy}; {second}")
    on(name).faults(f"{first}; {second}", "hazard")
    if immune:
        on(immune).passes(f"{first}; {second}")


CALL = "s_getpc_b64 s[8:9]; s_add_u32 s8, s8, helper@rel32@lo+4; s_addc_u32 s9, s9, helper@rel32@hi+12"
SELECT = "v_cndmask_b32 v2, v0, v1, s[4:5]"
IMAGE_LIST = "image_sample v2, [v4, v6], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D"
WIDE_STORE = "buffer_store_dwordx4 v[4:7], off, s[8:11], s4"

# The chip, then code that breaks a rule with the first text in `{}`, and keeps it with the second.
WAIVED_FOR_LLVM = [
    ("gfx950", "v_pk_mul_f32 v[2:3], v[4:5], v[6:7] {}", "op_sel:[0,1]", "op_sel:[1,0]"),
    ("gfx950", "v_pk_add_f32 v[2:3], v[4:5], v[6:7] {}", "op_sel:[0,1]", "op_sel:[1,1]"),
    ("gfx950", "v_pk_fma_f32 v[2:3], v[4:5], v[6:7], v[8:9] {}", "op_sel:[1,1,0]", "op_sel:[1,0,0]"),
    ("gfx9-4-generic", "v_pk_fma_f32 v[2:3], v[4:5], v[6:7], v[8:9] {}", "op_sel:[0,0,1]", ""),
    ("gfx942", "v_cvt_f32_fp8{}", "_e32 v2, v0", "_sdwa v2, v0 src0_sel:BYTE_0"),
    ("gfx942", "v_fma_mixlo_f16 v2, v0, v0, v0; {}; v_mov_b32 v3, v2", "", "s_nop 0"),
    ("gfx942", f"s_mov_b64 exec, 0; {WIDE_STORE}; {{}}; v_mov_b32 v5, 0", "", "s_nop 0"),
    ("gfx90a", "global_store_dwordx4 v1, v[4:7], s[2:3]; {}; ds_read_b32 v6, v1", "", "s_nop 0"),
    ("gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 0; s_nop {}; v_mov_b32 v2, 0", "0", "1"),
    ("gfx950", "v_mfma_f32_16x16x32_f16 v[16:19], v[4:7], v[8:11], 0; s_nop {};"
     "v_mfma_f32_16x16x16_f16 v[16:19], v[4:5], v[8:9], v[16:19]", "4", "5"),
    ("gfx942", f"global_store_dword v1, v2, s[2:3]; {{}}; {LOAD}", "", "s_nop 0"),
    ("gfx942", f"{LOAD}; {{}}; global_store_dword v1, v0, s[2:3]", "", "s_nop 0"),
    ("gfx1010", f"{{}}; {LOAD}; global_load_dword v1, v0, s[2:3]", "s_clause 1", ""),
    ("gfx1010", "global_store_dword v1, v0, s[2:3]; s_waitcnt 0; {}; s_mov_b32 s2, 0", "", "s_waitcnt_vscnt null, 0"),
    ("gfx1010", f"{CALL}; ds_write_b32 v1, v0; {{}}; s_swappc_b64 s[30:31], s[8:9]; {LOAD}", "",
     "s_waitcnt_vscnt null, 0"),
    ("gfx1010", f"{NO_LANES}; v_writelane_b32 v3, 0, 0; {{}}; {IMAGE_LIST}", "", "s_nop 0"),
    ("gfx1030", f"{NO_LANES}; {{}}; {LONG_IMAGE}", "", "s_nop 0"),
    ("gfx1100", "v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, {}", "v6", "v7"),
    ("gfx1151", "v_dual_add_f32 v2, v4, v8 :: v_dual_add_f32 v3, v5, {}", "v10", "v11"),
    ("gfx1100-wave64", f"{SELECT}; v_mov_b32 v3, s8; s_mov_b64 s[4:5], 0; {{}}; s_mov_b32 s6, s4", "",
     "s_waitcnt_depctr 0xfffe"),
    ("gfx1100-wave64", f"{SELECT}; v_cmp_eq_u32 s[4:5], 0, v0; {{}}; {SELECT}", "", "s_waitcnt_depctr 0xf1ff"),
    ("gfx1100-wave64", "v_div_fmas_f32 v2, v0, v0, v0; v_cmp_eq_u32 vcc, 0, v0; {}; v_mov_b32 v2, vcc_lo", "",
     "s_waitcnt_depctr 0xfffd"),
    ("gfx1201", f"{CALL}; {{}}; s_swappc_b64 s[30:31], s[8:9]", "v_mov_b32 v2, s30", ""),
    ("gfx1201", "s_setprio 1; {}; s_getreg_b32 s4, hwreg(4)", "", "s_nop 0"),
    # v_dual_add_f32 v7 (then v5), v4, v6 :: v_dual_add_f32 v2, v9, v7
    ("gfx1201", ".long 0xc9080d04, {}", "0x07020f09", "0x05020f09"),
]


@pytest.mark.parametrize("name, body, wrong, right", WAIVED_FOR_LLVM)
def test_rules_that_llvm_may_break(on, name, body, wrong, right):
    helper = "s_setpc_b64 s[30:31]"
    on(name).passes(body.format(right), helper=helper)
    on(name).faults(body.format(wrong), "hazard", helper=helper)
    on(name).passes(body.format(wrong), helper=helper, options=["--allow-llvm-hazards"])


@pytest.mark.parametrize("name, narrow_works", [("gfx942", False), ("gfx1030", False), ("gfx1100", True)])
def test_flat_atomics_on_scratch(on, name, narrow_works):
    chip = on(name)
    address = "s_mov_b64 s[4:5], src_private_base; v_mov_b32 v4, 0; v_mov_b32 v5, s5; v_mov_b32 v6, 1"
    if narrow_works:
        chip.passes(f"{address}; flat_atomic_add v[4:5], v6")
        chip.faults(f"{address}; flat_atomic_add_x2 v[4:5], v[6:7]", "64-bit atomic operations do not work")
    else:
        chip.faults(f"{address}; flat_atomic_add v[4:5], v6", "not known to work on scratch")
    if not chip.target.has_buffer_scratch:
        chip.passes(f"{address}; flat_atomic_add v[4:5], v6", options=["--allow-llvm-hazards"])


@pytest.mark.parametrize("name, expected", [("gfx90a", 0), ("gfx942", 1), ("gfx1030", 0), ("gfx1151", 1)])
def test_scc_after_the_maximum_of_equal_numbers(on, name, expected):
    on(name).computes("s_max_i32 s4, s2, s2; s_cselect_b32 s5, 1, 0; s_max_u32 s4, s2, s2; s_cselect_b32 s6, 2, 0;"
                      "s_or_b32 s5, s5, s6; v_mov_b32 v2, s5", [3 * expected])


def test_a_long_clause_is_checked_from_its_start(on):
    body = ";".join([LOAD, *(f"global_load_dword v{n}, v0, s[2:3]" for n in range(3, 10)),
                     "global_load_dword v1, v0, s[2:3]"])
    on("gfx942").faults(body, "XNACK may replay")
    on("gfx942").passes(body, options=["--allow-llvm-hazards"])


def test_only_its_own_switch_lets_a_product_overlap_a_factor(on):
    body = "v_mfma_scale_f32_32x32x64_f8f6f4 v[8:23], v[8:15], v[24:31], 0, v0, v0"
    on("gfx950").faults(body, "overlaps a factor", options=["--allow-llvm-hazards"])
    on("gfx950").passes(body, options=["--allow-mfma-overlap"])


def test_gfx90a_lacks_the_hazards_of_its_successors(on):
    on("gfx90a").passes("v_cmp_eq_u32 s[4:5], 0, v0; v_cndmask_b32 v2, v0, v1, s[4:5]; v_rcp_f32 v2, v0;"
                        "v_add_f32 v3, v2, v2; v_readlane_b32 s4, v3, 0")


@pytest.mark.parametrize("name", ["gfx90a", "gfx942", "gfx950"])
def test_a_shift_count_in_the_last_register(on, name):
    body = "v_lshlrev_b64 v[2:3], v7, v[2:3]"
    on(name).passes(body, vgprs=16)
    on(name).faults(body, "hazard: the count of a 64-bit shift", vgprs=8)
    assert on(name).run(body, vgprs=8, options=["--allow-llvm-hazards"]).ok == (name != "gfx90a")


@pytest.mark.parametrize("name, allowed, refused, message", [
    ("gfx908", OLD_XDL, ".long 0xd3cd0000, 0x02020902", "addend .* may not be a constant"),
    ("gfx908", "v_accvgpr_write_b32 a0, 1", ".long 0xd3d94000, 0x18000004", "illegal instruction"),
    ("gfx90a", "s_mov_b64 exec, 0; scratch_load_dword v2, off, s4 offset:4",
     "s_mov_b64 exec, 0; scratch_load_dword v2, off, s4 offset:-4", "negative offset from an SGPR"),
    ("gfx950", "v_cvt_scalef32_pk32_fp6_f16 v[2:7], v[8:23], 1.0", "v_cvt_scalef32_pk32_fp6_f16 v[4:9], v[8:23], 1.0",
     "several passes"),
    ("gfx1010", f"{NO_LANES}; scratch_load_dword v2, v1, off offset:-4",
     f"{NO_LANES}; scratch_load_dword v2, v1, off offset:-3", "multiple of 4"),
    ("gfx1010", f"{NO_LANES}; flat_load_dword v2, v[4:5]", f"{NO_LANES}; flat_load_dword v2, v[4:5] offset:4",
     "ignores the offset"),
    ("gfx942", SELECT, ".long 0xd1000002, 0x01fa0300", "may not be EXEC"),
    ("gfx1010", "s_cbranch_execz 0x3e", "s_cbranch_execz 0x3f", "0x3f"),
    ("gfx1010", "s_nop 0", "s_inst_prefetch 1", "can hang"),
    ("gfx1201", "s_mov_b32 s4, 4; s_load_b32 s5, s[2:3], s4 offset:-4", "s_load_b32 s5, s[2:3], -4", "less than zero"),
    ("gfx1201", "v_s_rcp_f16 s4, s5", ".long 0xd6850004, 0xf2", "inline constant"),
    ("gfx1201", "v_s_rcp_f32 s4, s5", ".long 0xd684006a, 5", "illegal instruction"),
    # v_dual_add_f32 v5 (then v7), v4, v6 :: v_dual_add_f32 v2, v4, v7
    ("gfx1201", ".long 0xc9080d04, 0x05020f04", ".long 0xc9080d04, 0x07020f04", "overwrites a source of the second"),
])
def test_restrictions(on, name, allowed, refused, message):
    on(name).passes(allowed)
    on(name).faults(refused, message)
