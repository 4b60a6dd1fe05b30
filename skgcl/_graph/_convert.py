"""The arguments of a Graph, unchecked, and matrices as such."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import Events, Types, as_frame, as_index, as_table, from_tensor
from skgcl._io import Joined, aligned
from skgcl._utils.messages import abridged

NETWORKX = "networkx.Graph"
PYG_DATA, PYG_HETERO, PYG_BATCH = (
    f"torch_geometric.data.{name}" for name in ("Data", "HeteroData", "Batch")
)


class GraphArrays(NamedTuple):
    """The arguments of :class:`Graph`, with every edge running from source to target."""

    edge_index: np.ndarray
    n_nodes: int
    features: Any = None
    edge_weight: Any = None
    edge_attr: Any = None
    node_ids: Any = None
    categorical_features: bool = False
    categorical_edge_attr: bool = False


def as_joined(arrays: GraphArrays, directed: bool) -> Joined:
    """Take the edges for events, which are listed both ways unless `directed`."""
    attributes = as_table(arrays.edge_attr, False) or as_table(
        pd.DataFrame(arrays.edge_attr).add_prefix("x"), False
    )
    events = Events(arrays.edge_index, np.asarray(arrays.edge_weight, float), directed, attributes)
    events = events if directed else events.take(events.ends[0] <= events.ends[1])
    ids = as_index(arrays.node_ids)
    return Joined(
        ids,
        arrays.features,
        None,
        Types(),
        events,
        "edge {}".format,
        {"directed": directed, "weight": True},
    )


def read_scipy(adjacency: Any) -> GraphArrays:
    """Read a square matrix whose entry (i, j) weighs the edge from i to j."""
    adjacency, ids = from_tensor(as_frame(adjacency)), None
    shape = np.shape(adjacency)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"The adjacency matrix has shape {shape}, but must be square, with a row and a "
            "column per node. To link the rows of a table, use KNNGraph. For a matrix between two "
            "types, give its entries to Graph.from_pandas with bipartite=True."
        )
    if isinstance(adjacency, pd.DataFrame):
        if (frame := aligned(adjacency)) is None:
            raise ValueError(
                f"The rows are labelled {abridged(list(adjacency.index), 3)} and the columns "
                f"{abridged(list(adjacency.columns), 3)}, so they are other nodes. Give both the "
                "same labels, or for two types give frame.stack().reset_index(name='weight')"
                ".query('weight != 0') to Graph.from_pandas with bipartite=True."
            )
        adjacency, ids = frame.to_numpy(float), frame.index
    entries = sp.coo_array(adjacency)
    present = entries.data != 0
    edges = np.stack([entries.row, entries.col]).astype(np.int64)
    return GraphArrays(edges[:, present], shape[0], None, entries.data[present], node_ids=ids)


def named_columns(columns: dict[str, list[Any]], noun: str) -> Any:
    """Return numbers and vectors as one matrix, and anything else as named columns."""
    if not columns:
        return None
    try:
        blocks = [
            np.array([np.ravel(from_tensor(cell)) for cell in cells]) for cells in columns.values()
        ]
    except ValueError:
        name = next(n for n, cells in columns.items() if len({np.size(c) for c in cells}) > 1)
        raise ValueError(
            f"The {noun}s have unequally many feature values in {name!r}. Give every {noun} "
            "equally many."
        ) from None
    return (
        np.hstack(blocks)
        if all(b.dtype.kind in "biuf" for b in blocks)
        else as_table(pd.DataFrame(columns).rename(columns=str), False)
    )
