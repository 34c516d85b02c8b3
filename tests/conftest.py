import pytest

from corpuslib.target import Target
from scripts import toolchain
from support.gpu import Gpu

TARGETS = (Target("gfx942"), Target("gfx1100"), Target("gfx1100", wave64=True))


def pytest_addoption(parser):
    parser.addoption("--compiler", choices=toolchain.COMPILERS, default="swell",
                     help="llc checks the execution tests and the emulator instead of swell")


@pytest.fixture(params=TARGETS, ids=str)
def target(request):
    return request.param


@pytest.fixture
def gpu(request, target, tmp_path):
    return Gpu(request.config.getoption("--compiler"), target, tmp_path)
