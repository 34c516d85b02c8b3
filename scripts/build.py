"""./dev build, and the build that other commands start with."""

import argparse
import os

from . import packages, paths
from .process import capture, run, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_jobs_argument(parser)


def main(options: argparse.Namespace) -> int:
    configure()
    compile_all(options.jobs)
    say(f"built {', '.join(sorted(path.name for path in (paths.BUILD / 'bin').glob('swell*')))} in build/bin")
    return 0


def add_jobs_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N",
                        help="processes to run at a time (default: one per core)")


def add_build_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that `bring_up_to_date` reads."""
    add_jobs_argument(parser)
    parser.add_argument("--no-build", action="store_true", help="use the binaries as they are (implied by SWELL_BIN)")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def bring_up_to_date(options: argparse.Namespace, release: bool = False) -> None:
    """Build with the preset that build/ already has, unless the release one is asked for."""
    if options.no_build or os.environ.get("SWELL_BIN"):
        return
    if release or not is_configured():
        configure()
    compile_all(options.jobs)


def is_configured() -> bool:
    return (paths.BUILD / "build.ninja").exists()


def configure() -> None:
    packages.require(packages.BUILD)
    say("configuring build/ with the CMake preset `release`")
    # Other presets leave their optimisation flags in the cache.
    capture(["cmake", "-S", paths.ROOT, "-U", "CMAKE_CXX_FLAGS_RELEASE", "--preset", "release"]).checked()


def compile_all(jobs: int) -> None:
    say("building")
    run(["cmake", "--build", paths.BUILD, "--parallel", str(jobs)])
