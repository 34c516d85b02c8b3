"""The command line of ./dev bench."""

import argparse
import dataclasses
import json
import shlex
from pathlib import Path
from typing import Any

from .. import build, packages, report, suites, toolchain
from ..process import say
from . import quality, speed, timing
from .common import Survey

SECTIONS = ("speed", "quality")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    toolchain.add_target_arguments(parser)
    suites.add_selection_arguments(parser, ("apps", "triton"))
    build.add_build_arguments(parser)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="measure this alone; may repeat")
    parser.add_argument("--quality-only", dest="only", action="append_const", const="quality",
                        help="the same as --only quality, which reuses llc's code from earlier runs")
    parser.add_argument("--flags", default="", help="more options for swell, when measuring code quality")
    parser.add_argument("--repeats", type=build.positive, default=3, metavar="N",
                        help="take the median of N timings (default: %(default)s)")
    parser.add_argument("--worst", type=build.positive, default=5, metavar="N", help="list the N worst modules")
    parser.add_argument("--json", type=Path, metavar="FILE", help="default: build/bench/CHIP/results.json")


def main(options: argparse.Namespace) -> int:
    sections = options.only or SECTIONS
    packages.require(packages.BENCH)
    build.bring_up_to_date(options, release=set(sections) != {"quality"})
    target = toolchain.chosen_target(options)
    survey = Survey(suites.select(options, target), options.jobs)
    results: dict[str, Any] = {"target": str(target), "failures": survey.failures}

    if "speed" in sections:
        results["speed"] = survey.collect(
            "compile time", lambda module: timing.measure_both(target, module.source, module.flags, options.repeats),
            serial=True)
        speed.print_report(results["speed"], options.worst)
    if "quality" in sections:
        results["quality"] = survey.collect(
            "code quality", lambda module: quality.measure_both(module, target, shlex.split(options.flags)))
        quality.print_report(results["quality"], options.worst)

    path = options.json or quality.output_directory(target) / "results.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=1, default=dataclasses.asdict) + "\n")
    say(f"wrote {path}")
    report.print_grouped(f"{len(survey.failures)} modules failed and are left out of the figures", survey.failures)
    return 1 if survey.failures else 0
