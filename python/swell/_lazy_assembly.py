"""A Triton kernel's assembly text, made when it is first read. It is a third of swell's work, and seldom wanted."""

import json
from collections.abc import Iterator
from typing import Any

import swell

# It stops an assembler, which would otherwise make an empty object of it.
_PREFIX = '.error "swell has not made this text yet: read kernel.asm[amdgcn]" ; '


def promise_of_text(chip: str, flags: list[str]) -> str:
    """What stands for the text in Triton's cache."""
    return f"{_PREFIX}{json.dumps([chip, flags])}\n"


def is_promise(text: str) -> bool:
    return text.startswith(_PREFIX)


class LazyStages(dict[str, Any]):
    """`kernel.asm`, which keeps its promise when any way of reading it could show the text."""

    def _filled(self) -> "LazyStages":
        if is_promise(text := super().get("amdgcn", "")):
            chip, flags = json.loads(text.removeprefix(_PREFIX))
            self["amdgcn"] = swell.compile(self["llir"], chip, flags, assembly=True).assembly
        return self

    def __getitem__(self, stage: str) -> Any:
        return dict.__getitem__(self._filled() if stage == "amdgcn" else self, stage)

    def get(self, stage: str, default: Any = None) -> Any:
        return self[stage] if stage in self else default

    def pop(self, stage: str, *default: Any) -> Any:
        return dict.pop(self._filled(), stage, *default)

    def __iter__(self) -> Iterator[str]:
        """With its own iterator, a dictionary is copied through `__getitem__`."""
        return super().__iter__()

    def items(self) -> Any:
        return dict.items(self._filled())

    def values(self) -> Any:
        return dict.values(self._filled())
