"""PyG's own joined tensors, packed without taking them apart into graphs."""

from typing import Any

import numpy as np

from skgcl._columns import from_tensor
from skgcl._graph._build import build_record
from skgcl._graph._convert import PYG_BATCH, PYG_DATA
from skgcl._graph._packed import PackedGraphs
from skgcl._graph._pyg import read_pyg
from skgcl._graph._subsets import cut
from skgcl._utils.imports import is_a

# A smaller share of a dataset is read sooner graph by graph.
_MIN_SHARE = 0.05


def pack_collated(graphs: Any) -> PackedGraphs | None:
    """Pack a Batch or a plain InMemoryDataset. Anything unusual or faulty gives None."""
    try:
        if is_a(graphs, PYG_BATCH):
            return _pack_batch(graphs)
        is_in_memory = is_a(graphs, "torch_geometric.data.InMemoryDataset")
        return _pack_dataset(graphs) if is_in_memory else None
    except (IndexError, TypeError, ValueError):
        return None  # Reading graph by graph will name the one at fault.


def _pack_batch(batch: Any) -> PackedGraphs | None:
    if not is_a(batch, PYG_DATA) or "ptr" not in batch or "edge_index" not in batch:
        return None
    boundaries = np.array(from_tensor(batch.ptr))
    sizes, arrays = np.diff(boundaries), read_pyg(batch)._replace(n_nodes=boundaries[-1])
    owners = np.repeat(np.arange(len(sizes)), sizes)[arrays.edge_index]
    if sizes.min() < 1 or (owners[0] != owners[1]).any():
        return None
    return PackedGraphs(build_record(**arrays._asdict(), directed=True), boundaries)


def _pack_dataset(dataset: Any) -> PackedGraphs | None:
    from torch_geometric.data import Dataset, InMemoryDataset

    # PyG has no public way to the joined tensors and their node counts that does not warn.
    kind, data = type(dataset), dataset._data
    is_plain = kind.get is InMemoryDataset.get and kind.__getitem__ is Dataset.__getitem__
    if not is_plain or dataset.transform or not is_a(data, PYG_DATA):
        return None
    slices = {key: from_tensor(bounds) for key, bounds in (dataset.slices or {}).items()}
    if "edge_index" not in slices or len(dataset) < _MIN_SHARE * dataset.len():
        return None
    node_counts = np.diff(slices["x"]) if "x" in slices else getattr(data, "_num_nodes", None)
    edge_counts = np.diff(slices["edge_index"])
    per_edge = slices.keys() & {"edge_attr", "edge_weight", "weight"}
    if node_counts is None or any((np.diff(slices[key]) != edge_counts).any() for key in per_edge):
        return None
    whole = PackedGraphs.from_joined(read_pyg(data), node_counts, edge_counts)
    indices = dataset.indices()
    if isinstance(indices, range) and indices == range(whole.n_graphs):
        return whole
    return cut(whole, np.arange(whole.n_graphs)[np.asarray(indices)])
