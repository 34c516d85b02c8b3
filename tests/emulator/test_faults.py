"""What hardware would let pass, or answer with a hang."""

import pytest

from corpuslib import launch

SMALL_BUFFER = {"buffer": {"size": 16}}


def test_a_fault_names_its_place(cdna):
    cdna.faults("global_store_dword v1, v0, s[2:3]",
                r'case "test": out-of-bounds store of 4 bytes at offset 16 of buffer 0, which has 16 bytes\n'
                r"  at main\+0x14 \(0x\w+\): global_store_dword v1, v0, s\[2:3\]\n.*wave 0, lane 4",
                buffer=SMALL_BUFFER)


def test_a_wrong_result_names_its_element(cdna):
    cdna.faults("global_store_dword v1, v0, s[2:3]",
                r'case "test": buffer 0: 1 of 3 i32 elements differ\n  element 2: expected -7 .* actual 2 ',
                buffer=launch.output_buffer("i32", [0, 1, -7]), items=3)


@pytest.mark.parametrize("access, last_offset, place", [
    ("global_load_dword v2, v1, s[2:3] offset:{}", 12, "buffer 0"),
    ("global_store_byte v1, v0, s[2:3] offset:{}", 12, "buffer 0"),
    ("s_load_dword s4, s[2:3], {}", 12, "buffer 0"),
    ("ds_read_b32 v2, v1 offset:{}", 1020, "LDS"),
    ("ds_write_b32 v1, v0 offset:{}", 1020, "LDS"),
    ("scratch_load_dword v2, v1, off offset:{}", 60, "scratch"),
])
def test_bounds(chip, access, last_offset, place):
    chip.passes(access.format(last_offset), buffer=SMALL_BUFFER, items=1)
    chip.faults(access.format(last_offset + 4), f"out-of-bounds .* of {place}", buffer=SMALL_BUFFER, items=1)


def test_only_aligned_loads_may_run_past_the_end(cdna):
    settings = {"buffer": {"buffer": {"size": 12}}, "items": 1}
    cdna.passes("global_load_dwordx4 v[4:7], v1, s[2:3]", **settings)
    cdna.faults("global_load_dwordx4 v[4:7], v1, s[2:3] offset:4", "out-of-bounds load", **settings)
    cdna.faults("global_store_dwordx4 v1, v[4:7], s[2:3]", "out-of-bounds store", **settings)


@pytest.mark.parametrize("update, place", [("global_atomic_or v1, v2, s[2:3] offset:4", "buffer 0"),
                                           ("ds_or_b32 v1, v2 offset:4", "LDS")])
def test_an_atomic_may_overhang_if_it_changes_nothing_outside(cdna, update, place):
    settings = {"buffer": {"buffer": {"size": 6}}, "lds": 6, "items": 1}
    cdna.passes(f"v_mov_b32 v2, 0xffff; {update}", **settings)
    cdna.faults(f"v_mov_b32 v2, 0xffffff; {update}", f"out-of-bounds .* offset 4 of {place}", **settings)
    cdna.faults(f"v_mov_b32 v2, 0; v_mov_b32 v1, 4; {update}", f"out-of-bounds .* offset 8 of {place}", **settings)


def test_a_lost_carry_leaves_the_buffer(cdna):
    body = "s_add_u32 s2, s2, 4000; {}; s_load_dword s4, s[2:3], 0"
    cdna.passes(body.format("s_addc_u32 s3, s3, 0"))
    cdna.faults(body.format("s_nop 0"), "out-of-bounds")


@pytest.mark.parametrize("body, message", [
    ("global_store_dword v1, v0, s[0:1]", "read-only offset 0 of the kernel arguments"),
    ("global_atomic_add v1, v0, s[2:3] offset:2", "not aligned"),
    (".long 0xffffffff", "unknown instruction"),
    ("s_rfe_b64 s[2:3]", "unknown instruction: the emulator does not have it"),
    ("s_trap 2", "trapped"),
    ("s_mov_b64 s[4:5], 64; s_setpc_b64 s[4:5]", r"jumped to 0x40, where there is no code\n.*s_setpc_b64"),
])
def test_forbidden(chip, body, message):
    chip.faults(body, message)


