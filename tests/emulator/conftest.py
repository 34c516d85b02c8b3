import pytest

from corpuslib.target import Target
from support.assembly import Assembler


@pytest.fixture
def cdna(tmp_path):
    return Assembler(Target("gfx942"), tmp_path)


@pytest.fixture
def rdna(tmp_path):
    return Assembler(Target("gfx1100"), tmp_path)


@pytest.fixture
def rdna64(tmp_path):
    return Assembler(Target("gfx1100", wave64=True), tmp_path)


@pytest.fixture
def chip(target, tmp_path):
    return Assembler(target, tmp_path)


@pytest.fixture
def on(tmp_path):
    """Makes an assembler for a target by name, such as gfx90a or gfx1201-wave64."""
    return lambda name: Assembler(Target.parse(name), tmp_path)
