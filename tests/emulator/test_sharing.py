"""Races, stale caches and workgroups that wait for one another, on the kernels of sharing.cl."""

import re
from pathlib import Path

import pytest

from corpuslib import launch
from corpuslib.target import Target
from scripts import paths, toolchain
from scripts.process import capture
from support.assembly import Assembler, assert_fails
from support.gpu import succeed

SOURCE = Path(__file__).with_name("sharing.cl")
# A chip, and the feature that moves its waves onto one compute unit or apart.
MODES = ["gfx908", "gfx90a", "gfx90a+tgsplit", "gfx942", "gfx942+tgsplit", "gfx950", "gfx1030", "gfx1100",
         "gfx1100+cumode", "gfx1201", "gfx1201+cumode"]


def multiplied(times):
    return sum(3 ** k for k in range(times)) % 2 ** 32


# Workgroups, their work-items, and the results.
CORRECT = {
    "message_to_workgroup": (2, 32, range(100, 132)),
    "message_to_wave": (1, 128, range(100, 132)),
    "message_in_lds": (1, 128, range(100, 132)),
    "barrier_in_memory": (1, 128, range(100, 228)),
    "barrier_in_lds": (1, 128, range(100, 228)),
    "last_workgroup": (8, 128, [8 * item + 28 * 128 for item in range(128)]),
    "grid_barrier": (8, 128, range(100, 1124)),
    "lock": (3, 128, [18]),
    "compare_and_swap": (2, 128, [multiplied(128)] * 2),
    "chain": (200, 64, range(200, 0, -1)),
    "same_value": (2, 128, [7] * 256),
    "neighbouring_bytes": (4, 128, [0x01010101] * 128),
    "byte_flags": (4, 32, range(32)),
    "flag_from_every_wave": (2, 128, range(100, 228)),
    "flag_for_each_wave": (2, 128, range(100, 228)),
    "relayed_message": (2, 128, range(100, 132)),
    "message_without_waits": (1, 128, range(100, 132)),
    "many_flags_in_lds": (1, 512, [8] * 8),
    "queue_in_lds": (1, 128, [190]),
    "petersons_lock": (2, 64, [2]),
    "latest_wins": (3, 64, [1] * 3),
}
RACES = {
    "read_after_write": (1, 128, "LDS"),
    "overwrite_after_barrier": (1, 128, "LDS"),
    "write_after_write": (2, 64, "buffer 0"),
    "lost_update": (2, 64, "buffer 0"),
    "read_neighbour": (2, 64, "buffer 0"),
    "one_byte": (2, 64, "buffer 0"),
    "histogram_too_early": (1, 128, "LDS"),
    "histogram_read_too_early": (1, 128, "LDS"),
    "flag_before_data": (2, 32, "buffer 0"),
    "earlier_byte": (2, 64, "buffer 0"),
    "one_same_value": (3, 32, "buffer 0"),
    "table_too_early": (1, 128, "LDS"),
    "total_too_early": (3, 32, "buffer 0"),
}


class Kernels:
    def __init__(self, mode, directory):
        chip, *features = mode.split("+")
        self.mode, self.target, self.directory = mode, Target(chip), directory
        self.features = [f"+{feature}" for feature in features]
        self.flags = [f"-mattr={feature}" for feature in self.features]
        self.module = directory / "sharing.ll"
        succeed(capture([paths.LLVM_BIN / "clang", "--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-O2",
                         "-cl-std=CL2.0", "-gline-tables-only", "-w", "-S", "-emit-llvm", SOURCE, "-o", self.module]))
        self.assembler = Assembler(self.target, directory)
        self.assembly = self.assembler.llc_assembly(self.module, *self.flags)
        self.llc = self.assemble(self.assembly).rename(directory / "llc.hsaco")

    def assemble(self, text):
        self.assembler.source.write_text(text)
        return self.assembler.assemble(self.features)

    def run(self, code, name, groups, items, results=None, chosen=(0, 1), options=()):
        out = {"buffer": {"size": 4096}} if results is None else launch.output_buffer("u32", results)
        cases = [launch.case(f"{name}-{number}", name, [groups * items], [items],
                             [launch.input_buffer("u32", [0] * 1025), out, launch.value("u32", [number])])
                 for number in chosen]
        allowances = toolchain.allowances("swell" if code.stem == "swell" else "llc")
        return toolchain.emulate(code, launch.write_cases(self.module, cases), *allowances, *options)

    def run_correct(self, code, name, options=()):
        return self.run(code, name, *CORRECT[name], chosen=[0] if name == "grid_barrier" else [0, 1], options=options)

    def mutants(self, name):
        """llc's code without each of a kernel's cache instructions, scope bits and waits for stores in turn."""
        start = self.assembly.index(f"\n{name}:")
        body = self.assembly[start:self.assembly.index(".Lfunc_end", start)]
        instructions = r"(buffer_(wbl2|inv|wbinvl1|gl\d_inv)|global_inv|s_waitcnt_vscnt|s_wait_storecnt)\w*( .*)?"
        bits = r" (glc|dlc|sc0|sc1|scope:\w+)"
        for found in [*re.finditer(instructions, body), *re.finditer(bits, body)]:
            yield found[0].strip(), self.assembly[:start + found.start()] + self.assembly[start + found.end():]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    made = {}
    return lambda mode: made.get(mode) or made.setdefault(mode, Kernels(mode, tmp_path_factory.mktemp("sharing")))


