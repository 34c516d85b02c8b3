"""Where things are. The SWELL_* environment variables override the defaults."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
LLVM_BIN = Path("/usr/lib/llvm-22/bin")


def _setting(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).resolve()


BIN = _setting("SWELL_BIN", BUILD / "bin")
SWELL = BIN / "swell"
SWELL_RUN = _setting("SWELL_RUN", BIN / "swell-run")
# Outside build/, so that a clean build does not cost a new download.
CORPUS = _setting("SWELL_CORPUS", ROOT / "build-corpus")
CONDA = _setting("SWELL_CONDA", ROOT / "build-conda")
TRITON_SETS = ROOT / "corpus" / "triton"
