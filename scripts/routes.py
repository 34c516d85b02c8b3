"""./dev routes: the slow tests of the ways to install and use swell."""

import argparse

from . import packages, test

add_arguments = test.add_arguments


def main(options: argparse.Namespace) -> int:
    packages.require(packages.ROUTES)
    # One at a time: they share an environment, and each build uses every core.
    return test.run_pytest(options, ["-m", "slow", *(options.pytest_arguments or ["tests/routes"])])
