"""Acts on SWELL_TRITON. swell-triton.pth imports this when Python starts, if that variable is set."""

import importlib
import importlib.util
import os
import sys
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_IS_STRICT_BY_SETTING = {"1": False, "strict": True}


class _TritonWatcher(MetaPathFinder):
    """Waits for the program to import Triton, which is slow, and which reads variables that the program may yet set."""

    def __init__(self) -> None:
        self.is_searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "triton" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_enable(module: ModuleType) -> None:
                execute(module)
                _enable()

            setattr(spec.loader, "exec_module", execute_and_enable)
        return spec


def _enable() -> None:
    setting = os.environ.get("SWELL_TRITON") or "0"
    if setting in _IS_STRICT_BY_SETTING:
        importlib.import_module("swell._plugin").enable(strict=_IS_STRICT_BY_SETTING[setting])
    elif setting != "0":
        raise ValueError(f"SWELL_TRITON must be 0, 1 or strict, not {setting!r}")


sys.meta_path.insert(0, _TritonWatcher())
