"""./dev sanitize: run the tests on binaries built under the address and undefined-behaviour sanitizers."""

import argparse
import os
import shutil

from . import packages, paths, test
from .process import capture, run, say

BUILD = paths.BUILD / "sanitized"
REPORTS = BUILD / "reports"
# Their own exit status, 1, would pass for a refusal of bad input.
SANITIZER_STATUS = 99


def add_arguments(parser: argparse.ArgumentParser) -> None:
    test.add_arguments(parser)


def bring_up_to_date(options: argparse.Namespace, targets: list[str]) -> None:
    if options.no_build:
        return
    packages.require((*packages.BUILD, *packages.SANITIZERS))
    say("building under the sanitizers")
    if not (BUILD / "build.ninja").exists():
        capture(["cmake", "-S", paths.ROOT, "--preset", "sanitized"]).checked()
    run(["cmake", "--build", BUILD, "--parallel", str(options.jobs), "--target", *targets])


def main(options: argparse.Namespace) -> int:
    bring_up_to_date(options, ["swell", "swell-opt", "swell-run"])
    shutil.rmtree(REPORTS, ignore_errors=True)
    REPORTS.mkdir()
    settings = f"exitcode={SANITIZER_STATUS}:log_path='{REPORTS}/report'"
    os.environ.update(SWELL_BIN=str(BUILD / "bin"), SWELL_RUN="", SWELL_SANITIZED="1",
                      ASAN_OPTIONS=f"{settings}:allocator_may_return_null=1",
                      UBSAN_OPTIONS=f"{settings}:print_stacktrace=1")
    # The routes install and link the ordinary build.
    options.pytest_arguments = ["--ignore=tests/routes", *options.pytest_arguments]
    status = test.main(options)
    # A report is a failure even where a test expected its command to fail.
    reports = [path for path in sorted(REPORTS.iterdir()) if "SUMMARY:" in path.read_text(errors="replace")]
    if reports:
        print(reports[0].read_text(errors="replace"))
        say(f"the sanitizers left {len(reports)} reports in {REPORTS}")
    return status or int(bool(reports))
