"""./dev fuzz-parsers: run the libFuzzer targets, starting from the repository's own samples."""

import argparse
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from corpuslib.target import FAMILIES

from . import build, paths, report, sanitize
from .process import Outcome, capture, parallel, quote
from .sanitize import BIN

WORK = paths.BUILD / "fuzz-parsers"
EXAMPLE = paths.ROOT / "examples" / "triangle.ll"
SAMPLES = (EXAMPLE, *sorted((paths.ROOT / "tests" / "readers" / "samples").glob("*.ll")))
KERNELS = ("add_f32_ragged", "noinline_call")


def _compiled_kernels() -> Iterator[bytes]:
    for chip in ("gfx942", "gfx1100"):
        for name in KERNELS:
            output = WORK / "seed"
            source = paths.TRITON_SETS / chip / f"{name}.bc"
            capture([BIN / "swell", source, f"-mcpu={chip}", "-o", output]).checked()
            yield output.read_bytes()


def _ir_texts() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in paths.ROOT.glob("tests/**/*.sir"))
    dumps = capture([BIN / "swell", EXAMPLE, "-mcpu=gfx1100", "--print-after=all", "-o", "/dev/null"]).checked().stderr
    yield from map(str.encode, dumps.split("; after "))


def _llvm_texts() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in SAMPLES)


def _llvm_bitcode() -> Iterator[bytes]:
    yield from ((paths.TRITON_SETS / "gfx942" / f"{name}.bc").read_bytes() for name in KERNELS)
    for path in SAMPLES:
        # Some of the samples are of an LLVM that this one cannot read.
        if capture([paths.LLVM_BIN / "llvm-as", path, "-o", WORK / "seed"]).ok:
            yield (WORK / "seed").read_bytes()


def _options() -> Iterator[bytes]:
    flags = re.findall(r"^  (-\S+)", capture([BIN / "swell", "--help"]).checked().stdout, re.M)
    for flag in [*flags, "--max-vgprs=8", "--max-sgprs=24", "-mattr=+wavefrontsize64,-cumode", "--report=json"]:
        yield f"-mcpu=gfx942:xnack-\n{flag}\nin.ll".encode()
    yield from (f"-mcpu={chip}\n-O0\n-filetype=asm".encode() for chip in FAMILIES)


def _case_files() -> Iterator[bytes]:
    yield EXAMPLE.with_suffix(".cases.json").read_bytes()
    page = (paths.ROOT / "docs" / "internals" / "cases.md").read_text()
    yield from map(str.encode, re.findall(r"```json\n(.*?)```", page, re.S))


# Target -> the inputs that it starts from.
SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "llvm_text": _llvm_texts,
    "llvm_bitcode": _llvm_bitcode,
    "ir_text": _ir_texts,
    "options": _options,
    "case_file": _case_files,
    "code_object": _compiled_kernels,
    "instructions": lambda: iter(()),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_build_arguments(parser)
    parser.add_argument("--only", action="append", choices=SEEDS, help="run this target alone; may repeat")
    parser.add_argument("--runs", type=build.positive, default=100_000, metavar="N",
                        help="inputs for each target (default: %(default)s)")
    parser.add_argument("--seed", type=build.positive, default=1, metavar="N", help="libFuzzer's (default: 1)")
    parser.add_argument("--resume", action="store_true", help="start from what earlier runs have found, too")


def _prepare(name: str, resume: bool) -> Path:
    folder = WORK / name
    if not resume:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(SEEDS[name]()):
        (folder / f"seed{index}").write_bytes(seed)
    return folder


def main(options: argparse.Namespace) -> int:
    names = options.only or list(SEEDS)
    sanitize.bring_up_to_date(options, ["swell", *(f"fuzz_{name}" for name in names)])

    def fuzz(inputs: Path) -> Outcome:
        return capture([BIN / f"fuzz_{inputs.name}", inputs, f"-runs={options.runs}", f"-seed={options.seed}",
                        "-timeout=60", f"-artifact_prefix={inputs}-"], timeout_seconds=600 + options.runs)

    failed = 0
    folders = [_prepare(name, options.resume) for name in names]
    for name, outcome in zip(names, parallel("fuzz-parsers", fuzz, folders, options.jobs)):
        if outcome.ok:
            print(f"{name}: {outcome.stderr.splitlines()[-1]}", flush=True)
            continue
        failed += 1
        findings = "".join(line for line in outcome.stderr.splitlines(True) if not re.match(r"#\d|INFO:|\tNEW_", line))
        print(f"FAIL {quote(outcome.command)}\n{findings or outcome.message}", flush=True)
    return report.print_totals(len(names) - failed, failed)
