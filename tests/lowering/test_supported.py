"""Keeps docs/supported.md true."""

import fnmatch
import re
import subprocess

import pytest

from scripts import paths

PAGE = (paths.ROOT / "docs/supported.md").read_text()
REFUSALS = re.findall(r"^\|.*\| `(.*)` \| `(.*)` \|$", PAGE.split("## What is refused")[1], re.M)
# The last two stand for families, which the page describes in words.
NOT_NAMES = {"none", "unknown", "amdgcn_buffer_access", "amdgcn_image_access"}


def listed(heading):
    """The patterns in a section's table, without separators, since LLVM's names for them in C++ use others."""
    table = "".join(re.findall(r"^\|.*", PAGE.split(f"### After `{heading}`\n")[1].split("\n#")[0], re.M))
    return {re.sub("[._]", "", name) for name in re.findall("`(.*?)`", table)}


def lowered():
    source = "".join(path.read_text() for path in (paths.ROOT / "src/lower").rglob("*.*"))
    names = set(re.findall(r"\b(?:id|Intrinsic)::([a-z0-9_]+)\b(?![(#])", source)) - NOT_NAMES
    names |= {f"amdgcn_{name}" for name in re.findall(r"^INTRINSIC\((\w+),", source, re.M)}
    return {name.replace("_", "") for name in names}


def test_the_page_lists_exactly_the_intrinsics_that_are_lowered():
    patterns = listed("llvm.") | {f"amdgcn{pattern}" for pattern in listed("llvm.amdgcn.")}
    names = lowered()
    assert [pattern for pattern in patterns if not fnmatch.filter(names, pattern)] == []
    assert [name for name in names if not any(fnmatch.fnmatch(name, pattern) for pattern in patterns)] == []


def test_the_table_of_refusals_is_read():
    assert len(REFUSALS) == PAGE.split("## What is refused")[1].count("\n| ") - 2


@pytest.mark.parametrize("example, named", REFUSALS, ids=[named for _, named in REFUSALS])
def test_refusal(example, named, tmp_path):
    is_global = example.startswith(("@", "define", "module"))
    module = (f"{example if is_global else ''}\n"
              f"define void @f(ptr %p, i32 %x, float %f) strictfp {{\n{'' if is_global else example}\nret void\n}}")
    command = [paths.SWELL, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-", "-o", tmp_path / "out"]
    result = subprocess.run(command, input=module, capture_output=True, text=True)
    assert result.returncode == 3 and named in result.stderr, result.stderr
    assert not (tmp_path / "out").exists()
