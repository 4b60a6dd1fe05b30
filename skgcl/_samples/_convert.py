"""Whatever a user passes as X becomes Samples here, and is not asked about again."""

import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from skgcl._columns import as_frame
from skgcl._graph import (
    as_graph,
    column_as_nodes,
    features_of_graphs,
    holds_nodes,
    is_collection,
    is_graph,
    pack,
)
from skgcl._io import lists_edges, names_molecules
from skgcl._samples._dates import warn_of_dates
from skgcl._samples._kinds import GraphSamples, NodeSamples, PairSamples, Samples, require_some
from skgcl._utils.imports import is_a
from skgcl._utils.messages import abridged
from skgcl.data import Graphs, Nodes, Pairs


def as_input(X: object) -> Nodes | Pairs | Graphs | None:
    """Return X in the form that converts to samples at no cost, or None for a table of numbers."""
    if isinstance(X, Nodes | Pairs | Graphs):
        require_some(X)
        return X
    if is_graph(X):
        return as_graph(X).nodes
    if holds_nodes(X):
        return column_as_nodes(X)
    if is_collection(X):
        return Graphs(X)
    _refuse_unconverted(X)
    return None


def as_samples(X: object, link_rows: Callable[[Any], Nodes]) -> Samples:
    """Convert and check X. What is no kind of graph input is a table, for `link_rows`."""
    match as_input(X):
        case Nodes() as nodes:
            return warn_of_dates(NodeSamples.of(nodes))
        case Pairs() as pairs:
            return warn_of_dates(PairSamples.of(pairs))
        case Graphs() as graphs:
            # A plain list has no ids, and pandas output then takes those that scikit-learn gives.
            has_ids = isinstance(X, Graphs | pd.Series)
            named, features = graphs if has_ids else None, features_of_graphs(graphs)
            return GraphSamples(pack(graphs), named=named, features=features)
    return NodeSamples.of(link_rows(X))


def _refuse_unconverted(X: Any) -> None:
    """Name the call that makes graphs of what is no table of numbers."""
    columns = [str(name) for name in getattr(X, "columns", [])]
    cells = X if isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1 else ()
    if len(columns) == 1:
        cells = as_frame(X).iloc[:, 0]
    first = next(iter(cells), None)
    if isinstance(X, str | os.PathLike):
        advice = "a path or a string. Read a file with Graph.read or Graph.from_csv"
    elif isinstance(first, str) or is_a(first, "rdkit.Chem.Mol") or names_molecules(columns):
        advice = "text or molecules. Put skgcl.preprocessing.SmilesToGraph first, on their column"
    elif getattr(X, "ndim", 0) == 3 or getattr(first, "ndim", 0) == 2:
        advice = "a stack of matrices. Pass [Graph.from_scipy(matrix) for matrix in X]"
    elif lists_edges(columns) or (columns and _has_text(as_frame(X))):
        advice = (
            f"a table with the columns {abridged(columns)}. If its rows are edges, pass "
            "Graph.from_pandas(X). To link its rows, encode them as numbers and put "
            "skgcl.preprocessing.KNNGraph first"
        )
    else:
        return
    raise ValueError(f"X is no graph, but {advice}.")


def _has_text(frame: pd.DataFrame) -> bool:
    cells = frame.iloc[:1].to_numpy(object).ravel()
    return any(isinstance(cell, str) and pd.isna(pd.to_numeric(cell, "coerce")) for cell in cells)
