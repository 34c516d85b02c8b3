import subprocess

import pytest

from scripts import paths
from support.limits import IS_SANITIZED, MIB, capped


@pytest.fixture
def read():
    """Returns the module as swell prints it, or the message if `status` is a failure's. The stack is a small one."""
    def run(source, status=0):
        result = subprocess.run([paths.SWELL, "--emit-llvm", "-", "-o", "-"], capture_output=True,
                                input=source if isinstance(source, bytes) else source.encode(),
                                preexec_fn=capped(stack_bytes=MIB if IS_SANITIZED else MIB // 4))
        assert result.returncode == status, result.stderr.decode(errors="replace")
        return (result.stderr if status else result.stdout).decode(errors="replace")

    return run
