"""The differences from llc that were traced, and are no fault of swell's."""

import fnmatch
import tomllib
from pathlib import Path

TABLE = Path(__file__).with_name("known.toml")


class KnownDifferences:
    def __init__(self) -> None:
        self._table: dict[str, dict[str, str]] = tomllib.loads(TABLE.read_text())

    def reason(self, module: str, kernel: str) -> str | None:
        for reason, modules in self._table.items():
            if any(fnmatch.fnmatchcase(kernel, pattern) for pattern in modules.get(module, "").split()):
                return reason
        return None
