"""Finding the modules of the corpus, and building the suites that are missing."""

import argparse
import fnmatch
import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpuslib import launch, pixel_shaders, wave_cases
from corpuslib.cache import DEVICE_LIBS
from corpuslib.target import Target

from . import packages, paths
from .build import positive
from .process import DevError, run, say

SUITES = ("piglit", "apps", "wave-cases", "pixel-shaders", "triton", "llvm-tests")


@dataclass(frozen=True)
class Module:
    suite: str
    source: Path
    # What both compilers must be told beyond the chip.
    flags: tuple[str, ...] = ()
    features: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.source.stem}"

    @property
    def cases(self) -> Path | None:
        path = launch.cases_path(self.source)
        return path if path.exists() else None


def add_selection_arguments(parser: argparse.ArgumentParser, default_suites: Sequence[str]) -> None:
    parser.set_defaults(default_suites=default_suites)
    parser.add_argument("--suite", action="append", choices=SUITES,
                        help=f"may repeat (default: {', '.join(default_suites)})")
    parser.add_argument("--filter", action="append", metavar="GLOB", help="only modules so named; may repeat")
    parser.add_argument("--without", action="append", default=[], metavar="FEATURE",
                        help="leave out modules with a feature such as calls or inline-asm; may repeat")
    parser.add_argument("--every", type=positive, default=1, metavar="N", help="take every Nth module of each suite")
    parser.add_argument("--corpus-dir", type=Path, default=paths.CORPUS, metavar="DIR",
                        help="holds a folder for each chip (default: $SWELL_CORPUS, or build-corpus)")


def select(options: argparse.Namespace, target: Target) -> list[Module]:
    """The modules that the options of `add_selection_arguments` ask for."""
    chosen = []
    for suite in options.suite or options.default_suites:
        modules = load(suite, target, options.corpus_dir.resolve(), options.jobs)
        wanted = [module for module in modules
                  if _matches(module, options.filter or ["*"]) and not set(options.without) & set(module.features)]
        chosen += wanted[::options.every]
    if not chosen:
        raise DevError("no module matches")
    return chosen


def load(suite: str, target: Target, corpus: Path, jobs: int) -> list[Module]:
    if suite == "wave-cases":
        directory = paths.BUILD / "wave-cases" / str(target)
        wave_cases.write(target, directory)
        return [Module(suite, path) for path in sorted(directory.glob("*.ll"))]
    if suite == "pixel-shaders":
        return pixel_shader_modules(target)
    if target.wave64:
        raise DevError(f"the {suite} suite is built for the chip's default wave size; "
                       "--wave64 suits wave-cases and pixel-shaders only")
    if suite == "triton":
        return triton_modules(target)
    directory = corpus / target.mcpu / suite
    if suite == "llvm-tests":
        if not directory.exists():
            _build(suite, ["llvm-tests"], target, directory.parent, jobs)
        return [Module(suite, path) for path in sorted(directory.glob("*.bc"))]
    if not (directory / "manifest.json").exists():
        _require_micromamba()
        _build(suite, ["build", "--suite", suite], target, directory.parent, jobs)
    records = json.loads((directory / "manifest.json").read_text())["modules"]
    return [Module(suite, directory / f"{name}.bc", features=tuple(record["features"]))
            for name, record in sorted(records.items())]


def pixel_shader_modules(target: Target) -> list[Module]:
    """Shaders are loaded as relocatable objects."""
    if not target.is_rdna:
        raise DevError(f"{target.mcpu} runs no pixel shaders")
    directory = paths.BUILD / "pixel-shaders" / str(target)
    pixel_shaders.write(target, directory)
    return [Module("pixel-shaders", path, ("-filetype=obj",)) for path in sorted(directory.glob("*.ll"))]


def triton_modules(target: Target) -> list[Module]:
    """Triton passes these flags on the side, and its IR names no chip."""
    flags = ("-fp-contract=fast", *(["-mattr=-real-true16"] if target.is_rdna else []))
    directory = paths.ROOT / "corpus" / "triton" / ("gfx1100" if target.is_rdna else "gfx942")
    return [Module("triton", path, flags) for path in sorted(directory.glob("*.bc"))]


def _matches(module: Module, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatch(name, pattern) for pattern in patterns for name in (module.source.stem, module.name))


def _require_micromamba() -> None:
    if not shutil.which("micromamba"):
        raise DevError(f"the piglit and apps suites need micromamba on the PATH, to fetch conda-forge's {DEVICE_LIBS}. "
                       "Debian does not package it: install it from the Mamba project, or use "
                       "`--suite triton` or `--suite wave-cases`, which need no download")


def _build(suite: str, script: Sequence[str], target: Target, directory: Path, jobs: int) -> None:
    packages.require(packages.CORPUS)
    if not any(Path("/var/lib/apt/lists").glob("*Packages*")):
        packages.update_lists()
    say(f"downloading and building the {suite} suite for {target.mcpu} in {directory}; this takes minutes, once")
    run([sys.executable, paths.ROOT / "corpus" / script[0], *script[1:], "--mcpu", target.mcpu, "--out", directory,
         f"-j{jobs}"])
