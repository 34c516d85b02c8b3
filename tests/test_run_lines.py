"""Runs the `; RUN:` lines of the small text tests. %s is the file, %S its folder and %t a temporary name."""

import os
import re
import subprocess

import pytest

from scripts import paths

TESTS = paths.ROOT / "tests"
FILES = sorted([*TESTS.glob("passes/**/*.sir"), *TESTS.glob("passes/**/*.ll"), *TESTS.glob("codegen/**/*.ll")])


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(TESTS)))
def test_file(path, tmp_path):
    script = "\n".join(re.findall(r"^; RUN:(.*)", path.read_text(), re.M))
    assert script, "the file has no RUN line"
    script = re.sub(r"%([sSt])\b", r'"$\1"', script)
    environment = {**os.environ, "PATH": f"{paths.BIN}:{paths.LLVM_BIN}:{os.environ['PATH']}",
                   "s": str(path), "S": str(path.parent), "t": str(tmp_path / "t")}
    result = subprocess.run(["bash", "-o", "pipefail", "-exc", script], env=environment, cwd=tmp_path,
                            capture_output=True, text=True, errors="replace", timeout=120)
    if result.returncode != 0:
        pytest.fail(result.stdout + result.stderr, pytrace=False)
