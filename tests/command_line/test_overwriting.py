"""No output destroys an input or another output, and no failed write passes for success."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from scripts import paths
from support.samples import KERNEL


@pytest.fixture
def shell(swell):
    Path("in.bc").write_text(KERNEL)
    Path("in.sir").write_text('target "gfx942"\n')
    Path("folder").mkdir()
    os.symlink("in.ll", "soft")
    os.link("in.ll", "hard")
    Path("other.ll").write_text(KERNEL)
    os.symlink("in.s", "other.s")

    def run(command):
        return subprocess.run(f"{shlex.quote(str(paths.BIN))}/{command}", shell=True, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("command", [
    "swell in.ll -o in.ll", "swell in.ll -o folder/../in.ll", "swell in.ll -o soft", "swell soft -o in.ll",
    "swell in.ll -o hard", "swell - -o in.ll < in.ll", "swell in.ll -o - >> in.ll", "swell in.ll --report >> in.ll",
    "swell in.ll -o out --report > out", "swell in.ll in.bc", "swell in.ll ./in.ll",
    "swell in.ll other.ll -filetype=asm", "swell-opt in.sir -o in.sir"])
def test_clash_is_refused_before_anything_is_written(shell, command):
    result = shell(command)
    assert result.returncode == 2 and "would overwrite" in result.stderr
    assert Path("in.ll").read_text() == KERNEL and Path("in.sir").read_text() == 'target "gfx942"\n'
    assert not Path("in.hsaco").exists() and not Path("in.s").exists()


def test_device_may_be_both(shell):
    assert shell("swell /dev/null -mcpu=gfx942 -o /dev/null --report > /dev/null").returncode == 0


@pytest.mark.parametrize("command", [
    "swell in.ll -o /dev/full", "swell in.ll -o - > /dev/full", "swell in.ll --report > /dev/full",
    "swell in.ll -o - --report 2> /dev/full > out", "swell in.ll --time-passes 2> /dev/full",
    "swell in.ll --print-after=lower 2> /dev/full", "swell --version > /dev/full", "swell-opt --help > /dev/full"])
def test_failed_write_is_a_failure(shell, command):
    assert shell(command).returncode == 1
