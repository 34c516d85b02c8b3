"""./dev lint: formatting, linters and types."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from . import build, packages, paths, report
from .process import Command, capture, parallel, say

PYTHON_SCRIPTS = ("corpus/build", "corpus/llvm-tests")
TIMEOUT_SECONDS = 900


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", action="append", choices=CHECKS, help="run this check alone; may repeat")
    build.add_jobs_argument(parser)


def main(options: argparse.Namespace) -> int:
    packages.require(packages.LINT)
    os.chdir(paths.ROOT)
    results = [_passes(name, options.jobs) for name in options.only or CHECKS]
    return report.print_totals(results.count(True), results.count(False))


def _passes(name: str, jobs: int) -> bool:
    say(f"running {name}")
    outcomes = parallel(name, lambda command: capture(command, TIMEOUT_SECONDS), CHECKS[name](), jobs)
    failures = [outcome for outcome in outcomes if not outcome.ok]
    for outcome in failures:
        print(outcome.stdout + outcome.stderr or outcome.message, flush=True)
    return not failures


def _tracked_sources() -> list[Path]:
    listing = capture(["git", "ls-files", "*.c", "*.cpp", "*.h", "*.hpp", ":!corpus"]).checked()
    return [paths.ROOT / name for name in listing.stdout.splitlines()]


def _clang_tidy() -> list[Command]:
    if not build.is_configured():
        build.configure()
    database = json.loads((paths.BUILD / "compile_commands.json").read_text())
    # Sources that are compiled as one are checked as one, through the file in build/ that includes them.
    return [["clang-tidy-22", "--quiet", "-p", paths.BUILD, source]
            for source in sorted({entry["file"] for entry in database})]


CHECKS: dict[str, Callable[[], list[Command]]] = {
    "clang-format": lambda: [["clang-format-22", "--dry-run", "--Werror", *_tracked_sources()]],
    "flake8": lambda: [[sys.executable, "-m", "flake8", ".", *PYTHON_SCRIPTS]],
    "mypy": lambda: [[sys.executable, "-m", "mypy"]],
    "clang-tidy": _clang_tidy,
}