def assert_silent(outcome):
    assert re.fullmatch(r"\d+ passed, 0 failed\n", outcome.stdout + outcome.stderr), outcome.stdout + outcome.stderr


@pytest.mark.parametrize("mode", MODES)
def test_correct_kernels_are_silent(built, mode):
    kernels = built(mode)
    objects = [kernels.llc]
    if "tgsplit" not in mode:
        objects.append(kernels.directory / "swell.hsaco")
        succeed(toolchain.make_code_object("swell", kernels.target, kernels.module, objects[1], kernels.flags))
    for name in CORRECT:
        for code in objects:
            assert_silent(kernels.run_correct(code, name))


@pytest.mark.parametrize("mode", ["gfx90a", "gfx942", "gfx1100", "gfx1201"])
def test_races_are_reported_with_both_places(built, mode):
    kernels = built(mode)
    for name, (groups, items, memory) in RACES.items():
        place = rf"\n  \w+ at {name}\+0x\w+ \(0x\w+\): .*\n    from .*sharing.cl:\d+\n.*\n    in workgroup .*"
        outcome = kernels.run(kernels.llc, name, groups, items)
        races = re.findall(rf"race: two waves access offset \d+ of {memory} .*{place}{place}", outcome.stdout)
        assert len(races) == 2, name + outcome.stdout


@pytest.mark.parametrize("mode, name, needed", [
    ("gfx908", "message_to_workgroup", {"glc", "buffer_wbinvl1_vol"}),
    ("gfx90a", "message_to_workgroup", {"glc", "buffer_wbinvl1_vol"}),
    ("gfx942", "message_to_workgroup", {"sc1", "buffer_wbl2 sc1", "buffer_inv sc1"}),
    ("gfx950", "message_to_workgroup", {"sc1", "buffer_wbl2 sc1", "buffer_inv sc1"}),
    ("gfx1030", "message_to_workgroup",
     {"glc", "dlc", "buffer_gl0_inv", "buffer_gl1_inv", "s_waitcnt_vscnt null, 0x0"}),
    ("gfx1100", "message_to_workgroup", {"glc", "buffer_gl0_inv", "buffer_gl1_inv", "s_waitcnt_vscnt null, 0x0"}),
    ("gfx1201", "message_to_workgroup", {"scope:SCOPE_DEV", "global_inv scope:SCOPE_DEV", "s_wait_storecnt 0x0"}),
    ("gfx90a+tgsplit", "message_to_wave", {"glc", "buffer_wbinvl1_vol"}),
    ("gfx942+tgsplit", "message_to_wave", {"sc0", "buffer_inv sc0"}),
    ("gfx1100", "message_to_wave", {"glc", "buffer_gl0_inv", "s_waitcnt_vscnt null, 0x0"}),
    ("gfx1201", "message_to_wave", {"scope:SCOPE_SE", "global_inv scope:SCOPE_SE", "s_wait_storecnt 0x0"}),
    ("gfx1100", "barrier_in_memory", {"buffer_gl0_inv", "s_waitcnt_vscnt null, 0x0"}),
    ("gfx1201", "barrier_in_memory", {"scope:SCOPE_SE", "global_inv scope:SCOPE_SE", "s_wait_storecnt 0x0"}),
])
def test_litmus_fails_without_each_instruction_and_bit(built, mode, name, needed):
    kernels = built(mode)
    mutants = list(kernels.mutants(name))
    assert {removed for removed, _ in mutants} == needed
    for removed, text in mutants:
        outcome = kernels.run_correct(kernels.assemble(text), name)
        assert re.search("race: |elements differ", outcome.stdout), removed
        assert outcome.stdout.endswith("0 passed, 2 failed\n"), removed