def test_a_run_that_never_ends(cdna):
    cdna.faults("s_branch -1", "does not end", options=["--max-instructions=1000"])


@pytest.mark.parametrize("last, beyond", [
    ("v_mov_b32 v15, 0", "v_mov_b32 v16, 0"),
    ("s_mov_b32 s17, 0", "s_mov_b32 s18, 0"),
    ("v_mov_b64 v[14:15], 0", "v_accvgpr_write_b32 a0, 0"),
    ("s_set_gpr_idx_on 13, gpr_idx(DST); v_mov_b32 v2, 0", "s_set_gpr_idx_on 14, gpr_idx(DST); v_mov_b32 v2, 0"),
])
def test_register_counts(cdna, last, beyond):
    cdna.passes(last, vgprs=16, sgprs=18)
    cdna.faults(beyond, "beyond the descriptor's count", vgprs=16, sgprs=18)


@pytest.mark.parametrize("read", ["v_mov_b32 v2, v9", "v_mov_b32 v2, s9", "ds_read_b32 v2, v1",
                                  "scratch_load_dword v2, v1, off"])
def test_nothing_starts_as_zero(chip, read):
    chip.faults(f"{read}; s_waitcnt 0; global_store_dword v1, v2, s[2:3]", "4 of 4 u32 elements differ", items=4,
                buffer=launch.output_buffer("u32", [0] * 4))


def test_scalar_loads_do_not_see_stores(chip):
    body = ("v_mov_b32 v2, 7; global_store_dword v1, v2, s[2:3]; s_waitcnt 0; {}; s_load_dword s4, s[2:3], 0;"
            "s_waitcnt 0; v_mov_b32 v2, s4")
    chip.computes(body.format("s_nop 0"), [0xcdcdcdcd])
    chip.computes(body.format("s_dcache_inv; s_waitcnt 0"), [7])


def test_a_missing_barrier_shows(cdna):
    body = "ds_write_b32 v1, v0; s_waitcnt 0; {}; v_xor_b32 v3, 256, v1; ds_read_b32 v2, v3; s_waitcnt 0"
    expected = [item ^ 64 for item in range(128)]
    cdna.computes(body.format("s_barrier"), expected)
    cdna.faults(body.format("s_nop 0") + "; global_store_dword v1, v2, s[2:3]", "64 of 128", items=128,
                buffer=launch.output_buffer("u32", expected), options=["--ideal-memory"])


# The assembler refuses these, so they are spelt as words.
@pytest.mark.parametrize("words, message", [
    ("0xd1010002, 0x00000a04", "constant bus"),  # v_add_f32 v2, s4, s5
    ("0xd1010002, 0x000200ff, 0", "may not have a literal"),  # v_add_f32_e64 v2, a literal, v0
    ("0xbe850102", "aligned"),  # s_mov_b64 s[5:6], s[2:3]
    ("0xd2800003, 0x00020904", "illegal instruction"),  # v_add_f64 v[3:4], v[4:5], v[4:5]
    ("0xd3cc0010, 0x02020910", "overlaps a factor"),  # v_mfma_f32_32x32x8_f16 v[16:31], v[16:17], v[4:5], 0
])
def test_illegal_operands_on_cdna(cdna, words, message):
    cdna.faults(f".long {words}", message)


@pytest.mark.parametrize("body, message", [
    (".long 0xca100100, 0x02020104", "same VGPR bank"),  # v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v4
    (".long 0xd6fe7c02, 0x02020102", "may not overlap"),  # v_mad_u64_u32 v[2:3], null, v2, v0, 0
    ("v_wmma_f32_16x16x16_f16 v[8:15], v[16:23], v[16:23], 0", "must repeat lanes 0 to 15"),
])
def test_illegal_operands_on_rdna(rdna, body, message):
    rdna.faults(body, message)
