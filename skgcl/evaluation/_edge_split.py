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
    before,
    edge_checksum,
    graph_of,
    record_of,
    with_provenance,
    without_pairs,
)
from skgcl._tasks import links_only, row_weights, rows_of_type, warn_of_labels
from skgcl._utils.part import check_choice, check_range
from skgcl._utils.sparse import entries
from skgcl.data import Graph, Nodes, Pairs
from skgcl.evaluation._non_edges import classes_of, non_edges

_TEST_SIZE, _VALID_SIZE = 0.1, 0.05


@dataclass(frozen=True, eq=False, repr=False)
class EdgeSplit:
    """A graph without some edges, and those beside as many non-edges.

    It comes from :func:`split_edges`, not with the constructor.

    Attributes
    ----------
    graph : Graph
        The graph without the held-out edges, in either direction.
    X_valid, X_test : Pairs
        Held-out edges and non-edges on `graph`, shuffled. They carry any ``edge_type``.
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
        edge_type = self.X_test.edge_type
        classes = classes_of(record_of(self.graph), edge_type, by_history=False)
        others = non_edges(record_of(self._whole), self._kept, self._hard, random, taken, classes)
        return _labelled(self.graph, self._kept, others, edge_type, random)

    def __repr__(self) -> str:
        return f"EdgeSplit({self.graph!r}, n_valid={len(self.y_valid)}, n_test={len(self.y_test)})"


def split_edges(
    graph: Any,
    test_size: float = _TEST_SIZE,
    valid_size: float = _VALID_SIZE,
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
        The whole graph. Loops, and edges whose weight or label is not positive, are no links and
        are never held out.
    test_size : float, default=0.1
        The share of linked pairs to report on.
    valid_size : float, default=0.05
        The share to choose settings on, which may be 0.
    by : {"random", "time", "latest"}, default="random"
        "time" holds out the pairs that were linked last, and drops every event from then on.
        "latest" holds out each source's last new link, and its last but one for validation unless
        `valid_size` is 0. A source keeps at least one.
    negatives : {"random", "hard", "uniform"}, default="random"
        "random" draws each non-edge's ends from the nodes that are like a held-out edge's: of the
        same type, and with or without any edge left. "hard" joins the edge's source to such a
        node a few hops away. "uniform" takes any nodes of the types, as most papers do.
    edge_type : tuple or str, optional
        Hold out only links of this relation, which the pairs are then scored for.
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
    check_choice("by", by, ["random", "time", "latest"])
    check_choice("negatives", negatives, ["random", "hard", "uniform"])
    if isinstance(graph, Nodes) and graph.dates is not None:
        raise ValueError("split_edges cuts one graph, but got dated nodes. Pass graph.as_of(date).")
    whole = graph.graph if isinstance(graph, Nodes) else as_graph(graph)
    graph = record_of(whole)
    is_given = isinstance(random_state, np.random.RandomState)
    random: Any = random_state if is_given else np.random.RandomState(random_state)  # type: ignore[arg-type]
    warn_of_labels(graph)
    ends, times = _linked_pairs(graph, edge_type, by, random)
    if by == "latest":
        (kept, valid, test), start = _latest_of_each(ends, test_size, valid_size), None
    else:
        kept, valid, test = _by_shares(ends, times, test_size, valid_size)
        start = None if times is None else times[kept.shape[1]]
    held = np.hstack([valid, test])
    if start is None:
        left = without_pairs(graph, pair_keys(held, graph.n_nodes, False))
    else:  # What other relations said of a pair before that time stays.
        left = before(graph, start)
    left = with_provenance(left, split_from=edge_checksum(graph), split_by=by)
    classes = classes_of(left, edge_type, by_history=negatives != "uniform")
    others = non_edges(graph, held, negatives == "hard", random, held[:, :0], classes)
    rest, n_valid = graph_of(left, whole), valid.shape[1]
    X_valid, y_valid = _labelled(rest, valid, others[:, :n_valid], edge_type, random)
    X_test, y_test = _labelled(rest, test, others[:, n_valid:], edge_type, random)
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


def _by_shares(
    ends: np.ndarray, times: np.ndarray | None, test_size: float, valid_size: float
) -> list[np.ndarray]:
    n_test, n_valid = (round(share * ends.shape[1]) for share in (test_size, valid_size))
    cuts = [ends.shape[1] - n_test - n_valid, ends.shape[1] - n_test]
    if times is not None and 0 < cuts[0] <= cuts[1] < len(times):  # Equal times stay together.
        cuts = np.searchsorted(times, times[cuts]).tolist()
    kept, valid, test = parts = np.split(ends, np.maximum(cuts, 0), axis=1)
    if not kept.size or not test.size or (valid_size and not valid.size):
        raise ValueError(
            f"test_size={test_size} and valid_size={valid_size} of {ends.shape[1]} linked pairs"
            f"{', cut between two times,' * (times is not None)} leave {kept.shape[1]} to train "
            f"on, {valid.shape[1]} to validate and {test.shape[1]} to test. Choose shares that "
            "give each part at least 1."
        )
    return parts


def _latest_of_each(ends: np.ndarray, test_size: float, valid_size: float) -> list[np.ndarray]:
    if test_size != _TEST_SIZE or valid_size not in (0, _VALID_SIZE):
        raise ValueError(
            "by='latest' holds out one link of each source, so shares have no effect. Leave "
            "test_size out, and valid_size too unless it is 0."
        )
    by_source = pd.Series(ends[0]).groupby(ends[0])
    n_later = by_source.cumcount(ascending=False).where(by_source.cumcount() > 0).to_numpy()
    is_test, is_valid = n_later == 0, (n_later == 1) & bool(valid_size)
    if not is_test.any() or (valid_size and not is_valid.any()):
        raise ValueError(
            f"by='latest' takes sources with {2 + bool(valid_size)} links or more, and there are "
            "none. Split by time instead."
        )
    return [ends[:, part] for part in (~is_test & ~is_valid, is_valid, is_test)]


def _linked_pairs(
    graph: GraphRecord, edge_type: EdgeTypeName, by: str, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each linked pair once, as one of its rows lists it, shuffled or by its first time."""
    events, by_time = graph.edge_rows, by != "random"
    if by_time and events.times is None:
        raise ValueError(
            f"by={by!r} needs the edges' times, and the graph has none. Read it with time=, as in "
            "Graph.from_pandas(edges, time='when')."
        )
    edge_types = () if edge_type is None else tuple(graph.types.find_edges(edge_type))
    is_chosen = (events.ends[0] != events.ends[1]) & rows_of_type(graph, edge_types)
    keys = pd.Index(events.pair_keys(graph.n_nodes, ordered=False))
    is_link = (entries(links_only(graph, edge_types).adjacency, *events.ends) > 0) & is_chosen
    rows = random.permutation(np.flatnonzero(is_chosen))
    if by_time and events.times is not None:  # An edge without a time has always been there.
        rows = rows[np.argsort(np.nan_to_num(events.times[rows], nan=-np.inf), kind="stable")]
        # A pair that began as a dislike is known from then on, and is never offered.
        rows = rows[~keys[rows].duplicated()]
        rows = rows[~np.isnan(events.times[rows]) & (row_weights(graph)[rows] > 0)]
    rows = rows[is_link[rows]]
    rows = rows[~keys[rows].duplicated()]
    if not by_time:  # Or pairs with many events would come first, and never be held out.
        rows = random.permutation(rows)
    ends = events.ends[:, rows].astype(np.int64)
    is_symmetric = not events.directed and len(graph.node_types) == 1
    if is_symmetric and by != "latest":  # Non-edges come either way round too.
        ends = np.where(random.random_sample(len(rows)) < 0.5, ends, ends[::-1])
    return ends, events.times[rows] if by_time and events.times is not None else None


def _labelled(
    graph: Graph,
    edges: np.ndarray,
    others: np.ndarray,
    edge_type: EdgeTypeName,
    random: np.random.RandomState,
) -> tuple[Pairs, np.ndarray]:
    order = random.permutation(2 * edges.shape[1])
    sources, targets = (Nodes(graph, each) for each in np.hstack([edges, others])[:, order])
    return Pairs(sources, targets, edge_type=edge_type), (order < edges.shape[1]).astype(int)