@pytest.mark.parametrize("mode, name, access, wait", [
    ("gfx90a", "message_to_workgroup", "v_add_u32_e32", "vmcnt"),
    ("gfx942", "message_to_workgroup", "buffer_wbl2", "vmcnt"),
    ("gfx942", "barrier_in_lds", "ds_write", "lgkmcnt"),
    ("gfx1100", "barrier_in_lds", "ds_store", "lgkmcnt"),
])
def test_a_store_that_is_not_waited_for_is_not_seen(built, mode, name, access, wait):
    kernels = built(mode)
    start = kernels.assembly.index(access, kernels.assembly.index(f"\n{name}:"))
    text = kernels.assembly[:start] + kernels.assembly[start:].replace(f"s_waitcnt {wait}(0)", "", 1)
    assert_fails(kernels.run_correct(kernels.assemble(text), name),
                 "elements differ.*stale read: .*the store was not (waited for|written back)")


@pytest.mark.parametrize("mode", ["gfx90a", "gfx942", "gfx1100"])
@pytest.mark.parametrize("name, items, results, reason", [
    ("barrier_after_relaxed_flag", 32, range(100, 132), "the store was not"),
    ("lock_without_fences", 1, [2], "scalar cache"),
])
def test_a_missing_fence_is_explained(built, mode, name, items, results, reason):
    kernels = built(mode)
    assert_fails(kernels.run(kernels.llc, name, 2, items, results), f"elements differ.*stale read: .*{reason}")


def test_only_llvm_may_leave_a_write_back_unawaited(built):
    kernels = built("gfx942+tgsplit")
    code = kernels.assemble(re.sub(r"(buffer_wbl2 sc1)\s+s_waitcnt vmcnt\(0\)", r"\1", kernels.assembly))
    assert_silent(kernels.run_correct(code, "flag_for_each_wave"))
    assert_fails(kernels.run_correct(code.rename(code.with_stem("swell")), "flag_for_each_wave"), "not written back")


def test_a_stale_load_gets_the_old_value(built):
    kernels = built("gfx942")
    code = kernels.assemble(kernels.assembly.replace("buffer_inv sc1", ""))
    outcome = succeed(kernels.run(code, "message_to_workgroup", 2, 32, [0] * 32))
    assert re.match(r"swell-run: warning: stale read: .* of buffer 0: .* not invalidated.*\n  written at",
                    outcome.stderr)
    assert_silent(kernels.run_correct(code, "message_to_workgroup", ["--ideal-memory"]))


@pytest.mark.parametrize("mode", ["gfx942+tgsplit", "gfx1100", "gfx1201"])
def test_a_grid_barrier_orders_the_waves_of_one_workgroup(built, mode):
    kernels = built(mode)
    assert_silent(kernels.run(kernels.llc, "grid_barrier", 1, 128, range(100, 228), chosen=[0]))


@pytest.mark.parametrize("mode, groups", [("gfx942", 2), ("gfx1100", 2), ("gfx1100", 1)])
def test_an_early_invalidation_does_not_cover_what_is_loaded_after_it(built, mode, groups):
    kernels = built(mode)
    results = range(100, 100 + 128 * groups)
    assert_fails(kernels.run(kernels.llc, "grid_barrier", groups, 128, results, chosen=[1]), "stale read")


@pytest.mark.parametrize("listed, is_allowed", [
    ("lost_update", True),
    ("\ufeff# counted roughly\r\n\r\n  lost_*  # on purpose\r\n", True),
    ("sharing.cl:{line}", True),
    ("sharing.cl:1\nlost\n#lost_update", False),
])
def test_races_can_be_listed(built, tmp_path, listed, is_allowed):
    kernels = built("gfx942")
    line = SOURCE.read_text().splitlines().index("    if (ITEM == 0) memory[0] += 1;") + 1
    (tmp_path / "races").write_bytes(listed.format(line=line).encode())
    outcome = kernels.run(kernels.llc, "lost_update", 4, 64, options=["--allow-races", tmp_path / "races"])
    assert outcome.ok == is_allowed and ("race: " in outcome.stdout) != is_allowed


