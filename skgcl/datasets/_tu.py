"""The TU collection, read to the same graphs as PyG's TUDataset but without a loop over lines."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch_geometric.datasets import TUDataset

from skgcl._graph import PackedGraphs, graphs_of, record_of
from skgcl.data import Graph
from skgcl.datasets._source import Source, find

TU_NAME = re.compile(r"\w[\w.+-]*", re.ASCII)
# These need no "TU/" before them, and may be written in any case.
WELL_KNOWN = (
    "AIDS", "BZR", "COLLAB", "COX2", "DD", "DHFR", "ENZYMES", "FRANKENSTEIN", "IMDB-BINARY",
    "IMDB-MULTI", "MUTAG", "Mutagenicity", "NCI1", "NCI109", "PROTEINS", "PROTEINS_full", "PTC_FM",
    "PTC_FR", "PTC_MM", "PTC_MR", "REDDIT-BINARY", "REDDIT-MULTI-5K", "REDDIT-MULTI-12K",
    "github_stargazers",
)  # fmt: skip


def tu_source(name: str) -> Source:
    """Describe the TU data set of exactly this name."""
    needed = [f"{name}_A.txt", f"{name}_graph_indicator.txt"]
    files = dict.fromkeys(needed, f"{TUDataset.url}/{name}.zip")
    credit = "Morris et al. 2020 (TUDataset), whose README for each set names its authors"
    read = partial(_read, name)
    return Source("TU", name, credit, f"TU/{name}/raw", files, read, ("use_attributes",))


def _read(name: str, folder: Path, use_attributes: bool = False) -> dict[str, Any]:
    def table(part: str, dtype: type = np.int64) -> Any:
        path = find(folder / f"{name}_{part}.txt")
        return path and pd.read_csv(path, header=None, dtype=dtype).to_numpy()

    def columns(of: str) -> np.ndarray | None:
        attributes = table(f"{of}_attributes", np.float32) if use_attributes else None
        blocks = [] if attributes is None else [attributes]
        if (labels := table(f"{of}_labels")) is not None:
            codes = (labels - labels.min(axis=0)).T
            blocks += [column[:, None] == np.arange(column.max() + 1) for column in codes]
        return np.hstack(blocks, dtype=np.float32) if blocks else None

    owners, edges = table("graph_indicator")[:, 0], table("A").T - 1
    if (np.diff(owners) < 0).any() or (owners[edges[0]] != owners[edges[1]]).any():
        raise ValueError("the nodes are not listed graph by graph, or an edge joins two graphs")
    _, kept = np.unique(edges[1] * len(owners) + edges[0], return_index=True)
    kept = kept[edges[0, kept] != edges[1, kept]]
    edges, attributes = edges[:, kept], columns("edge")
    graph = Graph(
        edges,
        columns("node"),
        n_nodes=len(owners),
        edge_attr=None if attributes is None else attributes[kept],
        directed=True,
    )
    boundaries = np.append(np.unique(owners, return_index=True)[1], len(owners))
    X = graphs_of(PackedGraphs(record_of(graph), boundaries))
    if (targets := table("graph_attributes", np.float64)) is not None:
        return {"X": X, "y": targets, "metric": "mae"}
    if (labels := table("graph_labels")) is None:
        raise ValueError(
            f"there is neither {name}_graph_labels.txt nor {name}_graph_attributes.txt"
        )
    y = np.column_stack([np.unique(column, return_inverse=True)[1] for column in labels.T])
    return {"X": X, "y": y, "metric": "accuracy"}
