"""Whether a fault in swell's code is the IR's own doing.

Code for a program that overruns an array may or may not fault, depending on its layout. No list excuses such a fault:
LLVM's tools must find the undefined behaviour in the IR.
"""

import re
from pathlib import Path

from corpuslib.target import Target
from corpuslib.tools import OPT

from .. import toolchain
from ..process import capture
from .known import Difference
from .runs import link_leniently, run_beside

_LOSES_ITS_WAY = re.compile(r"fault: (out-of-bounds|the wave jumped|the run does not end)")
# What LLVM's lint passes over: a pointer to nothing, a branch on nothing, or a function that is linked as null.
_GOES_NOWHERE = re.compile(r"^  .*\b(ptr|ptr addrspace\(\d+\)|br i1) (undef|poison|inttoptr)\b"
                           r"|^declare [^@]*@(?!llvm\.)", re.M)


def is_undefined(difference: Difference, source: Path, target: Target, stem: Path) -> bool:
    """Files are left at `stem` with other endings."""
    if not _LOSES_ITS_WAY.match(difference.details):
        return False
    alone, checked, code = (Path(f"{stem}.{ending}") for ending in ("alone.ll", "checked.bc", "checked.hsaco"))
    lint = capture([OPT, "-passes=internalize,globaldce,lint", f"-internalize-public-api-list={difference.kernel}",
                    "-S", source, "-o", alone]).checked()
    if "Undefined behavior" in lint.stderr or _GOES_NOWHERE.search(alone.read_text(errors="replace")):
        return True
    if not (capture([OPT, "-passes=bounds-checking<rt-abort>", alone, "-o", checked]).ok
            and capture(toolchain.compile_command("llc", target, checked, code, ["-O0"])).ok
            and link_leniently(code, code).ok):
        return False
    outcome = run_beside(code, code, f"--kernel={difference.kernel}", f"--case={difference.case}")
    return bool(_LOSES_ITS_WAY.search(outcome.stdout.replace("no defined result: ", "fault: ")))
