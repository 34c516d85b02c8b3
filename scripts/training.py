"""Collects what guides the optimiser and the linker in a release build.

It needs only what is in the repository, and uses nothing that ./dev bench measures.
"""

import itertools
import random
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from corpuslib import wave_cases
from corpuslib.target import Target
from corpuslib.tools import CLANG

from . import paths
from .fuzz.generator import FEATURES, generate
from .fuzz.writer import write_module
from .process import Command, capture, parallel, say

# Chip -> how many random programs it gets.
CHIPS = {"gfx942": 40, "gfx1100": 40, "gfx90a": 10, "gfx950": 0, "gfx1030": 10, "gfx1151": 0, "gfx1201": 10}
TRACED_CHIPS = ("gfx942", "gfx1100")
# The kernels of training.cl, and the sizes in which each is compiled.
TILES = {"CONVOLUTION": (1, 2, 4, 6), "OPTIMISER": (1, 4, 8)}
# How often each of those runs, so that the many random programs do not outweigh them.
TILED_WEIGHT = 5
# They change nothing, but the code that reads them must not be taken for cold.
USUAL_FLAGS = ("-O2", "-j1")


def collect_profile(instrumented_swell: Path, profile: Path, jobs: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        counts = directory / "counts"
        swell: Command = ["env", f"LLVM_PROFILE_FILE={counts}/%m.profraw", instrumented_swell]
        commands: list[Command] = []
        for chip in CHIPS:
            common: Command = [*swell, f"-mcpu={chip}", "-fp-contract=fast"]
            tiled = _tiled_kernels(chip, directory / f"{chip}-tiled", jobs)
            commands += [[*common, *USUAL_FLAGS, source, "-o", directory / f"{chip}-{source.name}-{run}"]
                         for source in tiled for run in range(TILED_WEIGHT)]
            commands += [[*common, source] for source in _branching_kernels(chip, directory / chip)]
        _run_all("profiling", commands, jobs)
        profile.parent.mkdir(parents=True, exist_ok=True)
        capture(["llvm-profdata-22", "merge", "-o", profile, counts]).checked()


def order_functions(swell: Path, order: Path, jobs: int) -> None:
    """List the functions that compilations run, the most widely used first. Side by side, they take fewer page faults.

    The profile cannot tell this: LLVM and the C library are not instrumented, and the optimiser inlines and renames.
    """
    with tempfile.TemporaryDirectory() as directory:
        uses = _count_uses(swell, Path(directory), jobs)
    # The blocks that the profile never reached are a symbol of their own.
    order.write_text("".join(f"{name}\n{name}.cold\n" for name in sorted(uses, key=lambda name: (-uses[name], name))))


def _run_all(label: str, commands: Sequence[Command], jobs: int) -> None:
    for outcome in parallel(label, capture, commands, jobs):
        if not outcome.ok:
            say(f"warning: {outcome.message}")


def _tiled_kernels(chip: str, directory: Path, jobs: int) -> list[Path]:
    """Those of training.cl and training.ll, which are like Triton's. Half are text, to train both readers."""
    directory.mkdir()
    clang: Command = [CLANG, "--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-cl-std=CL2.0", "-O3",
                      "-gline-tables-only", "-emit-llvm", Path(__file__).with_suffix(".cl")]
    forms = itertools.cycle((("bc", "-c"), ("ll", "-S")))
    defines = {directory / f"{name}-{tile}.{suffix}": [flag, f"-D{name}", f"-DTILE={tile}"]
               for name, tiles in TILES.items() for tile, (suffix, flag) in zip(tiles, forms)}
    commands = [[*clang, *flags, "-o", output] for output, flags in defines.items()]
    text, bitcode = directory / "histogram.ll", directory / "histogram.bc"
    shutil.copy(Path(__file__).with_suffix(".ll"), text)
    commands.append(["llvm-as-22", text, "-o", bitcode])
    for outcome in parallel(f"making kernels for {chip}", capture, commands, jobs):
        outcome.checked()
    return [*defines, text, bitcode]


def _branching_kernels(chip: str, directory: Path) -> list[Path]:
    """These bring the branches, loops and calls."""
    directory.mkdir()
    wave_cases.write(Target(chip), directory)
    for seed in range(CHIPS[chip]):
        program, _ = generate(random.Random(seed), Target(chip), FEATURES)
        (directory / f"random-{seed}.ll").write_text(write_module(program))
    return sorted(directory.glob("*.ll"))


def _count_uses(swell: Path, directory: Path, jobs: int) -> Counter[str]:
    """Function -> how many of the traced compilations run it."""
    stripped, example = directory / "swell", directory / "example.bc"
    # Valgrind cannot read clang's debug information.
    capture(["llvm-objcopy-22", "--strip-debug", swell, stripped]).checked()
    capture([CLANG, "--target=amdgcn-amd-amdhsa", f"-mcpu={TRACED_CHIPS[0]}", "-nogpulib", "-O3", "-emit-llvm", "-c",
             paths.ROOT / "examples" / "matmul.cl", "-o", example]).checked()
    inputs = [(example, TRACED_CHIPS[0]),
              *((source, chip) for chip in TRACED_CHIPS for source in _tiled_kernels(chip, directory / chip, jobs))]
    tracer: Command = ["valgrind", "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no",
                       f"--callgrind-out-file={directory}/%p.calls", stripped, "-o", directory / "output"]
    _run_all("tracing", [[*tracer, *USUAL_FLAGS, source, f"-mcpu={chip}"] for source, chip in inputs], jobs)
    uses: Counter[str] = Counter()
    for trace in directory.glob("*.calls"):
        uses.update(set(re.findall(r"^fn=([\w.$]+)", trace.read_text(), re.M)))
    return uses
