"""Holding out edges, with no trace of them in the graph that is left."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import EdgeTypeName, pair_keys
from skgcl._graph import (
    GraphRecord,
    as_graph,
    edge_checksum,
    graph_of,
    record_of,
    with_provenance,
    without_pairs,
)
from skgcl._utils.part import check_choice, check_range
from skgcl.data import Graph, Nodes, Pairs
from skgcl.evaluation._non_edges import non_edges


@dataclass(frozen=True, eq=False, repr=False)
class EdgeSplit:
    """A graph without some edges, and those beside as many non-edges.

    It comes from :func:`split_edges`, not with the constructor.

    Attributes
    ----------
    graph : Graph
        The graph without the held-out edges, in either direction.
    X_valid, X_test : Pairs
        Held-out edges and non-edges on `graph`, shuffled.
    y_valid, y_test : ndarray of int
        1 for an edge and 0 for a non-edge.
    """

    graph: Graph
    X_valid: Pairs
    y_valid: np.ndarray
    X_test: Pairs
    y_test: np.ndarray
    _whole: Graph
    _kept: np.ndarray
    _hard: bool
    _seed: int

    @property
    def X_train(self) -> Pairs:
        """The edges of `graph` and as many non-edges, for a classifier of pairs."""
        return self._train[0]

    @property
    def y_train(self) -> np.ndarray:
        """1 for each edge of `X_train`, and 0 for each non-edge."""
        return self._train[1]

    @cached_property
    def _train(self) -> tuple[Pairs, np.ndarray]:
        random = np.random.RandomState(self._seed)
        taken = np.vstack([self.X_valid.positions, self.X_test.positions]).T
        return _labelled(
            self.graph,
            self._kept,
            non_edges(record_of(self._whole), self._kept, self._hard, random, taken),
            random,
        )

    def __repr__(self) -> str:
        return f"EdgeSplit({self.graph!r}, n_valid={len(self.y_valid)}, n_test={len(self.y_test)})"


def split_edges(
    graph: Any,
    test_size: float = 0.1,
    valid_size: float = 0.05,
    *,
    by: str = "random",
    negatives: str = "random",
    edge_type: EdgeTypeName = None,
    random_state: int | np.random.RandomState | None = 0,
) -> EdgeSplit:
    """Hold out pairs of linked nodes, with all their edges and events in both directions.

    Parameters
    ----------
    graph : Graph, PyG data or networkx graph
        The whole graph. Its loops always stay.
    test_size : float, default=0.1
        The share of linked pairs to report on.
    valid_size : float, default=0.05
        The share to choose settings on, which may be 0.
    by : {"random", "time"}, default="random"
        "time" holds out the pairs that were linked last, and drops every event from then on.
    negatives : {"random", "hard"}, default="random"
        Non-edges join any two nodes of an edge's types, or its source to a node a few hops away.
    edge_type : tuple or str, optional
        Hold out only pairs with an edge of this type.
    random_state : int, RandomState or None, default=0
        The seed; None for a fresh one.

    Returns
    -------
    EdgeSplit

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.evaluation import split_edges
    >>> split = split_edges(nx.cycle_graph(100))
    >>> split.graph.n_edges, len(split.X_test), int(split.y_test.sum())
    (170, 20, 10)
    """
    check_range("test_size", test_size, 0, 1, ends="()")
    check_range("valid_size", valid_size, 0, 1, ends="[)")
    check_choice("by", by, ["random", "time"])
    check_choice("negatives", negatives, ["random", "hard"])
    whole = graph.graph if isinstance(graph, Nodes) else as_graph(graph)
    graph = record_of(whole)
    is_given = isinstance(random_state, np.random.RandomState)
    random: Any = random_state if is_given else np.random.RandomState(random_state)  # type: ignore[arg-type]
    ends, times = _linked_pairs(graph, edge_type, by == "time", random)
    n_test, n_valid = (round(share * ends.shape[1]) for share in (test_size, valid_size))
    cuts = [ends.shape[1] - n_test - n_valid, ends.shape[1] - n_test]
    if times is not None and 0 < cuts[0] <= cuts[1] < len(times):  # Equal times stay together.
        cuts = np.searchsorted(times, times[cuts]).tolist()
    kept, valid, test = np.split(ends, np.maximum(cuts, 0), axis=1)
    if not kept.size or not test.size or (valid_size and not valid.size):
        raise ValueError(
            f"test_size={test_size} and valid_size={valid_size} of {ends.shape[1]} linked pairs"
            f"{', cut between two times,' * (by == 'time')} leave {kept.shape[1]} to train on, "
            f"{valid.shape[1]} to validate and {test.shape[1]} to test. Choose shares that give "
            "each part at least 1."
        )
    held = np.hstack([valid, test])
    kept_edges = without_pairs(
        graph, pair_keys(held, graph.n_nodes, False), None if times is None else times[cuts[0]]
    )
    rest = graph_of(with_provenance(kept_edges, split_from=edge_checksum(graph)), whole)
    others = np.split(
        non_edges(graph, held, negatives == "hard", random, held[:, :0]), [valid.shape[1]], axis=1
    )
    X_valid, y_valid = _labelled(rest, valid, others[0], random)
    X_test, y_test = _labelled(rest, test, others[1], random)
    return EdgeSplit(
        rest,
        X_valid,
        y_valid,
        X_test,
        y_test,
        whole,
        kept,
        negatives == "hard",
        random.randint(2**31),
    )


def _linked_pairs(
    graph: GraphRecord, edge_type: EdgeTypeName, by_time: bool, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each linked pair once, as one of its rows lists it, shuffled or by its first time."""
    events = graph.edge_rows
    if by_time and events.times is None:
        raise ValueError(
            "by='time' needs the edges' times, and the graph has none. Read it with time=, as in "
            "Graph.from_pandas(edges, time='when')."
        )
    is_wanted = np.isin(
        range(len(graph.edge_types)),
        [*map(graph.edge_types.index, graph.types.find_edges(edge_type))],
    )
    is_chosen = (events.ends[0] != events.ends[1]) & is_wanted[
        0 if events.relations is None else events.relations
    ]
    rows = random.permutation(np.flatnonzero(is_chosen))
    if by_time and events.times is not None:  # An edge without a time has always been there.
        rows = rows[~np.isnan(events.times[rows])]
        rows = rows[np.argsort(events.times[rows], kind="stable")]
    rows = rows[~pd.Index(events.pair_keys(graph.n_nodes, ordered=False)[rows]).duplicated()]
    if not by_time:  # Or pairs with many events would come first, and never be held out.
        rows = random.permutation(rows)
    ends = events.ends[:, rows].astype(np.int64)
    if not events.directed and len(graph.node_types) == 1:  # Non-edges come either way round too.
        ends = np.where(random.random_sample(len(rows)) < 0.5, ends, ends[::-1])
    return ends, events.times[rows] if by_time and events.times is not None else None


def _labelled(
    graph: Graph, edges: np.ndarray, others: np.ndarray, random: np.random.RandomState
) -> tuple[Pairs, np.ndarray]:
    order = random.permutation(2 * edges.shape[1])
    sources, targets = np.hstack([edges, others])[:, order]
    return Pairs(Nodes(graph, sources), Nodes(graph, targets)), (order < edges.shape[1]).astype(int)
