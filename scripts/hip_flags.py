"""./dev hip-flags: fetch HIP's headers and the device libraries, and print the flags that build a program with them."""

import argparse

from corpuslib.cache import Cache
from corpuslib.hip_kit import HipKit

from . import packages, paths, toolchain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    toolchain.add_target_arguments(parser)


def main(options: argparse.Namespace) -> int:
    packages.require(packages.CORPUS)
    target = toolchain.chosen_target(options)
    kit = HipKit.fetch(Cache(paths.CORPUS / "cache"))
    lanes = 32 if target.is_rdna and not target.wave64 else 64
    print(f"--offload-arch={target.mcpu}", *["-mwavefrontsize64"] * target.wave64, *kit.compile_flags(lanes),
          *kit.link_flags())
    return 0
