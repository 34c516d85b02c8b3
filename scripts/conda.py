"""An environment with what Debian lacks: Triton, AMD's libamd_comgr, and the wheel's build back end."""

import shutil
from pathlib import Path

from . import paths
from .process import DevError, run, say

PACKAGES = ("python=3.12", "triton=3.6.0", "numpy", "ml_dtypes", "rocm-comgr", "pip", "scikit-build-core")


def require_environment() -> Path:
    if not (paths.CONDA / "bin" / "python").exists():
        if not shutil.which("micromamba"):
            raise DevError("micromamba must be on the PATH, to install Triton from conda-forge")
        say(f"installing {' '.join(PACKAGES)}")
        run(["micromamba", "create", "--quiet", "--yes", "--prefix", paths.CONDA, "--channel", "conda-forge",
             *PACKAGES])
    return paths.CONDA
