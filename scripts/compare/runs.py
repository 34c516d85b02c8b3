"""Linking the code of LLVM's tests, and running it beside other code."""

from pathlib import Path

from corpuslib.tools import LLD

from .. import paths
from ..process import Outcome, capture

# Made-up arguments make many loops endless, and few that end are this long.
MAX_INSTRUCTIONS = 100_000
# Division and the maths functions are not rounded exactly, so two correct expansions may differ by this much.
ULP = 2


def link_leniently(relocatable: Path, output: Path) -> Outcome:
    """Undefined symbols become null, so that the kernels which do not need them can run."""
    weakened = output.with_suffix(".weak")
    capture([paths.LLVM_BIN / "llvm-objcopy", "--weaken-symbol=*", "--wildcard", relocatable, weakened]).checked()
    return capture([LLD, "-shared", weakened, "-o", output])


def run_beside(reference: Path, candidate: Path, *options: str) -> Outcome:
    return capture([paths.SWELL_RUN, "--compare", reference, candidate, f"--ulp={ULP}",
                    f"--max-instructions={MAX_INSTRUCTIONS}", *options])
