"""Does what swell-triton.pth does in an installation, when this folder is only on PYTHONPATH. It is not installed."""

import importlib.machinery
import importlib.util
import os
import sys

import _swell_autoload  # noqa: F401

# Python imports only the first module of this name, so run the one that this hides.
_folders = [os.path.realpath(folder) for folder in sys.path]
_here = os.path.realpath(os.path.dirname(__file__))
_later = [folder for folder in _folders[_folders.index(_here):] if folder != _here]
_hidden = importlib.machinery.PathFinder.find_spec(__name__, _later)
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
