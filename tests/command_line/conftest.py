import subprocess

import pytest

from scripts import paths
from support.samples import KERNEL


@pytest.fixture
def swell(tmp_path, monkeypatch):
    """Runs swell in an empty folder that holds in.ll, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.ll").write_text(KERNEL)

    def run(*arguments, status=0, **options):
        result = subprocess.run([paths.SWELL, *arguments], capture_output=True, timeout=60,
                                **{"input": b"", **options})
        result.stderr = result.stderr.decode(errors="replace")
        assert result.returncode == status, result.stderr
        assert ("error:" in result.stderr) == (status != 0), result.stderr
        return result

    return run
