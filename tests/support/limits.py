"""Running a command under caps on memory, stack and time."""

import os
import resource

import pytest

MIB = 1 << 20
# Set by ./dev sanitize. The address sanitizer maps terabytes, so memory cannot be capped under it.
IS_SANITIZED = bool(os.environ.get("SWELL_SANITIZED"))

not_sanitized = pytest.mark.skipif(IS_SANITIZED, reason="needs the speed or the memory map of an ordinary build")


def capped(memory_bytes=1024 * MIB, stack_bytes=8 * MIB, seconds=20):
    """A `preexec_fn`. A command that runs out of time is killed, which no test takes for a pass."""
    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_STACK, (stack_bytes, stack_bytes))
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))

    return apply
