"""The columns of a graph, and the graph with some of them shuffled."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import ColumnSet, Table, WithFallback, group, pair_keys, split_fallback
from skgcl._graph import GraphRecord, derive, with_events

# A table's column by its name, or a matrix's by its position.
Key = str | int


def keys_of(values: Any) -> tuple[list[Key], list[Key]]:
    """Return the named dense columns, and the others, which come as a block."""
    if (values := split_fallback(values)[0]) is None:
        return [], []
    if isinstance(values, Table):
        return [*values.names], [*values.sparse_names]
    return [], [*range(values.shape[1])]


def order_within(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a random order in which each row stays among those of its group."""
    order = np.empty(len(groups), np.int64)
    order[np.argsort(groups, kind="stable")] = np.lexsort([random.random(len(groups)), groups])
    return order


def _draws_from_the_past(
    kinds: np.ndarray, periods: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Draw for each event one of its kind, from its own period between cut-offs or an earlier one.

    A shuffle within the periods would change next to nothing where they are short.
    """
    firsts = kinds.astype(np.int64) * (periods.max(initial=0) + 1)
    order = np.argsort(keys := firsts + periods, kind="stable")
    lows, highs = np.searchsorted(keys[order], firsts), np.searchsorted(keys[order], keys, "right")
    return order[random.integers(lows, highs)]


def shuffled(values: Any, keys: Collection[Key], order: np.ndarray) -> Any:
    """Put the cells of some columns in another order."""
    if values is None or not keys:
        return values
    if isinstance(values, WithFallback):
        return WithFallback(*(shuffled(each, keys, order) for each in split_fallback(values)))
    if not isinstance(values, Table):
        return _mixed(values, pd.RangeIndex(values.shape[1]).isin(keys), order)
    table = replace(values, cells=_mixed(values.cells, pd.Index(values.names).isin(keys), order))
    if not (is_chosen := pd.Index(values.sparse_names).isin(keys)).any():
        return table
    sparse = _mixed(values.sparse, is_chosen, order)
    return replace(table, sparse_arrays=(sparse.data, sparse.indices, sparse.indptr))


def _mixed(matrix: Any, is_chosen: np.ndarray, order: np.ndarray) -> Any:
    if not sp.issparse(matrix):
        mixed = np.array(matrix)
        mixed[:, is_chosen] = mixed[:, is_chosen][order]
        return mixed
    chosen, kept = (sp.diags_array(each.astype(matrix.dtype)) for each in (is_chosen, ~is_chosen))
    return sp.csr_array(matrix @ kept + (matrix @ chosen)[order]).sorted_indices()


def shuffled_set(columns: ColumnSet, keys: Collection[Key], order: np.ndarray) -> ColumnSet:
    """Shuffle columns that are not held by type."""
    shown, whole = (shuffled(each, keys, order) for each in (columns.values, columns.fallback))
    return ColumnSet.of(shown, whole, columns.are_codes) if columns.width else columns


def with_nodes_shuffled(
    graph: GraphRecord, keys: dict[str, list[Key]], random: np.random.Generator
) -> GraphRecord:
    """Shuffle columns among the nodes of each type. `keys` is as ``ColumnSet.parts``."""
    columns = graph.node_columns
    if (by_type := columns.by_type) is None:
        order = order_within(graph.type_codes, random)
        return derive(graph, node_columns=shuffled_set(columns, keys[""], order))
    parts = tuple(
        shuffled(part, keys[name], random.permutation(part.shape[0])) if name in keys else part
        for name, part in zip(by_type.names, by_type.parts, strict=True)
    )
    return derive(graph, node_columns=replace(columns, held=replace(by_type, parts=parts)))


def with_edges_shuffled(
    graph: GraphRecord,
    keys: list[Key],
    with_weights: bool,
    random: np.random.Generator,
    cut_offs: Sequence[float] | np.ndarray = (),
) -> GraphRecord:
    """Shuffle columns among the edges of each type. Both directions of an edge stay alike."""
    if (events := graph.events) is not None:
        kinds = np.zeros(len(events)) if events.relations is None else events.relations
        if len(cut_offs) > 1:
            times = np.nan_to_num(graph.event_times, nan=-np.inf)
            order = _draws_from_the_past(kinds, np.searchsorted(cut_offs, times, "right"), random)
        else:
            order = order_within(kinds, random)
        weights = events.weights[order] if with_weights else events.weights
        attributes = shuffled(events.attributes, keys, order)
        return with_events(graph, replace(events, weights=weights, attributes=attributes))
    first, pairs = group(pair_keys(graph.edge_index, graph.n_nodes, graph.is_directed))
    order = random.permutation(first)[pairs]
    edges = graph.edges._replace(data=graph.edge_weight[order]) if with_weights else graph.edges
    return derive(graph, edges=edges, edge_columns=shuffled_set(graph.edge_columns, keys, order))
