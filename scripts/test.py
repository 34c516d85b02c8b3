"""./dev test: run pytest on tests/."""

import argparse
import os
import subprocess
import sys

from . import build, packages, paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_build_arguments(parser)
    parser.add_argument("pytest_arguments", nargs="*", metavar="ARGUMENT",
                        help="test files or folders; pytest's options go after `--`, as in `./dev test -- -k atomic`")


def main(options: argparse.Namespace) -> int:
    workers = [f"--numprocesses={options.jobs}"] if options.jobs > 1 else []
    return run_pytest(options, [*workers, *options.pytest_arguments])


def run_pytest(options: argparse.Namespace, arguments: list[str]) -> int:
    packages.require(packages.TEST)
    build.bring_up_to_date(options)
    # Plug-ins that happen to be installed only slow the start.
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "xdist.plugin", *arguments]
    return subprocess.run(command, cwd=paths.ROOT, env=environment).returncode
