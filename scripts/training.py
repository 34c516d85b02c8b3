"""Collects the profile that guides the optimiser in a release build. It needs only what is in the repository."""

import os
import random
import shutil
from pathlib import Path

from corpuslib import wave_cases
from corpuslib.target import Target

from . import paths
from .fuzz.generator import FEATURES, generate
from .fuzz.writer import write_module
from .process import Command, capture, parallel, say

TARGETS = (Target("gfx942"), Target("gfx1100"))
RANDOM_PROGRAMS = 60


def collect_profile(instrumented_swell: Path, profile: Path, jobs: int) -> None:
    directory = profile.with_suffix(".training")
    shutil.rmtree(directory, ignore_errors=True)
    counts = directory / "counts"
    swell: Command = ["env", f"LLVM_PROFILE_FILE={counts}/%m.profraw", instrumented_swell, "-o", os.devnull]
    commands = [[*swell, source, f"-mcpu={target.mcpu}", "-fp-contract=fast"]
                for target in TARGETS for source in _inputs(target, directory / target.mcpu)]
    for outcome in parallel("profiling", capture, commands, jobs):
        if not outcome.ok:
            say(f"warning: {outcome.message}")
    capture(["llvm-profdata-22", "merge", "-o", profile, counts]).checked()
    shutil.rmtree(directory)


def _inputs(target: Target, directory: Path) -> list[Path]:
    """Triton's kernels are long and straight. The others bring the branches, loops and calls."""
    wave_cases.write(target, directory)
    for seed in range(RANDOM_PROGRAMS):
        program, _ = generate(random.Random(seed), target, FEATURES)
        (directory / f"random-{seed}.ll").write_text(write_module(program))
    return sorted([*(paths.ROOT / "corpus" / "triton" / target.mcpu).glob("*.bc"), *directory.glob("*.ll")])
