"""The installed stand-in for HIP's runtime."""

from pathlib import Path

import pytest

from scripts import paths

pytestmark = pytest.mark.slow


def test_manual(user):
    (user.folder / "dev").write_text(f'#!/bin/sh\nexec {paths.ROOT}/dev "$@"\n')
    (user.folder / "dev").chmod(0o755)
    assert user.follow("running.md", "Running HIP programs without a GPU").stdout == "y[999] = 1999\n"
    fault = user.run("swell-run --mcpu=gfx942 -- ./saxpy overrun", status=1).stderr
    assert fault.splitlines()[0] in (paths.ROOT / "docs" / "running.md").read_text()


def test_headers_of_hip_7(user, conda):
    """Triton comes with them."""
    include = next(conda.glob("lib/python*/site-packages/triton/backends/amd/include"))
    user.run(f"""clang-22 -D__HIP_PLATFORM_AMD__ -isystem {include} {Path(__file__).parent}/hip7.c \\
            "$(swell-run --hip-library)" -o hip7
        swell-run --mcpu=gfx950:xnack- -- ./hip7""")
