"""Imported once by the process that `faults.py` forks from, so that each fork starts at once."""

import gc
import pkgutil
from importlib import import_module

import prefpolicy
from prefpolicy.text.encoding import encoding_of

# Each fork would import pytest too, as its main module.
for name in ("pytest", "tests.support.faults", "git", "filelock", "markdown_it", "wcwidth"):
    import_module(name)
for module in pkgutil.walk_packages(prefpolicy.__path__, "prefpolicy."):
    if module.name not in ("prefpolicy.__main__", "prefpolicy.api.server"):
        import_module(module.name)
encoding_of(b"Loads the detector's models.")
gc.freeze()
