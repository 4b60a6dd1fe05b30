"""A colour for each class."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from skgcl.plot._drawing import entry

MAX_CLASSES = 20
MISSING = "0.88"
_OTHERS = "0.25"


def color_classes(labels: pd.Series, ax: Axes) -> np.ndarray:
    """Return each sample's colour, and give `ax` a labelled, empty artist for each class."""
    try:
        codes, classes = pd.factorize(labels, sort=True)
    except TypeError:  # Labels of types that have no common order.
        codes, classes = pd.factorize(labels)
    counts = np.bincount(codes[codes >= 0], minlength=len(classes))
    n_shown = len(classes) if len(classes) <= MAX_CLASSES else MAX_CLASSES - 1
    shown = np.sort(np.argsort(-counts, kind="stable")[:n_shown])
    # tab20 pairs each strong colour with a pale one. The strong ones go first.
    palette = mpl.colormaps["tab20"](np.r_[0:MAX_CLASSES:2, 1:MAX_CLASSES:2])
    groups = [
        (_spell(classes[code]), codes == code, color)
        for code, color in zip(shown, palette, strict=False)
    ]
    others = (codes >= 0) & ~np.isin(codes, shown)
    groups += [
        (f"{len(classes) - n_shown} others", others, _OTHERS),
        ("missing", codes < 0, MISSING),
    ]
    colors = np.empty((len(labels), 4))
    for name, members, color in groups:
        if members.any():
            colors[members] = to_rgba(color)
            ax.plot([], [], "o", color=color, label=entry(name))
    return colors


def _spell(label: object) -> object:
    # A gap turns a column of whole numbers into floats.
    return int(label) if isinstance(label, float | np.floating) and label.is_integer() else label
