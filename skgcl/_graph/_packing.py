"""Any accepted form of one graph or many, as one block-diagonal Graph."""

from collections.abc import Iterator, Mapping, Sequence, ValuesView
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from torch.utils.data import DataLoader, Dataset

from skgcl._columns import Table, WithFallback
from skgcl._graph._collated import pack_collated
from skgcl._graph._convert import NETWORKX, PYG_BATCH, PYG_DATA, PYG_HETERO, GraphArrays
from skgcl._graph._graph import Graph
from skgcl._graph._member import as_member
from skgcl._graph._networkx import read_networkx
from skgcl._graph._packed import PackedGraphs, Prepacked
from skgcl._graph._pyg import read_pyg
from skgcl._graph._record import record_of
from skgcl._utils.imports import is_a
from skgcl._utils.messages import each_once, silenced


def _has_graph_type(X: object) -> bool:
    return isinstance(X, Graph) or is_a(X, PYG_DATA, PYG_HETERO, NETWORKX)


def is_graph(X: object) -> bool:
    """Tell whether X is one graph."""
    return _has_graph_type(X) and not is_a(X, PYG_BATCH)


def is_collection(X: object) -> bool:
    """Tell whether X is a sequence of graphs; an empty one counts."""
    if isinstance(X, Prepacked | Dataset) or is_a(X, PYG_BATCH):
        return True
    if isinstance(X, Iterator | Mapping | ValuesView | DataLoader) and not sp.issparse(X):
        raise TypeError(
            f"X is a {type(X).__name__}, which cannot be split by position. Pass a list of graphs, "
            "or a loader's dataset."
        )
    if isinstance(X, pd.DataFrame) and X.size and _has_graph_type(X.iat[0, 0]):
        raise TypeError(f"X is a DataFrame of graphs. Pass the column, X[{X.columns[0]!r}].")
    if isinstance(X, np.ndarray | pd.Series):
        if X.ndim != 1 or X.dtype != object:
            return False
    elif not isinstance(X, Sequence) or isinstance(X, str | bytes):
        return False
    return len(X) == 0 or any(map(_has_graph_type, X))


def as_graph(X: object) -> Graph:
    """Convert one graph of any accepted type."""
    if is_a(X, NETWORKX, PYG_HETERO) and not is_a(X, PYG_BATCH):
        return Graph.from_networkx(X) if is_a(X, NETWORKX) else Graph.from_pyg(X)
    return X if isinstance(X, Graph) else Graph._of_arrays(_read(X))


def as_packed(X: object) -> PackedGraphs:
    """Convert one graph or a collection."""
    return pack(X) if is_collection(X) else PackedGraphs.of_one(record_of(as_graph(X)))


def pack(graphs: Any) -> PackedGraphs:
    """Join a collection, checking its values once on the joined arrays."""
    packed = graphs._pack() if isinstance(graphs, Prepacked) else pack_collated(graphs)
    if packed is not None:
        return packed
    members = graphs.to_data_list() if is_a(graphs, PYG_BATCH) else list(graphs)
    if not members:
        raise ValueError("X is empty: it holds 0 graphs. Pass at least one.")
    try:
        with each_once():
            return _join([_read(member) for member in members])
    except (TypeError, ValueError):
        # Only now is it worth checking graph by graph, to say which one is at fault.
        with silenced():
            _check_each(members)
        raise


def _read(graph: Any) -> GraphArrays:
    if isinstance(graph, Graph):
        return as_member(record_of(graph))
    if is_a(graph, PYG_BATCH) and graph.num_graphs > 1:
        raise ValueError(
            f"Expected one graph, got a Batch of {graph.num_graphs}. Pass the dataset itself, or "
            "join the batches' to_data_list()."
        )
    if is_a(graph, NETWORKX):
        return read_networkx(graph)
    if is_a(graph, PYG_DATA, PYG_HETERO):
        return (
            read_pyg(graph)
            if is_a(graph, PYG_DATA)
            else as_member(record_of(Graph.from_pyg(graph)))
        )
    raise TypeError(
        f"Expected a Graph, a PyG Data object or a networkx graph, got {type(graph).__name__}."
    )


def _join(parts: list[GraphArrays]) -> PackedGraphs:
    sizes = np.array([part.n_nodes for part in parts])
    edge_counts = np.array([part.edge_index.shape[1] for part in parts])
    weights = [
        np.ones(count, np.float32) if part.edge_weight is None else part.edge_weight
        for part, count in zip(parts, edge_counts, strict=True)
    ]
    joined = GraphArrays(
        np.concatenate([part.edge_index for part in parts], axis=1),
        sizes.sum(),
        _stack([part.features for part in parts], sizes),
        edge_weight=_stack(weights, edge_counts),
        edge_attr=_stack([part.edge_attr for part in parts], edge_counts),
        categorical_features=_agreed([part.categorical_features for part in parts], "features"),
        categorical_edge_attr=_agreed(
            [part.categorical_edge_attr for part in parts if part.edge_index.size],
            "edge attributes",
        ),
    )
    return PackedGraphs.from_joined(joined, sizes, edge_counts)


def _agreed(are_categorical: list[bool], name: str) -> bool:
    if len(set(are_categorical)) > 1:
        raise ValueError(
            f"Some graphs' {name} are integer categories and others' are numbers. Give them one "
            "dtype in all graphs."
        )
    return any(are_categorical)


def _stack(blocks: list[Any], row_counts: np.ndarray) -> Any:
    """Stack one block of rows per graph. A graph without edges needs no edge values."""
    if any(isinstance(block, WithFallback) for block in blocks):
        forms = [
            (each.shown, each.whole) if isinstance(each, WithFallback) else (each, each)
            for each in blocks
        ]
        return WithFallback(*(_stack(list(form), row_counts) for form in zip(*forms, strict=True)))
    matrices = []
    for block, count in zip(blocks, row_counts, strict=True):
        if block is not None and np.shape(block)[0] != count:
            raise ValueError(f"A graph has {np.shape(block)[0]} rows of values, not {count}.")
        if count and block is not None:
            is_2d = sp.issparse(block) or isinstance(block, Table)
            matrices.append(block if is_2d else np.reshape(block, (count, -1)))
    if not matrices:
        return None
    if any(isinstance(matrix, Table) for matrix in matrices):
        return Table.concatenate(matrices)
    if any(sp.issparse(matrix) for matrix in matrices):
        return sp.vstack([sp.csr_array(matrix) for matrix in matrices], format="csr")
    return np.concatenate(matrices)


def _check_each(members: list[Any]) -> None:
    expected: dict[str, tuple[int, int]] = {}
    for position, member in enumerate(members):
        try:
            graph = as_graph(member)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Graph {position} of the collection: {error}") from None
        widths = {"node features": graph.n_features}
        if graph.n_edges:
            widths["edge attributes"] = 0 if graph.edge_attr is None else graph.edge_attr.shape[1]
        for name, width in widths.items():
            other, other_width = expected.setdefault(name, (position, width))
            if width != other_width:
                raise ValueError(
                    f"Graph {position} has {width} {name}, but graph {other} has {other_width}. "
                    "Give every graph of a collection the same columns."
                ) from None
