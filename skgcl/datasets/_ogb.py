"""The Open Graph Benchmark, from its raw files: ogb's own loaders prompt, print and pickle."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skgcl._graph import GraphArrays, PackedGraphs, graphs_of
from skgcl.data import Graphs, Nodes
from skgcl.datasets._nodes import undirected_nodes
from skgcl.datasets._source import Source
from skgcl.evaluation import Split, Splits
from skgcl.preprocessing._internal import import_ogb

UNSUPPORTED = {
    "ogbn-mag": "it has several types of node. Load it with PyG, and pass its HeteroData",
    "ogbn-papers100M": "its 111 million nodes do not fit in one Graph in memory",
    "ogbg-code2": "its targets are sequences of words, which a probe cannot predict",
}
_METRICS = {"acc": "accuracy", "rocauc": "roc_auc", "ap": "average_precision", "rmse": "rmse"}


def ogb_sources() -> Iterator[Source]:
    """Yield the node and graph sets that the installed ogb lists."""
    for level in ("node", "graph"):
        master = Path(import_ogb().__path__[0], f"{level}proppred", "master.csv")
        for name, facts in pd.read_csv(master, index_col=0, dtype=str).items():
            if name in UNSUPPORTED:
                continue
            parts = ["edge", "num-node-list", "num-edge-list", f"{level}-label"]
            parts += [f"{of}-feat" for of in ("node", "edge") if facts[f"has_{of}_attr"] == "True"]
            paths = {part: f"raw/{part}.csv.gz" for part in parts}
            paths |= {part: f"split/{facts['split']}/{part}.csv.gz" for part in Split._fields}
            files = dict.fromkeys(paths.values(), facts["url"])
            credit = "Hu et al. 2020 (Open Graph Benchmark)"
            read = partial(_read, level, facts, paths)
            yield Source("OGB", name, credit, f"OGB/{name.replace('-', '_')}", files, read)


def _read(level: str, facts: pd.Series, paths: dict[str, str], folder: Path) -> dict[str, Any]:
    # A blank line is a missing label.
    read = partial(pd.read_csv, header=None, skip_blank_lines=False)
    tables = {part: read(folder / path).to_numpy() for part, path in paths.items()}
    X = _nodes(tables) if level == "node" else _graphs(tables, facts["data type"] == "mol")
    return {
        "X": X,
        "y": tables[f"{level}-label"],
        "splits": Splits([[tables[part][:, 0].copy() for part in Split._fields]], len(X)),
        "metric": _METRICS[facts["eval metric"]],
        "evaluator": import_ogb(f"ogb.{level}proppred").Evaluator(facts.name),
    }


def _nodes(tables: dict[str, np.ndarray]) -> Nodes:
    n_nodes, attributes = tables["num-node-list"].item(), tables.get("edge-feat")
    return undirected_nodes(
        tables["edge"].T, tables.get("node-feat"), n_nodes, edge_attr=attributes
    )


def _graphs(tables: dict[str, np.ndarray], are_molecules: bool) -> Graphs:
    node_counts, edge_counts = tables["num-node-list"][:, 0], tables["num-edge-list"][:, 0]
    joined = GraphArrays(
        tables["edge"].T,
        node_counts.sum(),
        tables.get("node-feat"),
        edge_attr=tables.get("edge-feat"),
        categorical_features=are_molecules,
        categorical_edge_attr=are_molecules,
    )
    packed = PackedGraphs.from_joined(joined, node_counts, edge_counts, directed=False)
    return graphs_of(packed)
