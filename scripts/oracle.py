"""./dev oracle: check that swell reads each module as LLVM 22 does, as text and as bitcode."""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import build, paths, report, suites, toolchain
from .process import capture, parallel

ORACLE = paths.BUILD / "libexec" / "reader-oracle"
FILES_PER_PROCESS = 50

# Verdict -> what it means.
PASSES = {
    "same": "read as LLVM reads them",
    "unsupported": "refused as unsupported",
    "invalid": "refused by both",
    "upgraded": "not of LLVM 22, and made into IR that is",
}
FAILURES = {
    "wrong": "read differently",
    "lenient": "accepted, though LLVM refuses them and what swell prints",
    "crashed": "ended the oracle",
}


@dataclass(frozen=True)
class Reading:
    verdict: str
    form: str
    path: str
    reason: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="check these, and not the corpus")
    toolchain.add_target_arguments(parser)
    suites.add_selection_arguments(parser, ("piglit", "apps", "wave-cases", "pixel-shaders", "triton"))
    build.add_build_arguments(parser)


def judge(files: Sequence[Path]) -> list[Reading]:
    outcome = capture([ORACLE, *files])
    if outcome.ok:
        return [Reading(*line.split("\t")) for line in outcome.stdout.split("\n") if line]
    if len(files) == 1:
        return [Reading("crashed", "either form", str(files[0]), outcome.message)]
    return [reading for file in files for reading in judge([file])]


def _corpus_files(options: argparse.Namespace) -> list[Path]:
    files = [module.source for module in suites.select(options, toolchain.chosen_target(options))]
    if "llvm-tests" in (options.suite or ()) and not options.filter:
        # As they were written by hand, with those that llc does not compile.
        files += sorted((options.corpus_dir / "cache" / "llvm-source").rglob("*.ll"))[::options.every]
    return files


def main(options: argparse.Namespace) -> int:
    build.bring_up_to_date(options)
    files = options.files or _corpus_files(options)
    batches = [files[first:first + FILES_PER_PROCESS] for first in range(0, len(files), FILES_PER_PROCESS)]
    readings = [reading for batch in parallel("oracle", judge, batches, options.jobs) for reading in batch]
    counts = Counter(reading.verdict for reading in readings)
    meanings = {**PASSES, **FAILURES}
    for verdict in ("unsupported", "upgraded", *FAILURES):
        reasons = {f"{each.path}({each.form})": each.reason for each in readings if each.verdict == verdict}
        report.print_grouped(meanings[verdict], reasons)
    print()
    report.print_table(["Readings", "Count"], [[meanings[verdict], str(count)] for verdict, count in counts.items()])
    failed = sum(counts[verdict] for verdict in FAILURES)
    return report.print_totals(len(readings) - failed, failed)