@pytest.mark.parametrize("name, groups, chosen", [
    ("wait_for_nobody", 1, 0), ("wait_for_nobody", 50, 20), ("wait_at_barriers", 3, 0)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_deadlock_is_reported(built, name, groups, chosen, threads):
    kernels = built("gfx942")
    assert_fails(kernels.run(kernels.llc, name, groups, 128, chosen=[chosen], options=[f"--threads={threads}"]),
                 rf"deadlock.*at {name}\+.*sharing.cl:\d+.*work-item \(\d+, 0, 0\) of {name}")


@pytest.mark.parametrize("name", ["count_attempts", "count_attempts_in_lds"])
def test_a_deadlock_is_reported_though_the_waves_count_their_attempts(built, name):
    kernels = built("gfx942")
    assert_fails(kernels.run(kernels.llc, name, 4, 64, chosen=[0]), "deadlock")


@pytest.mark.parametrize("name, groups, results", [("semaphore", 2, [5]), ("work_until_stopped", 130, [1] * 130)])
def test_a_long_wait_is_no_deadlock(built, name, groups, results):
    kernels = built("gfx942")
    assert_silent(kernels.run(kernels.llc, name, groups, 1, results, chosen=[1]))


@pytest.mark.parametrize("mode", ["gfx942", "gfx1100"])
def test_threads_give_the_same_results(built, mode):
    kernels = built(mode)
    threads = ["--threads=3"]
    assert_silent(kernels.run(kernels.llc, "chain", 1000, 64, range(1000, 0, -1), options=threads))
    assert_silent(kernels.run(kernels.llc, "lock", 200, 128, [1200], options=threads))
    assert_silent(kernels.run(kernels.llc, "compare_and_swap", 12, 128, [multiplied(128)] * 12, options=threads))


def test_the_global_barrier_orders_workgroups(on):
    chip = on("gfx90a")
    chip.build("s_mov_b32 m0, 0; v_mov_b32 v6, 1; v_mov_b32 v4, s8; v_xor_b32 v5, 1, v4; v_lshlrev_b32 v4, 2, v4;"
               "v_lshlrev_b32 v5, 2, v5; global_store_dword v5, v4, s[2:3]; s_waitcnt 0; ds_gws_barrier v6 gds;"
               "s_waitcnt 0; buffer_wbinvl1_vol; global_load_dword v2, v4, s[2:3]; s_waitcnt 0;"
               "global_store_dword v4, v2, s[2:3] offset:8", scratch=0)
    chip.source.write_text(chip.source.read_text().replace("main:\n", "main:\n  s_mov_b32 s8, s2\n"))
    cases = [launch.case("test", "main", [2], [1], [launch.output_buffer("u32", [4, 0, 4, 0])])]
    assert_silent(toolchain.emulate(chip.assemble(), launch.write_cases(chip.source, cases)))


# Three waves load 64 dwords. The first then stores to them, after a sleep that lets the others load if one is given.
@pytest.mark.parametrize("pause, first", [("", "written"), ("s_sleep 1; " * 40, "read")])
def test_redundant_loads_can_be_allowed(cdna, pause, first):
    def body(load_mask=255):
        return (f"v_and_b32 v3, {load_mask}, v1; global_load_dword v2, v3, s[2:3]; s_waitcnt vmcnt(0);"
                f"v_cmp_gt_u32 vcc, 64, v0; s_and_b64 exec, exec, vcc; s_cbranch_execz done; {pause}"
                "v_add_u32 v2, 1, v2; global_store_dword v1, v2, s[2:3] offset:{}; done:")

    allowed = {"items": 192, "options": ["--allow-redundant-loads"]}
    ones = launch.output_buffer("u32", [1] * 64)
    ones["buffer"]["init"] = bytes(256).hex()
    cdna.passes(body().format(0), buffer=ones, **allowed)
    cdna.faults(body().format(0), f"race: .*\n  {first} at", items=192)
    cdna.faults(body().format(0), "race: ", workgroups=2, **allowed)
    cdna.faults(body(1023).format(256), "race: ", **allowed)


def test_a_redundant_load_may_not_follow_the_store(cdna):
    cdna.faults("v_cmp_gt_u32 vcc, 64, v0; s_and_saveexec_b64 s[4:5], vcc; global_store_dword v1, v0, s[2:3];"
                "s_mov_b64 exec, s[4:5]; v_and_b32 v3, 255, v1; global_load_dword v2, v3, s[2:3]",
                "race: ", items=128, options=["--allow-redundant-loads"])
