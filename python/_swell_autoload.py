"""Acts on SWELL_TRITON, whenever the program sets it. Python imports this as it starts, so it loads next to nothing."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


class _TritonWatcher:
    """Waits for Python to load the modules of `_WATCHED`."""

    def __init__(self) -> None:
        self.is_searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in _WATCHED or self.is_searching:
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
                attribute, watch = _WATCHED[name]
                if hasattr(module, attribute):
                    watch(getattr(module, attribute))

            setattr(spec.loader, "exec_module", execute_and_watch)
        return spec


def _watch_back_end(back_end: "Any") -> None:
    """Triton makes one of these for each compilation."""
    initialise = back_end.__init__

    def load_plugin_and_initialise(*arguments: object, **keywords: object) -> None:
        if os.environ.get("SWELL_TRITON", "0") not in ("", "0"):
            _load_plugin()
        initialise(*arguments, **keywords)

    back_end.__init__ = load_plugin_and_initialise


def _watch_drivers(runtime: "Any") -> None:
    """A launch asks for the driver before it compiles, and a tensor descriptor is made earlier still."""
    drivers = type(getattr(runtime, "driver", None))
    plain: "Any" = getattr(drivers, "active", None)
    if not isinstance(plain, property):
        return

    def load_plugin_and_get(instance: "Any") -> object:
        if _is_emulating() and "swell.triton" not in sys.modules:
            _load_plugin()
            return instance.active
        return plain.__get__(instance)

    setattr(drivers, "active", property(load_plugin_and_get))
    if _is_emulating():
        _load_plugin()


def _load_plugin() -> None:
    import swell.triton  # noqa: F401


def _is_emulating() -> bool:
    return os.environ.get("SWELL_TRITON", "").startswith("emulate")


# A module -> one of its attributes, and what to do with that.
_WATCHED = {"triton.backends.amd.compiler": ("HIPBackend", _watch_back_end), "triton": ("runtime", _watch_drivers)}

sys.meta_path.insert(0, _TritonWatcher())
