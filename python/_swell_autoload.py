"""Acts on SWELL_TRITON, whenever the program sets it. Python imports this as it starts, so it loads next to nothing."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_BACK_END = "triton.backends.amd.compiler"


class _BackEndWatcher:
    """Waits for Triton to load its AMD back end."""

    def __init__(self) -> None:
        self.is_searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name != _BACK_END or self.is_searching:
            return None
        import importlib.util
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_watch(module: "Any") -> None:
                execute(module)
                if hasattr(module, "HIPBackend"):
                    _watch(module.HIPBackend)

            setattr(spec.loader, "exec_module", execute_and_watch)
        return spec


def _watch(back_end: "Any") -> None:
    """Triton makes one of these for each compilation."""
    initialise = back_end.__init__

    def load_plugin_and_initialise(*arguments: object, **keywords: object) -> None:
        if os.environ.get("SWELL_TRITON", "0") not in ("", "0"):
            import swell.triton  # noqa: F401
        initialise(*arguments, **keywords)

    back_end.__init__ = load_plugin_and_initialise


sys.meta_path.insert(0, _BackEndWatcher())
