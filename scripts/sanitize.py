"""./dev sanitize: run the tests on binaries built under the address and undefined-behaviour sanitizers."""

import argparse
import os
import shutil

from . import build, packages, paths, test
from .process import capture, run, say

BUILD = paths.BUILD / "sanitized"
BIN = BUILD / "bin"
REPORTS = BUILD / "reports"
# Their own exit status, 1, would pass for a refusal of bad input.
SETTINGS = f"exitcode=99:log_path='{REPORTS}/report'"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    test.add_arguments(parser)
    parser.add_argument("--emulator", action="store_true",
                        help="sanitize swell-run, not swell and swell-opt; the default tests are then its own")


def bring_up_to_date(options: argparse.Namespace, targets: list[str]) -> None:
    if options.no_build:
        return
    packages.require((*packages.BUILD, *packages.SANITIZERS))
    say("building under the sanitizers")
    if not (BUILD / "build.ninja").exists():
        capture(["cmake", "-S", paths.ROOT, "--preset", "sanitized"]).checked()
    run(["cmake", "--build", BUILD, "--parallel", str(options.jobs), "--target", *targets])


def main(options: argparse.Namespace) -> int:
    """One side at a time: the sanitized emulator would take most of the time of the compiler's tests."""
    build.bring_up_to_date(options)
    if options.emulator:
        bring_up_to_date(options, ["swell-run"])
        os.environ.update(SWELL_RUN=str(BIN / "swell-run"))
        selection = ["--override-ini=testpaths=tests/emulator"]
    else:
        bring_up_to_date(options, ["swell", "swell-opt"])
        os.environ.update(SWELL_BIN=str(BIN), SWELL_RUN=str(paths.SWELL_RUN), SWELL_SANITIZED="1")
        # The routes install and link the ordinary build.
        selection = ["--ignore=tests/emulator", "--ignore=tests/hip", "--ignore=tests/routes"]
    os.environ.update(ASAN_OPTIONS=f"{SETTINGS}:allocator_may_return_null=1:handle_abort=1",
                      UBSAN_OPTIONS=f"{SETTINGS}:print_stacktrace=1")
    shutil.rmtree(REPORTS, ignore_errors=True)
    REPORTS.mkdir()
    options.pytest_arguments[:0] = selection
    status = test.main(options)
    return 1 if _print_reports() else status


def _print_reports() -> bool:
    """Returns whether there are any. One is a failure even where a test expected its command to fail."""
    reports = [text for path in sorted(REPORTS.iterdir()) if "SUMMARY:" in (text := path.read_text(errors="replace"))]
    if reports:
        print(reports[0])
        say(f"the sanitizers left {len(reports)} reports in {REPORTS}")
    return bool(reports)
