"""Types that several layers name."""

from typing import Protocol, TypeAlias

import numpy as np

Seed: TypeAlias = int | np.random.RandomState | None
Rows: TypeAlias = np.ndarray | slice
"""Positions, a mask or a slice."""


class TextTransformer(Protocol):
    """A scikit-learn transformer of strings."""

    def fit(self, texts: list[str], /) -> object:
        """Learn from the training texts."""

    def transform(self, texts: list[str], /) -> object:
        """Return a row for each text."""


TextEncoder: TypeAlias = str | TextTransformer | None
