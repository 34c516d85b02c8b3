import pytest

from scripts import paths
from scripts.process import capture


@pytest.fixture(scope="session")
def libraries():
    """The folder of the stand-in."""
    return paths.SWELL_RUN.parent.parent / "lib" / "swell"


@pytest.fixture
def swell_run():
    return lambda *words: capture([paths.SWELL_RUN, *words], 120)
