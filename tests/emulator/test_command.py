"""The command line, case files, tolerances, --compare and bad input."""

import json
import math
import random
import shutil

import pytest

from corpuslib import launch
from scripts import paths, toolchain
from scripts.process import capture
from support.assembly import assert_fails
from support.gpu import succeed

STORE_IDS = "global_store_dword v1, v0, s[2:3]"


def good_case(name="ids", **changes):
    return {**launch.case(name, "main", [2], [2], [launch.output_buffer("u32", [0, 1])]), **changes}


def run_text(chip, contents, *options):
    path = chip.directory / "cases é.json"
    path.write_bytes(contents if isinstance(contents, bytes) else json.dumps({"cases": contents}).encode())
    return toolchain.emulate(chip.build(STORE_IDS), path, *options)


def test_selecting_cases(cdna):
    cases = [good_case(), good_case("wrong", grid=[1])]
    assert run_text(cdna, cases).stdout.endswith("\n1 passed, 1 failed\n")
    assert succeed(run_text(cdna, cases, "--case", "ids")).stdout == "1 passed, 0 failed\n"
    assert_fails(run_text(cdna, cases, "--case=none"), "no case matches")


def test_one_bad_pair_does_not_stop_the_others(cdna):
    code, cases = cdna.build(STORE_IDS), launch.write_cases(cdna.source, [good_case()])
    outcome = toolchain.emulate(cdna.directory / "absent", cases, code, "--cases", cases)
    assert_fails(outcome, "1 passed, 1 failed.*error: .*absent: No such file")


def test_trace_shows_what_was_written(cdna):
    trace = cdna.run("v_min_u32 v2, 1, v0; s_add_u32 s4, -1, 2", items=4, options=["--trace"]).stdout
    assert "; v2=[ 0 1*3 ]" in trace and "; s4=1" in trace


@pytest.mark.parametrize("arguments", [[], ["a"], ["a", "--cases"], ["--wrong"], ["a", "--cases", "b", "--seed=x"],
                                       ["--compare", "a"], ["a", "--cases", "b", "--trace=1"]])
def test_wrong_usage(arguments):
    outcome = capture([paths.SWELL_RUN, *arguments])
    assert outcome.status == 2 and "error:" in outcome.stderr and "usage:" in outcome.stderr


def test_unwritable_statistics(cdna):
    assert_fails(run_text(cdna, [good_case()], "--stats", cdna.directory / "absent" / "out.json"), "cannot write")


@pytest.mark.parametrize("element, actual, expected, bounds, passes", [
    ("f32", 0.0, -0.0, {}, True),
    ("f32", math.nan, -math.nan, {}, True),
    ("f32", math.nan, 1.0, {"abs": 1e30}, False),
    ("f32", 1 + 2 ** -22, 1.0, {"ulp": 2}, True),
    ("f32", 1 + 2 ** -22, 1.0, {"ulp": 1}, False),
    ("f16", 2 ** -24, -2 ** -24, {"ulp": 2}, True),
    ("f64", 101.0, 100.0, {"rel": 0.01}, True),
    ("f64", 102.0, 100.0, {"rel": 0.01, "abs": 1}, False),
    ("f64", 1.0, math.inf, {"rel": 0.01}, False),
    ("u64", 2 ** 63, 2 ** 63 + 1, {}, False),
    ("i8", -1, 1, {"abs": 2}, True),
    ("u8", 1, 2, {"skip": [0]}, True),
])
def test_tolerances(cdna, element, actual, expected, bounds, passes):
    buffer = launch.output_buffer(element, [expected], **bounds)
    buffer["buffer"]["init"] = launch.pack(element, [actual]).hex()
    assert cdna.run("", buffer=buffer).ok == passes


