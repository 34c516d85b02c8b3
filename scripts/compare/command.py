"""./dev compare: run each kernel of LLVM's tests as swell and as llc compile it, and compare memory."""

import argparse
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corpuslib.target import Target
from corpuslib.tools import LLD

from .. import build, packages, paths, report, suites, toolchain
from ..corpus import UNSUPPORTED_STATUS
from ..process import DevError, Outcome, capture, parallel, say
from ..suites import Module
from .known import TABLE, KnownDifferences

# Made-up arguments make many loops endless, and few that end are this long.
MAX_INSTRUCTIONS = 100_000
# Division and the maths functions are not rounded exactly, so two correct expansions may differ by this much.
ULP = 2

_VERDICT = re.compile(r"^(FAIL|SKIP) .*?: kernel (.*?)((?:, case \"|: no defined result).*)$", re.M)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    toolchain.add_target_arguments(parser)
    suites.add_selection_arguments(parser, ("llvm-tests",))
    build.add_build_arguments(parser)
    parser.add_argument("--flags", default="", help='more options for swell, such as "-O0"')


@dataclass
class Result:
    """What became of one module's kernels."""

    counts: Counter[str] = field(default_factory=Counter)
    differences: dict[str, str] = field(default_factory=dict)
    error: str | None = None


def link_leniently(relocatable: Path, output: Path) -> Outcome:
    """Undefined symbols become null, so that the kernels which do not need them can run."""
    weakened = output.with_suffix(".weak")
    capture([paths.LLVM_BIN / "llvm-objcopy", "--weaken-symbol=*", "--wildcard", relocatable, weakened]).checked()
    return capture([LLD, "-shared", weakened, "-o", output])


@dataclass(frozen=True)
class Comparer:
    target: Target
    flags: Sequence[str]

    @property
    def directory(self) -> Path:
        return paths.BUILD / "compare" / str(self.target)

    def compare(self, module: Module) -> Result:
        reference, candidate = module.source.with_suffix(".hsaco"), self.directory / f"{module.source.stem}.hsaco"
        if not reference.exists() and not link_leniently(module.source.with_suffix(".o"), reference).ok:
            return Result(Counter({"modules whose code from llc does not link": 1}))
        outcome = self._compile(module, candidate)
        if outcome.status == UNSUPPORTED_STATUS:
            return Result(Counter({"modules that swell refuses": 1}))
        if not outcome.ok:
            return Result(error=outcome.message)
        outcome = capture([paths.SWELL_RUN, "--compare", reference, candidate, f"--ulp={ULP}",
                           f"--max-instructions={MAX_INSTRUCTIONS}"])
        candidate.with_suffix(".log").write_text(outcome.stdout + outcome.stderr)
        if f"error: {reference}" in outcome.stderr:
            return Result(Counter({"modules whose code from llc does not load": 1}))
        return _read_verdicts(outcome)

    def _compile(self, module: Module, output: Path) -> Outcome:
        outcome = capture(toolchain.compile_command("swell", self.target, module.source, output, self.flags))
        if outcome.status != 1:
            return outcome
        flags = [*self.flags, "-filetype=obj"]
        outcome = capture(toolchain.compile_command("swell", self.target, module.source, output, flags))
        return link_leniently(output, output) if outcome.ok else outcome


def _read_verdicts(outcome: Outcome) -> Result:
    totals = re.search(r"^(\d+) passed, (\d+) failed$", outcome.stdout, re.M)
    verdicts = _VERDICT.findall(outcome.stdout)
    differences = {kernel: details for verdict, kernel, details in verdicts if verdict == "FAIL"}
    if not totals or int(totals[2]) != len(differences):
        return Result(error=outcome.message)
    return Result(Counter({"kernels that agree": int(totals[1]),
                           "kernels with no defined result from llc": len(verdicts) - len(differences)}), differences)


def _has_kernels(module: Module) -> bool:
    relocatable = module.source.with_suffix(".o")
    if not relocatable.exists():
        raise DevError(f"llc's object {relocatable} is missing: only the llvm-tests suite has these. "
                       "If this is that suite, remove its folder to have it built again")
    return b".kernarg_segment_size" in relocatable.read_bytes()


def main(options: argparse.Namespace) -> int:
    packages.require(packages.LLVM_TOOLS)
    build.bring_up_to_date(options)
    comparer = Comparer(toolchain.chosen_target(options), shlex.split(options.flags))
    comparer.directory.mkdir(parents=True, exist_ok=True)
    modules = list(filter(_has_kernels, suites.select(options, comparer.target)))
    say(f"comparing {len(modules)} modules for {comparer.target}; output is in {comparer.directory}")

    known = KnownDifferences()
    counts: Counter[str] = Counter()
    failures = []
    for module, result in zip(modules, parallel("compare", comparer.compare, modules, options.jobs)):
        counts += result.counts
        if result.error:
            failures.append(f"{module.source.stem}: {result.error}")
        for kernel, details in result.differences.items():
            if reason := known.reason(module.source.stem, kernel):
                counts[f"kernels that differ: {reason}"] += 1
            else:
                failures.append(f"{module.source.stem}: {kernel}{details}")

    report.print_table(["", str(comparer.target)], [[name, str(count)] for name, count in sorted(counts.items())])
    for failure in failures:
        print(f"FAIL {failure[:240]}")
    if failures:
        say(f"a difference that turns out to be no fault belongs in {TABLE.relative_to(paths.ROOT)}")
    return report.print_totals(counts["kernels that agree"], len(failures))
