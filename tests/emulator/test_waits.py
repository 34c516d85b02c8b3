"""A register may be touched only once a wait has covered its load: by the exact count, and not by one more."""

import pytest

LOAD = "global_load_dword v{}, v1, s[2:3]"
FLAT_ADDRESS = "v_mov_b32 v8, s2; v_mov_b32 v9, s3"


def test_vector_loads_finish_in_order(chip):
    body = f"{LOAD.format(2)}; {LOAD.format(3)}; {LOAD.format(4)}; s_waitcnt vmcnt({{}}); v_mov_b32 v5, v3"
    chip.passes(body.format(1))
    chip.faults(body.format(2), r"missing wait: v3 is read .* vmcnt\(1\) would cover it")


def test_a_full_counter_stalls_the_wave(cdna):
    def after_stores(count):
        return f"{LOAD.format(2)}; {'s_nop 0; global_store_dword v1, v0, s[2:3];' * count} v_mov_b32 v3, v2"

    cdna.passes(after_stores(63))
    cdna.faults(after_stores(62), "v2 is read")


def test_overwriting_a_load_in_flight(chip):
    chip.faults(f"{LOAD.format(2)}; v_mov_b32 v2, 0", "v2 is overwritten")
    chip.faults(f"{LOAD.format(2)}; ds_read_b32 v2, v1", "v2 is overwritten")
    chip.passes(f"{LOAD.format(2)}; {LOAD.format(2)}")


def test_scalar_loads_finish_in_any_order(chip):
    body = "s_load_dword s4, s[2:3], 0; s_load_dword s5, s[2:3], 4; s_waitcnt lgkmcnt({}); s_mov_b32 s6, s4"
    chip.passes(body.format(0))
    chip.faults(body.format(1), "s4 is read")


def test_a_scalar_load_proves_nothing_about_lds(chip):
    body = "ds_read_b32 v2, v1; {}; s_waitcnt lgkmcnt(1); v_mov_b32 v4, v2"
    chip.passes(body.format("ds_read_b32 v3, v1"))
    chip.faults(body.format("s_load_dword s4, s[2:3], 0"), "v2 is read")


@pytest.mark.parametrize("wait, missing", [("vmcnt(0)", "lgkmcnt"), ("lgkmcnt(0)", "vmcnt")])
def test_flat_loads_count_twice(chip, wait, missing):
    body = f"{FLAT_ADDRESS}; flat_load_dword v2, v[8:9]; s_waitcnt {{}}; v_mov_b32 v3, v2"
    chip.passes(body.format("vmcnt(0) lgkmcnt(0)"))
    chip.faults(body.format(wait), missing)


def test_flat_loads_are_ordered_only_on_rdna(cdna, rdna):
    body = (f"{FLAT_ADDRESS}; flat_load_dword v2, v[8:9]; flat_load_dword v3, v[8:9];"
            "s_waitcnt vmcnt(1) lgkmcnt(1); v_mov_b32 v4, v2")
    rdna.passes(body)
    cdna.faults(body, "v2 is read")


def test_stores_share_the_load_counter_only_on_cdna(cdna, rdna):
    body = f"{LOAD.format(2)}; s_nop 0; global_store_dword v1, v0, s[2:3]; s_waitcnt vmcnt(1); v_mov_b32 v3, v2"
    cdna.passes(body)
    rdna.faults(body, "v2 is read")


def test_a_branch_on_vcc_waits_for_its_load(cdna):
    cdna.faults("s_load_dwordx2 vcc, s[2:3], 0; s_cbranch_vccz 0", "vcc_lo is read")


def test_a_load_into_lds_needs_a_wait(cdna):
    body = ("global_store_dword v1, v0, s[2:3]; s_mov_b32 m0, 0; s_nop 0; global_load_lds_dword v1, s[2:3]; {};"
            "ds_read_b32 v2, v1; s_waitcnt lgkmcnt(0)")
    cdna.computes(body.format("s_waitcnt vmcnt(0)"), range(64))
    cdna.faults(body.format("s_nop 0"), "a load into offset 0 of LDS may be in flight")


SAMPLE = "image_sample_lz v2, v4, s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_1D"


@pytest.mark.parametrize("operations, enough, too_little, message", [
    (f"{LOAD.format(2)}; {LOAD.format(3)}", "s_wait_loadcnt 1", "s_wait_loadcnt 2", r"loadcnt\(1\)"),
    (f"{LOAD.format(2)}; global_inv scope:SCOPE_SE; global_wb", "s_wait_loadcnt 1", "s_wait_loadcnt 2", "loadcnt"),
    (f"s_mov_b32 exec_lo, 0; {SAMPLE}", "s_wait_samplecnt 0", "s_wait_loadcnt 0", "samplecnt"),
    ("ds_load_b32 v2, v1; ds_load_b32 v3, v1", "s_wait_storecnt_dscnt 0x3f01", "s_wait_kmcnt 0", r"dscnt\(1\)"),
    ("s_load_b32 s4, s[2:3], 0", "s_wait_kmcnt 0", "s_wait_dscnt 0", "kmcnt"),
    (f"{FLAT_ADDRESS}; flat_load_b32 v2, v[8:9]", "s_wait_loadcnt_dscnt 0", "s_wait_loadcnt_dscnt 0x100", "loadcnt"),
])
def test_split_counters(on, operations, enough, too_little, message):
    on("gfx1201").passes(f"{operations}; {enough}; v_add_f32 v5, s4, v2")
    on("gfx1201").faults(f"{operations}; {too_little}; v_add_f32 v5, s4, v2", f"missing wait: .*{message}")


def test_loads_may_land_in_any_order_on_gfx12(on):
    on("gfx1201").faults(f"{LOAD.format(2)}; {LOAD.format(2)}", "v2 is overwritten")


def test_a_load_into_lds_counts_as_a_load_on_gfx10(on):
    body = "s_mov_b32 m0, 0; global_load_dword v1, s[2:3] lds; {}; ds_read_b32 v2, v1"
    on("gfx1030").passes(body.format("s_waitcnt vmcnt(0)"))
    on("gfx1030").faults(body.format("s_waitcnt_vscnt null, 0"), "of LDS may be in flight")


def test_a_split_barrier_holds_a_wave_only_at_its_wait(on):
    body = ("ds_store_b32 v1, v0; s_wait_dscnt 0; s_barrier_signal -1; v_xor_b32 v3, 128, v1; {}; ds_load_b32 v2, v3;"
            "s_wait_dscnt 0; {}")
    swapped = [item ^ 32 for item in range(64)]
    on("gfx1201").computes(body.format("s_barrier_wait -1", ""), swapped)
    with pytest.raises(pytest.fail.Exception, match="race"):
        on("gfx1201").computes(body.format("", "s_barrier_wait -1"), swapped)


def test_one_wave_is_first_at_a_barrier(on):
    on("gfx1201").computes("s_barrier_signal_isfirst -1; s_cselect_b32 s4, 1, 0; s_barrier_wait -1; v_mov_b32 v2, s4",
                           [1] * 32 + [0] * 32)


@pytest.mark.parametrize("body, message", [
    ("s_barrier_wait -1", "has not signalled"),
    ("s_barrier_signal -1; s_barrier_signal -1", "twice"),
    ("s_barrier_signal -1", "ends after signalling"),
])
def test_barrier_halves_must_pair_up(on, body, message):
    on("gfx1201").faults(body, message, items=64)
