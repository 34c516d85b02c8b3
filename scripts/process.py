"""Running programs, alone or many at a time."""

import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .paths import ROOT

Command = Sequence[str | Path]
Item = TypeVar("Item")
Result = TypeVar("Result")

PROGRESS_INTERVAL_SECONDS = 15


class DevError(Exception):
    """A command cannot go on; the message is meant for the user."""


@dataclass(frozen=True)
class Outcome:
    """How a program ended. `status` is None if it ran out of time."""

    command: Command
    status: int | None
    stdout: str = ""
    stderr: str = ""

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def message(self) -> str:
        """The line that best says what went wrong."""
        if self.status is None:
            return "timed out"
        lines = [line.strip() for line in (self.stderr + self.stdout).splitlines() if line.strip()]
        errors = [line for line in lines if "error" in line.lower() or "FAIL" in line] or lines
        if self.status < 0:
            return ": ".join([f"killed by {signal.Signals(-self.status).name}", *errors[:1]])
        return errors[0] if errors else f"exit status {self.status}"

    def checked(self) -> "Outcome":
        if not self.ok:
            raise DevError(f"{quote(self.command)}: {self.message}")
        return self


def say(text: str) -> None:
    print(f"dev: {text}", file=sys.stderr, flush=True)


def quote(command: Command) -> str:
    return shlex.join(str(word).removeprefix(f"{Path.cwd()}/") for word in command)


def capture(command: Command, timeout_seconds: float = 300) -> Outcome:
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                                timeout=timeout_seconds)
    except subprocess.TimeoutExpired:
        return Outcome(command, None)
    except FileNotFoundError as error:
        raise DevError(f"{command[0]} was not found") from error
    return Outcome(command, result.returncode, result.stdout, result.stderr)


def run(command: Command) -> None:
    """Run a program that must succeed from the top of the repository, with its output on the terminal."""
    if subprocess.run(command, cwd=ROOT).returncode != 0:
        raise DevError(f"{quote(command)} failed")


def parallel(label: str, work: Callable[[Item], Result], items: Sequence[Item], jobs: int,
             pool_type: Callable[[int], Executor] = ThreadPoolExecutor) -> Iterator[Result]:
    """Yield each item's result in order, and report progress now and then."""
    pool = pool_type(jobs)
    last_report = time.monotonic()
    try:
        for done, result in enumerate(pool.map(work, items), 1):
            if time.monotonic() - last_report > PROGRESS_INTERVAL_SECONDS:
                say(f"{label}: {done} of {len(items)}")
                last_report = time.monotonic()
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
