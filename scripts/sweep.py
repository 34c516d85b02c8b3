"""./dev sweep: compile the Triton set as an autotuner does, through Triton, with and without the plugin."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from . import build, conda, paths, report, toolchain
from .process import capture, say

TIMEOUT_SECONDS = 3600
REPEATS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    chips = sorted(path.name for path in paths.TRITON_SETS.glob("gfx*"))
    parser.add_argument("--mcpu", choices=chips, default="gfx942", help="default: %(default)s")
    parser.add_argument("--filter", default="*", metavar="GLOB", help="only the modules with such a name")
    parser.add_argument("--check-only", action="store_true", help="run swell's code, and do not time LLVM")
    build.add_build_arguments(parser)


def main(options: argparse.Namespace) -> int:
    build.bring_up_to_date(options, release=not options.check_only)
    with tempfile.TemporaryDirectory() as folder:
        times = _compile_set(options, folder)
        outcomes = {name: toolchain.emulate(Path(folder, f"{name}.swell.hsaco"),
                                            paths.TRITON_SETS / options.mcpu / f"{name}.cases.json") for name in times}
    if not options.check_only:
        _print_times(times)
    failures = {name: outcome.message for name, outcome in outcomes.items() if not outcome.ok}
    report.print_grouped("Failed", failures)
    return report.print_totals(len(times) - len(failures), len(failures))


def _compile_set(options: argparse.Namespace, folder: str) -> dict[str, dict[str, float]]:
    python = conda.require_environment() / "bin" / "python"
    runs = ["1", "swell"] if options.check_only else [str(REPEATS), "swell", "llvm"]
    say("compiling through Triton")
    outcome = capture(["env", f"PYTHONPATH={paths.ROOT / 'python'}:{paths.TRITON_SETS}",
                       f"SWELL_LIBRARY={paths.BIN.parent / 'lib' / 'libswell.so'}",
                       python, "-P", paths.ROOT / "scripts" / "bench" / "triton_sweep.py", options.mcpu, options.filter,
                       folder, *runs], TIMEOUT_SECONDS)
    return dict(json.loads(outcome.checked().stdout))


def _print_times(times: dict[str, dict[str, float]]) -> None:
    ratios = {name: seconds["llvm"] / seconds["swell"] for name, seconds in times.items()}
    report.print_table(["Module", "LLVM, s", "swell, s", "Times as fast"],
                       [[name, f"{seconds['llvm']:.3f}", f"{seconds['swell']:.3f}", f"{ratios[name]:.2f}"]
                        for name, seconds in times.items()])
    llvm, swell = (sum(seconds[back_end] for seconds in times.values()) for back_end in ("llvm", "swell"))
    print(f"CPU time: {llvm:.1f} s with LLVM, {swell:.1f} s with swell, which is {llvm / swell:.2f} times as fast; "
          f"geometric mean {statistics.geometric_mean(ratios.values()):.2f}")
