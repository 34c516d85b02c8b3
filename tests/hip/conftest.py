import pytest

from scripts import paths
from scripts.process import capture


@pytest.fixture(scope="session")
def libraries():
    """The folder of the stand-in."""
    if "-fno-pie" in (paths.SWELL_RUN.parent.parent / "compile_commands.json").read_text():
        pytest.skip("the sanitizers' build has no shared libraries")
    return paths.SWELL_RUN.parent.parent / "lib" / "swell"


@pytest.fixture
def swell_run(libraries):
    return lambda *words: capture([paths.SWELL_RUN, *words], 120)
