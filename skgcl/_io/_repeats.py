"""How the rows of an edge table that name one pair of nodes become one edge."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import Events, group, split_fallback, with_fallback
from skgcl._utils.messages import warn


def without_repeats(
    events: Events, n_nodes: int, duplicates: str, place: Callable[[int], str]
) -> Events:
    """Keep the first row of each pair and relation, or refuse a second."""
    ordered = events.directed or duplicates == "error"
    first, groups = group(_keys(events, n_nodes, ordered))
    if duplicates == "error" and len(first) < len(groups):
        again = int((first[groups] != np.arange(len(groups))).argmax())
        raise ValueError(
            f"The edge on {place(again)} repeats the one on {place(first[groups[again]])}. Remove "
            "it, or pass duplicates='sum' or duplicates='first'."
        )
    return events.take(np.sort(first))


def without_mirrors(events: Events, n_nodes: int) -> Events:
    """Drop the rows of an undirected graph that only list others the other way round."""
    rows = _repeated(_keys(events, n_nodes, ordered=False))
    some = events.take(rows)
    sources, targets = some.ends
    _, pairs = group(_keys(some, n_nodes, ordered=False))
    content = [some.weights, some.times, *_cells(some.attributes).T]
    hashes = np.ones(len(some), np.uint64)
    for column in (each for each in content if each is not None):
        hashes = pd.util.hash_array(hashes ^ pd.util.hash_array(column))
    balance = np.zeros(len(some), np.uint64)
    np.add.at(balance, pairs, hashes * np.sign(targets - sources).astype(np.int64).view(np.uint64))
    is_kept = np.ones(len(events), bool)
    is_kept[rows] = (balance[pairs] != 0) | (sources <= targets)
    return events if is_kept.all() else events.take(is_kept)


def merge_repeats(events: Events, n_nodes: int, place: Callable[[int], str]) -> Events:
    """Return one row for each ordered pair or, in an undirected graph, each unordered one."""
    if not (rows := _repeated(events.pair_keys(n_nodes, events.directed))).size:
        return events
    some = Events(events.ends.take(rows, axis=1), events.weights[rows], events.directed)
    first, pairs = group(some.pair_keys(n_nodes, events.directed))
    sums = np.bincount(pairs, some.weights)
    if not events.directed:
        is_back = some.ends[0] > some.ends[1]
        back, n_back = np.bincount(pairs, some.weights * is_back), np.bincount(pairs, is_back)
        forth = np.bincount(pairs, some.weights * ~is_back)
        sums = np.where(np.abs(back) > np.abs(forth), back, forth)
        if (differs := (back != forth) & (n_back > 0) & (n_back < np.bincount(pairs))).any():
            row = rows[np.flatnonzero(pairs == differs.argmax())[-1]]
            warn(
                f"{differs.sum()} pairs of nodes weigh more in one direction than in the other, as "
                f"on {place(row)}, and get the larger weight. To keep both, pass directed=True."
            )
    is_kept = np.ones(len(events), bool)
    is_kept[rows], is_kept[rows[first]] = False, True
    places = rows[first] - np.searchsorted(np.flatnonzero(~is_kept), rows[first])
    weights = events.weights[is_kept].astype(np.result_type(events.weights, np.float32), copy=False)
    weights[places] = sums
    attributes = None
    if events.attributes is not None:
        kept, owners = np.flatnonzero(is_kept), is_kept.cumsum() - 1
        owners[rows] = places[pairs]
        attributes = with_fallback(
            *(typical(each, kept, owners) for each in split_fallback(events.attributes))
        )
    return Events(events.ends.compress(is_kept, axis=1), weights, events.directed, attributes)


def _repeated(keys: np.ndarray) -> np.ndarray:
    """Return the rows whose key another has too. Sorting values is far quicker than ranking."""
    ordered = np.sort(keys)
    again = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    return np.flatnonzero(pd.Series(keys, copy=False).isin(again)) if again.size else again


def _keys(events: Events, n_nodes: int, ordered: bool) -> np.ndarray:
    keys = events.pair_keys(n_nodes, ordered)
    if events.relations is None:
        return keys
    return group(keys)[1] * (int(events.relations.max(initial=0)) + 1) + events.relations


def _cells(attributes: Any) -> np.ndarray:
    return np.empty((0, 0)) if attributes is None else split_fallback(attributes)[0].cells


def typical(table: Any, first: np.ndarray, pairs: np.ndarray) -> Any:
    """Return each pair's mean of a column of numbers, and its most frequent category."""
    if table is None:
        return None
    merged = table[first]
    for name, column, result in zip(table.names, table.cells.T, merged.cells.T, strict=True):
        if np.array_equal(column, result[pairs], equal_nan=True):
            continue
        if name in table.categories:
            ranks = pd.Index(table.categories[name]).argsort().argsort()  # Ties go by spelling.
            counts = pd.DataFrame({"pair": pairs, "code": column}).value_counts().reset_index()
            counts["rank"] = ranks[counts["code"].astype(int)]
            counts = counts.sort_values(["count", "rank"], ascending=[True, False])
            usual = counts.groupby("pair")["code"].last()
        else:  # Around the first value, so that a pair whose rows agree keeps it exactly.
            start = np.nan_to_num(result)
            usual = pd.Series(column - start[pairs]).groupby(pairs).mean() + start
        result[:] = usual.reindex(range(len(first)))
    return merged
