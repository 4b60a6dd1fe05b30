"""The rows of a file's edges and nodes, shared out among two types."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import LINK
from skgcl._io._names import is_named
from skgcl._io._sheet import Sheet


def without_mirrors(edges: Sheet, is_back: np.ndarray) -> Sheet:
    """Drop the rows that have been turned round, and now only repeat others."""
    names = [n for n in edges.columns if n not in edges.aside and not is_named(n, "(edge)?id")]
    rows = pd.util.hash_pandas_object(edges.frame[names].astype(str), index=False).to_numpy()
    return _rows(edges, ~(is_back & np.isin(rows, rows[~is_back])))


def by_direction(edges: Sheet, types: tuple[str, ...], is_back: np.ndarray) -> Any:
    """Return one sheet that knows its ends' types, or a dict with one for each direction."""
    first, second = types
    if is_back.all() or not is_back.any():
        return replace(edges, sides=(second, first) if is_back.any() else (first, second))
    return {
        (first, LINK[1], second): _rows(edges, ~is_back),
        (second, LINK[1], first): _rows(edges, is_back),
    }


def by_type(nodes: Sheet, types: tuple[str, ...], codes: np.ndarray) -> dict[str, Sheet]:
    """Return a sheet for each type that has rows."""
    return {name: _rows(nodes, codes == code) for code, name in enumerate(types) if code in codes}


def _rows(sheet: Sheet, is_kept: np.ndarray) -> Sheet:
    """Return some rows, without the columns that only the others have."""
    if is_kept.all():
        return sheet
    frame = sheet.frame[is_kept]
    is_blank = (frame.isna() | frame.isin([""])).all()
    return replace(sheet, frame=frame.loc[:, ~is_blank])
