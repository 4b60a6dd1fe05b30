"""The ``skgcl`` command."""

from skgcl._cli._main import main

__all__ = ["main"]
