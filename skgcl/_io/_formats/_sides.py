"""Which of two types each node has, in a file that lists all nodes together."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from skgcl._columns import category_name
from skgcl._io import _names
from skgcl._io._doubts import ACTOR
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import abridged, warn

_SIDE = "(node)?(bipartite|type|kind|mode|side|part(ition)?|set)"
_ENDS = ["source", "target"]


def column_of_sides(nodes: Sheet, ends: np.ndarray, any_name: bool) -> str | None:
    """Return an attribute with two values that every edge joins, such as networkx's bipartite."""
    names = _names.named(nodes.columns, _SIDE)
    if any_name:
        texts = nodes.frame.select_dtypes(exclude="number")
        names += [name for name in texts if name not in nodes.aside]
    for name in names:
        codes, values = pd.factorize(nodes.frame[name].map(str, na_action="ignore"))
        is_whole = len(values) == 2 < len(codes) and codes.min() >= 0
        if is_whole and (codes[ends[0]] != codes[ends[1]]).all():
            return name
    return None


def sides_by_column(cells: pd.Series, ends: np.ndarray) -> pd.Series:
    """Name the types after the values.

    Edges start from 0 or False, from the likes of customers, or else where most are listed.
    """
    sides = cells.map(category_name)
    names = sorted(sides.unique())
    if len(actors := _names.named(names, ACTOR)) == 1:
        names.sort(key=lambda name: name not in actors)
    elif cells.dtype.kind not in "biuf" and (sides.to_numpy()[ends[0]] == names[1]).mean() > 0.5:
        names.reverse()
    return sides.astype(pd.CategoricalDtype(names))


def runs_one_way(ends: np.ndarray) -> bool:
    """Tell whether no node is both a source and a target."""
    return bool(ends.size) and not np.isin(ends[0], ends[1]).any()


def sides_by_edges(ids: pd.Series, ends: np.ndarray, title: str) -> pd.Series:
    """Take the edges as they are listed or, in a connected graph, in the only way that fits."""
    is_linked = np.isin(np.arange(len(ids)), ends)
    is_target = np.isin(np.arange(len(ids)), ends[1]) if runs_one_way(ends) else None
    if is_target is None:
        is_target = _second_colour(ids, ends, title)
    if not is_linked.all():
        warn(
            f"The nodes {abridged(ids[~is_linked].tolist(), 5)} of {title} have no edge to tell "
            "their type, and are taken for sources. If they are not, give every node the "
            "attribute 'bipartite', as 0 or 1."
        )
    return pd.Series(pd.Categorical.from_codes(is_target.astype(int), _ENDS))


def _second_colour(ids: pd.Series, ends: np.ndarray, title: str) -> np.ndarray:
    # Each node is here twice, once in each colour, and an edge joins unlike colours.
    size = len(ids)
    pairs = np.hstack([ends + np.array([[0], [size]]), ends + np.array([[size], [0]])])
    cover = sp.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (2 * size, 2 * size))
    first, second = connected_components(cover, directed=False)[1].reshape(2, size)
    if (is_odd := first == second).any():
        raise ValueError(
            f"bipartite=True does not fit {title}: the node {ids[is_odd].tolist()[0]!r} is linked "
            "to a cycle of an odd number of edges, so some edge lies within one type. Remove that "
            "edge, or leave the option out."
        )
    if len(np.unique(np.minimum(first, second)[ends[0]])) != 1:
        raise ValueError(
            f"bipartite=True leaves open which nodes of {title} have which type, since its edges "
            "are listed both ways round and do not all connect. Give every node the attribute "
            "'bipartite', as 0 or 1."
        )
    return np.asarray(second == first[ends.min()])
