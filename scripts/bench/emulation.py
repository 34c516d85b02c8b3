"""The CPU time of whole emulator processes, started as ./dev corpus starts them."""

import json
import os
import statistics
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpuslib.target import Target

from .. import paths, toolchain
from ..process import DevError, capture
from ..report import print_table
from ..suites import Module
from . import timing
from .common import by_suite

SUITES = ("piglit", "triton")
LIMIT_SECONDS = 300


@dataclass(frozen=True)
class Run:
    instructions: int
    seconds: float
    other_seconds: float | None


@contextmanager
def _one_core() -> Iterator[None]:
    """Children inherit the affinity, so an emulator has no use for a second thread."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _seconds(emulator: Path, code_object: Path, cases: Path) -> float:
    outcome = capture([timing.launcher(), str(LIMIT_SECONDS), emulator, code_object, "--cases", cases],
                      timeout_seconds=20 * LIMIT_SECONDS)
    if not outcome.ok:
        raise DevError(f"{emulator}: {outcome.message}")
    return int(outcome.stdout.split()[-2]) / 1e6


def measure(module: Module, target: Target, other: Path | None, repeats: int) -> Run | None:
    """The emulators take turns. Instructions are counted in a run of their own, since --stats also estimates cycles."""
    if not module.cases:
        return None
    with tempfile.TemporaryDirectory() as directory, _one_core():
        code_object, stats = Path(directory) / "module.hsaco", Path(directory) / "stats.json"
        toolchain.make_code_object("swell", target, module.source, code_object, module.flags).checked()
        toolchain.emulate(code_object, module.cases, "--stats", stats).checked()
        emulators = [paths.SWELL_RUN, *([other.resolve()] if other else [])]
        turns = [[_seconds(emulator, code_object, module.cases) for emulator in emulators] for _ in range(repeats)]
        medians = [statistics.median(samples) for samples in zip(*turns)]
        return Run(json.loads(stats.read_text())["instructions"], medians[0], medians[1] if other else None)


def print_report(modules: Mapping[str, Run], worst: int) -> None:
    print("Emulator: CPU time of whole `swell-run` processes on one core, with every check on\n")
    groups = {suite: group for suite, group in by_suite(modules).items() if suite != "all"}
    _print_groups("suite", groups)
    if worst:
        slowest = sorted(modules, key=lambda name: -modules[name].seconds)[:worst]
        _print_groups("longest", {name: [modules[name]] for name in slowest})


def _print_groups(heading: str, groups: Mapping[str, list[Run]]) -> None:
    def row(group: list[Run]) -> list[str]:
        instructions, seconds = sum(run.instructions for run in group), sum(run.seconds for run in group)
        other = sum(run.other_seconds or 0 for run in group)
        return [str(len(group)), f"{instructions:,}", f"{seconds:.2f} s", f"{instructions / seconds / 1e6:.2f} M",
                *([f"{other:.2f} s", f"{other / seconds:.1f}x"] if other else [])]

    rows = [[name, *row(group)] for name, group in groups.items()]
    header = [heading, "modules", "instructions", "CPU time", "instructions a second", "the other's time", "speed-up"]
    print_table(header[:len(rows[0])], rows)
