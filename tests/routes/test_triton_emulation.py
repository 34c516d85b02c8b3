from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
LAUNCHES = Path(__file__).with_name("triton_launches.py")

TALKATIVE = """
import atexit
import os
import numpy as np
import triton
import triton.language as tl

@triton.jit(debug=True)
def check(data):
    value = tl.load(data)
    tl.device_print("value", value)
    tl.device_assert(value > 0, "it must be positive")

os.environ["SWELL_TRITON"] = "emulate:gfx1100"
for value in -5, 42:
    print("before", value)
    try:
        check[(1,)](np.array([value], np.int32), num_warps=1)
    except RuntimeError as error:
        print(type(error).__name__, error)
atexit.register(check[(1,)], np.array([43], np.int32), num_warps=1)
"""


def test_launches_without_pytorch(triton_user):
    triton_user.run(f"python3 {LAUNCHES} Arrays Values Launches Settings", SWELL_TRITON="emulate:gfx942")


def test_tensors(triton_user, conda):
    if not any(conda.glob("lib/python*/site-packages/torch")):
        pytest.skip("PyTorch is not installed beside Triton")
    triton_user.run(f"python3 {LAUNCHES} Tensors", SWELL_TRITON="emulate:gfx942")


def test_manual(triton_user):
    assert triton_user.follow("triton.md", "Running without a GPU").stdout == "16 rows on gfx942 match NumPy's\n"


def test_print_and_assert_when_the_program_sets_the_variable(triton_user):
    (triton_user.folder / "talkative.py").write_text(TALKATIVE)
    failing, passing = triton_user.run("python3 talkative.py").stdout.split("before 42\n")
    assert failing.startswith("before -5\n") and "value: -5\n" in failing
    assert "it must be positive" in failing.partition("KernelFault")[2]
    assert passing.count("value: 42\n") == 32 and "KernelFault" not in passing
    assert passing.count("value: 43\n") == 32
