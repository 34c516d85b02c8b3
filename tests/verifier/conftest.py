import subprocess

import pytest

from scripts import paths


@pytest.fixture
def verify(target, tmp_path):
    """Checks the body of a function in swell's IR text, and returns the complaint, if there is one."""
    def run(stage, body, fields=""):
        path = tmp_path / "function.sir"
        path.write_text(f'target "{target.mcpu}" "+wavefrontsize{target.wave_size}"\n'
                        f"function @f stage={stage} {fields}\n{body}\n")
        result = subprocess.run([paths.BIN / "swell-opt", "--verify-each", path], capture_output=True, text=True)
        assert result.returncode in (0, 4), result.stderr
        return result.stderr
    return run
