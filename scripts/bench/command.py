"""The command line of ./dev bench."""

import argparse
import contextlib
import dataclasses
import io
import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from corpuslib.target import Target

from .. import build, packages, report, suites, toolchain
from ..process import say
from . import baseline, emulation, growth, manual, passes, plots, quality, speed, timing
from .common import Survey
from .shapes import SHAPES

COMPILER_SECTIONS = ("speed", "passes", "quality", "growth")
SECTIONS = (*COMPILER_SECTIONS, "emulator")
PLOTS: dict[str, Callable[[Any, str, Path], None]] = {"speed": plots.draw_speed, "growth": plots.draw_growth}

# Section -> its figures by module or shape; "failures" has messages instead, and "start_up" an empty module's costs.
Results = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    toolchain.add_target_arguments(parser)
    suites.add_selection_arguments(parser, ("apps", "triton"))
    build.add_build_arguments(parser)
    parser.add_argument("--only", action="append", choices=SECTIONS,
                        help="measure this alone; may repeat. `emulator` is measured only if it is named, and by "
                             f"itself takes the suites {' and '.join(emulation.SUITES)}")
    parser.add_argument("--quality-only", dest="only", action="append_const", const="quality",
                        help="the same as --only quality, which reuses llc's code from earlier runs")
    parser.add_argument("--flags", default="", help="more options for swell, when measuring code quality")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="measure growth in this shape; may repeat")
    parser.add_argument("--text", action="store_true", help="time the modules as text, not as bitcode")
    parser.add_argument("--no-llc-growth", action="store_true", help="leave llc out of the growth section")
    parser.add_argument("--other-emulator", type=Path, metavar="FILE", help="another swell-run, to time in turns")
    parser.add_argument("--repeats", type=build.positive, default=3, metavar="N",
                        help="take the median of N timings (default: %(default)s)")
    parser.add_argument("--worst", type=build.positive, default=5, metavar="N", help="list the N worst modules")
    parser.add_argument("--json", type=Path, metavar="FILE", help="default: build/bench/CHIP/results.json")
    parser.add_argument("--publish", action="store_true", help="put the summaries and plots into docs/figures.md")
    parser.add_argument("--baseline", choices=("check", "update"),
                        help="only compare the instruction counts of a fixed sample with the recorded ones")


def main(options: argparse.Namespace) -> int:
    sections = options.only or COMPILER_SECTIONS
    packages.require(packages.BENCH)
    build.bring_up_to_date(options, release=set(sections) != {"quality"} and not options.baseline)
    target = toolchain.chosen_target(options)
    if options.baseline:
        action = baseline.check if options.baseline == "check" else baseline.update
        return action(target, baseline.count(target, options.jobs))

    if set(sections) == {"emulator"}:
        options.default_suites = emulation.SUITES
    survey = Survey([] if set(sections) == {"growth"} else suites.select(options, target), options.jobs)
    results: Results = {"failures": survey.failures}
    ordered = sorted(set(sections), key=SECTIONS.index)
    for section in ordered:
        results[section] = _measure(section, options, target, survey)
        if section == "speed":
            results["start_up"] = timing.measure_start_up(target, options.repeats)
        _print_report(section, results, options.worst)
    _write_files(options, results, target)
    report.print_grouped(f"{len(survey.failures)} failed and are left out of the figures", survey.failures)
    if options.publish:
        for section in ordered:
            with contextlib.redirect_stdout(io.StringIO()) as summary:
                _print_report(section, results, worst=0)
            left_out = f"These failed and are left out: {', '.join(survey.failures)}.\n\n" if survey.failures else ""
            subject = f"{target}-text" if options.text and section == "speed" else str(target)
            manual.publish(section, subject, summary.getvalue() + left_out)
    return 1 if survey.failures else 0


def _measure(section: str, options: argparse.Namespace, target: Target, survey: Survey) -> Any:
    if section == "speed":
        measure = timing.measure_both_from_text if options.text else timing.measure_both
        return survey.collect(section, lambda module: measure(target, module.source, module.flags, options.repeats),
                              serial=True)
    if section == "passes":
        return survey.collect(section, lambda module: passes.measure(module, target), serial=True)
    if section == "quality":
        return survey.collect(section, lambda module: quality.measure_both(module, target, shlex.split(options.flags)))
    if section == "emulator":
        return survey.collect(
            section, lambda module: emulation.measure(module, target, options.other_emulator, options.repeats),
            serial=True)
    compilers = ["swell"] if options.no_llc_growth else toolchain.COMPILERS
    return growth.measure(options.shape or list(SHAPES), compilers, target, options.repeats, survey.failures)


def _print_report(section: str, results: Results, worst: int) -> None:
    """With no worst modules to list, this is the manual's summary."""
    if section == "speed":
        speed.print_report(results[section], results["start_up"], worst)
    elif section == "passes":
        passes.print_report(results[section], results.get("speed", {}), least_share=0 if worst else 0.02)
    elif section == "quality":
        quality.print_report(results[section], worst)
    elif section == "emulator":
        emulation.print_report(results[section], worst)
    else:
        growth.print_report(results[section])


def _write_files(options: argparse.Namespace, results: Results, target: Target) -> None:
    directory = quality.output_directory(target)
    path = options.json or directory / "results.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"target": str(target), **results}, indent=1, default=dataclasses.asdict) + "\n")
    say(f"wrote {path}")
    for section, draw in PLOTS.items():
        if results.get(section) and not (options.text and section == "speed"):
            packages.require(packages.PLOTS)
            path = (manual.IMAGES if options.publish else directory) / f"{section}-{target}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            draw(results[section], str(target), path)
            say(f"wrote {path}")
