"""The command line of ./dev fuzz."""

import argparse
import random
import shlex
import shutil
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from corpuslib import launch
from corpuslib.target import Target

from .. import build, packages, paths, report, toolchain
from ..process import Outcome, parallel, quote, say
from .generator import FEATURES, generate
from .interpreter import evaluate
from .model import Program
from .shrinker import shrink
from .writer import write_module

TIMEOUT_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    toolchain.add_target_arguments(parser)
    toolchain.add_compiler_argument(parser)
    build.add_build_arguments(parser)
    parser.add_argument("--count", type=build.positive, default=200, metavar="N", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="of the first program; the others count up from it")
    parser.add_argument("--without", action="append", default=[], choices=FEATURES, help="may repeat")
    parser.add_argument("--flags", help="compiler options to use in place of random ones")
    parser.add_argument("--shrink", type=int, default=3, metavar="N",
                        help="shrink the first failure of up to N kinds (default: %(default)s)")


def random_flags(rng: random.Random) -> list[str]:
    flags = ["--verify-each", rng.choice(("-O0", "-O1", "-O2", "-O2", "-O2", "-O3"))]
    if rng.random() < 0.4:
        flags.append(f"--max-sgprs={rng.choice((16, 24, 32, 40, 48, 64))}")
    if rng.random() < 0.4:
        flags.append(f"--max-vgprs={rng.choice((12, 16, 24, 40, 48, 64))}")
    if rng.random() < 0.2:
        flags.append("-amdgpu-spill-sgpr-to-vgpr=0")
    return flags


@dataclass(frozen=True)
class Campaign:
    compiler: str
    target: Target
    features: Sequence[str]
    flags: Sequence[str] | None

    def directory(self, seed: int) -> Path:
        return paths.BUILD / "fuzz" / str(self.target) / str(seed)

    def check(self, seed: int) -> str | None:
        """What is wrong with the seed's program, if anything. The files of a failure are kept."""
        outcome = self._try(*self._generate(seed), self.directory(seed) / "program.ll")
        if outcome.ok:
            shutil.rmtree(self.directory(seed))
            return None
        return outcome.message.replace(f"{self.directory(seed)}/", "")

    def shrink(self, seed: int) -> Path:
        program, flags = self._generate(seed)
        source = self.directory(seed) / "shrunk.ll"
        original = self._try(program, flags, source)

        def still_fails() -> bool:
            outcome = self._try(program, flags, source)
            return (outcome.command[0], outcome.status) == (original.command[0], original.status)

        shrink(program, still_fails)
        self._try(program, flags, source)
        return source

    def _generate(self, seed: int) -> tuple[Program, Sequence[str]]:
        rng = random.Random(seed)
        program, features = generate(rng, self.target, self.features)
        return program, random_flags(rng) if self.flags is None else self.flags

    def _try(self, program: Program, flags: Sequence[str], source: Path) -> Outcome:
        output = source.with_suffix(".hsaco")
        command = toolchain.compile_command(self.compiler, self.target, source, output, flags)
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f"; {quote(command)}\n{write_module(program)}")
        outcome = toolchain.make_code_object(self.compiler, self.target, source, output, flags, TIMEOUT_SECONDS)
        if not outcome.ok:
            return outcome
        size = [program.items, 1, 1]
        case = launch.case("random", program.kernel.name, size, size, [launch.output_buffer("u32", evaluate(program))])
        return toolchain.emulate(output, launch.write_cases(source, [case]), timeout_seconds=TIMEOUT_SECONDS)


def main(options: argparse.Namespace) -> int:
    packages.require(packages.LLVM_TOOLS)
    build.bring_up_to_date(options)
    campaign = Campaign(options.compiler, toolchain.chosen_target(options),
                        [feature for feature in FEATURES if feature not in options.without],
                        None if options.flags is None else shlex.split(options.flags))
    seeds = range(options.seed, options.seed + options.count)
    say(f"checking {len(seeds)} random programs for {campaign.target} with {campaign.compiler}")
    failures = {}
    for seed, message in zip(seeds, parallel("fuzz", campaign.check, seeds, options.jobs, ProcessPoolExecutor)):
        if message:
            failures[str(seed)] = message
            print(f"FAIL seed {seed}: {message[:240]}", flush=True)
    report.print_grouped(f"failures by message (their files are in {campaign.directory(0).parent})", failures)
    for first, *_ in list(report.group_by_wording(failures).values())[:options.shrink]:
        say(f"shrinking seed {first}")
        print(f"shrunk: {campaign.shrink(int(first))}")
    return report.print_totals(len(seeds) - len(failures), len(failures))
