"""The estimate of cycles: against llvm-mca, and in how it answers to what a compiler can change."""

import re

import pytest

from scripts import paths
from scripts.process import capture
from support.gpu import succeed

ITERATIONS = 50
LOOPS = {
    "dependent FMAs": ["v_fma_f32 v2, v2, v0, v1"] * 8,
    "independent FMAs": [f"v_fma_f32 v{2 + index}, v0, v0, v1" for index in range(8)],
    "scalar and vector": ["s_add_u32 s4, s4, 1", "s_lshl_b32 s5, s4, 2", "v_mul_f32 v2, s5, v2",
                          "v_max_f32 v3, v2, v3"],
    "dependent doubles": ["v_fma_f64 v[2:3], v[2:3], v[4:5], v[4:5]"] * 4,
    "load and use": ["global_load_dword v2, v1, s[2:3]", "s_waitcnt vmcnt(0)", "v_add_f32 v3, v2, v3"],
}
MFMA_LOOP = [f"v_mfma_f32_32x32x8_f16 v[{first}:{first + 15}], v[2:3], v[4:5], v[{first}:{first + 15}]"
             for first in (16, 32, 48)]


def mca_cycles(chip, instructions):
    source = chip.directory / "loop.s"
    source.write_text("\n".join(instructions) + "\n")
    report = succeed(capture([paths.LLVM_BIN / "llvm-mca", "-mtriple=amdgcn", f"-mcpu={chip.target.mcpu}",
                              f"-iterations={ITERATIONS}", source])).stdout
    # For CDNA, LLVM counts in the four cycles that a wave64 instruction takes.
    return int(re.search(r"Total Cycles:\s+(\d+)", report)[1]) * (1 if chip.target.is_rdna else 4)


def assert_close_to_mca(chip, instructions):
    loop, empty = (chip.statistics(body)["latency_cycles"] for body in (";".join(instructions * ITERATIONS), ""))
    assert loop - empty == pytest.approx(mca_cycles(chip, instructions), rel=0.1)


@pytest.mark.parametrize("name", LOOPS)
def test_agrees_with_llvm_mca(cdna, rdna, name):
    assert_close_to_mca(cdna, LOOPS[name])
    assert_close_to_mca(rdna, LOOPS[name])


@pytest.mark.parametrize("name, instructions", [
    ("gfx90a", LOOPS["dependent doubles"]), ("gfx1030", LOOPS["dependent doubles"]),
    ("gfx1151", ["s_add_f32 s4, s4, 1.0"] * 4), ("gfx1201", LOOPS["dependent FMAs"]),
    ("gfx1201", ["global_load_b32 v2, v1, s[2:3]", "s_wait_loadcnt 0", "v_add_f32 v3, v2, v3"]),
])
def test_other_chips_agree_with_llvm_mca(on, name, instructions):
    assert_close_to_mca(on(name), instructions)


def test_matrix_throughput_agrees_with_llvm_mca(cdna):
    assert_close_to_mca(cdna, MFMA_LOOP)


def test_counts(cdna):
    figures = cdna.statistics("v_mov_b32 v2, 0", items=128)
    assert (figures["waves"], figures["instructions"]) == (2, 12)


def test_other_waves_hide_latency(chip):
    body = ";".join(LOOPS["load and use"] * 10)
    few, many = chip.statistics(body, vgprs=256), chip.statistics(body, vgprs=32)
    assert few["latency_cycles"] == many["latency_cycles"]
    assert few["waves_per_simd"] < many["waves_per_simd"] and few["cycles"] > 2 * many["cycles"]


def test_lds_limits_occupancy(cdna):
    assert cdna.statistics("", vgprs=32, lds=32768, items=256)["waves_per_simd"] == 2


def test_loads_overlap(chip):
    loads = [f"global_load_dword v{2 + index}, v1, s[2:3]" for index in range(4)]
    together = chip.statistics(";".join([*loads, "s_waitcnt vmcnt(0)"]))
    apart = chip.statistics(";".join(f"{load}; s_waitcnt vmcnt(0)" for load in loads))
    assert apart["latency_cycles"] > 2.5 * together["latency_cycles"]


def test_dual_issue_and_announced_stalls_save_cycles(rdna):
    def cycles(step):
        return rdna.statistics(";".join([step] * 200), vgprs=32)["cycles"]

    assert cycles("v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v3, v1") < 0.6 * cycles("v_mov_b32 v2, v0; v_mov_b32 v3, v1")
    assert cycles("s_delay_alu instid0(VALU_DEP_1); v_add_f32 v2, v2, v0") < 0.3 * cycles("v_add_f32 v2, v2, v0")