def test_files_as_people_save_them(cdna):
    text = json.dumps({"cases": [good_case("größe")]}, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    succeed(run_text(cdna, text.encode("utf-8-sig"), "--case", "größe"))


def buffer_case(**buffer):
    return [good_case(args=[{"buffer": buffer}])]


@pytest.mark.parametrize("contents, message", [
    (b"", "not valid JSON"),
    (b"[" * 100000, "nested more than"),
    ("{}".encode("utf-16"), "save it as UTF-8"),
    (b"[]", "must be an object"),
    ([], "nothing to run"),
    ([good_case(grid=[0])], r"cases\[0\].grid\[0\] must be a whole number"),
    ([good_case(grid=[2 ** 31] * 3)], "grid has more than"),
    ([good_case(workgroup=[64, 64])], "more than 1024 work-items"),
    ([good_case(kernel="other")], "has no kernel other"),
    ([good_case(dynamic_lds=65536)], "bytes of LDS"),
    ([good_case(args=[])], "the case has 0 arguments and the kernel 1"),
    ([good_case(args=[{"value": "00"}])], "argument 0 has 1 bytes"),
    ([good_case(args=[{"value": "0g"}])], "hexadecimal"),
    (buffer_case(size=2 ** 31), "over 1 GiB"),
    (buffer_case(size=1, init="0000"), "longer than the buffer"),
    (buffer_case(size=8, expected={}), 'unknown key "expected"'),
    (buffer_case(size=8, expect={"type": "u32", "data": "00"}), "whole elements"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_case_files(cdna, contents, message):
    assert_fails(run_text(cdna, contents), f"error: .*{message}")


def test_bad_code_objects(cdna):
    cases = launch.write_cases(cdna.source, [good_case()])
    good = cdna.build(STORE_IDS).read_bytes()
    broken = cdna.directory / "broken"
    for contents, message in [(b"", "not an ELF file"), (good[:200], "corrupt ELF file"),
                              (good[:48] + b"\x2c" + good[49:], "unknown chip .* has .*gfx942"),
                              (cdna.source.with_suffix(".o").read_bytes(), "link it first")]:
        broken.write_bytes(contents)
        assert_fails(toolchain.emulate(broken, cases), f"error: .*broken: .*{message}")


def test_corrupt_code_objects_never_crash(chip):
    cases = launch.write_cases(chip.source, [good_case()])
    good = chip.build(STORE_IDS).read_bytes()
    generator = random.Random(1)
    arguments = []
    for number in range(300):
        contents = bytearray(good)
        for position in generator.sample([index for index, byte in enumerate(good) if byte], 3):
            contents[position] = generator.randrange(256)
        (chip.directory / str(number)).write_bytes(contents)
        arguments += [chip.directory / str(number), "--cases", cases]
    assert_fails(capture([paths.SWELL_RUN, *arguments, "--max-instructions=10000"]), "error")


def compare(chip, reference, candidate, *options):
    first = shutil.copy(chip.build(reference), chip.directory / "reference")
    return capture([paths.SWELL_RUN, "--compare", first, chip.build(candidate), *options])


def update(operation):
    return f"global_load_dword v2, v1, s[2:3]; s_waitcnt 0; {operation}; global_store_dword v1, v2, s[2:3]"


def test_compare_finds_differences(cdna):
    assert succeed(compare(cdna, update("v_add_u32 v2, v2, v2"), update("v_lshlrev_b32 v2, 1, v2"))
                   ).stdout == "1 passed, 0 failed\n"
    assert_fails(compare(cdna, update("v_mul_lo_u32 v2, v2, 3"), update("v_mul_u32_u24 v2, 3, v2")),
                 'kernel main, case "f32": buffer 0: .* element 0: expected')
    assert_fails(compare(cdna, STORE_IDS, "s_trap 2"), "trapped")


def test_compare_leaves_out_what_is_undefined(cdna):
    succeed(compare(cdna, update("v_mov_b32 v2, v9"), update("v_mov_b32 v2, 0")))
    assert_fails(compare(cdna, update("v_mov_b32 v2, 0"), update("v_mov_b32 v2, v9")), "differ")
    assert "SKIP" in succeed(compare(cdna, "s_trap 2", STORE_IDS)).stdout


def test_compare_with_a_tolerance_and_with_cases(cdna):
    pair = update("v_mov_b32 v2, 1.0"), update("v_mov_b32 v2, 0x3f800002")
    cases = launch.write_cases(cdna.source, [good_case()])
    succeed(compare(cdna, *pair, "--ulp=2"))
    assert_fails(compare(cdna, *pair, "--ulp=1", "--cases", cases), 'case "ids": buffer 0: 2 of 2')
