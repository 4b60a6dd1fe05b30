"""How the rows of an edge table that name one pair of nodes become one edge."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from skgcl._arrays import Events, group, spared, unspared
from skgcl._messages import warn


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
    sources, targets = events.ends
    _, pairs = group(_keys(events, n_nodes, ordered=False))
    content = [events.weights, events.times, *_cells(events.attributes).T]
    hashes = np.ones(len(events), np.uint64)
    for column in (each for each in content if each is not None):
        hashes = pd.util.hash_array(hashes ^ pd.util.hash_array(column))
    balance = np.zeros(len(events), np.uint64)
    np.add.at(balance, pairs, hashes * np.sign(targets - sources).astype(np.int64).view(np.uint64))
    is_mirror = (balance[pairs] == 0) & (sources > targets)
    return events.take(~is_mirror) if is_mirror.any() else events


def merge_repeats(events: Events, n_nodes: int, place: Callable[[int], str]) -> Events:
    """Return one row for each ordered pair or, in an undirected graph, each unordered one."""
    first, pairs = group(events.pair_keys(n_nodes, events.directed))
    if len(first) == len(events):
        return events
    weights = np.bincount(pairs, events.weights)
    if not events.directed:
        is_back = events.ends[0] > events.ends[1]
        back, n_back = np.bincount(pairs, events.weights * is_back), np.bincount(pairs, is_back)
        forth = np.bincount(pairs, events.weights * ~is_back)
        weights = np.where(np.abs(back) > np.abs(forth), back, forth)
        if (differs := (back != forth) & (n_back > 0) & (n_back < np.bincount(pairs))).any():
            row = np.flatnonzero(pairs == differs.argmax())[-1]
            warn(
                f"{differs.sum()} pairs of nodes weigh more in one direction than in the other, as "
                f"on {place(row)}, and get the larger weight. To keep both, pass directed=True."
            )
    shown, whole = unspared(events.attributes)
    attributes = spared(*(typical(table, first, pairs) for table in (shown, whole)))
    return Events(events.ends[:, first], weights, events.directed, attributes)


def _keys(events: Events, n_nodes: int, ordered: bool) -> np.ndarray:
    keys = events.pair_keys(n_nodes, ordered)
    if events.relations is None:
        return keys
    return group(keys)[1] * (int(events.relations.max(initial=0)) + 1) + events.relations


def _cells(attributes: Any) -> np.ndarray:
    return np.empty((0, 0)) if attributes is None else unspared(attributes)[0].cells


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
