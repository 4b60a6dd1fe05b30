"""The one way in which ogb is imported."""

import importlib
import os
import sys
from types import ModuleType


def import_ogb(module: str = "ogb") -> ModuleType:
    """Import a module of ogb, without the thread in which ogb asks the network for updates."""
    if "ogb" not in sys.modules:
        # ogb starts that thread only if it can import `outdated`, and sets a variable for it.
        outdated, had_variable = sys.modules.get("outdated"), "OUTDATED_IGNORE" in os.environ
        sys.modules["outdated"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("ogb")
        finally:
            sys.modules.pop("outdated", None)
            if outdated is not None:
                sys.modules["outdated"] = outdated
            if not had_variable:
                os.environ.pop("OUTDATED_IGNORE", None)
    return importlib.import_module(module)
