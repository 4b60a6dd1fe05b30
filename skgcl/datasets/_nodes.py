"""Node benchmarks, in the folders and formats of PyG's loaders."""

import json
import pickle
import re
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from torch_geometric import datasets as pyg
from torch_geometric.data import Data
from torch_geometric.io import read_planetoid_data

from skgcl.data import Graph, Nodes
from skgcl.datasets._source import Source, find
from skgcl.evaluation import from_pyg_split

_PLANETOID_PARTS = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
_PICKLED = (
    r"numpy\.(ndarray|dtype|_?core\.(multiarray\._reconstruct|numeric\._frombuffer))"
    r"|scipy\.sparse\._?csr\.csr_matrix|collections\.defaultdict|(__builtin__|builtins)\.list"
)
_PLANETOID = {
    "Cora": "McCallum et al. 2000; Sen et al. 2008",
    "CiteSeer": "Giles et al. 1998; Sen et al. 2008",
    "PubMed": "Namata et al. 2012",
}
_SHCHUR = {
    ("Amazon", "Computers"): ("amazon_electronics_computers.npz", "McAuley et al. 2015"),
    ("Amazon", "Photo"): ("amazon_electronics_photo.npz", "McAuley et al. 2015"),
    ("Coauthor", "CS"): ("ms_academic_cs.npz", "Microsoft Academic Graph"),
    ("Coauthor", "Physics"): ("ms_academic_phy.npz", "Microsoft Academic Graph"),
}
_HETEROPHILOUS = ("roman_empire", "amazon_ratings", "minesweeper", "tolokers", "questions")


def node_sources() -> Iterator[Source]:
    """Yield Planetoid, WikiCS, Amazon, Coauthor, Airports and the heterophilous graphs."""
    for name, credit in _PLANETOID.items():
        files = _at(pyg.Planetoid.url, *(f"ind.{name.lower()}.{end}" for end in _PLANETOID_PARTS))
        credit, read = f"{credit}; split: Yang et al. 2016", partial(_read_planetoid, name)
        yield Source("Planetoid", name, credit, f"Planetoid/{name}/raw", files, read)
    files = _at(pyg.WikiCS.url, "data.json")
    yield Source("WikiCS", "WikiCS", "Mernyei and Cangea 2020", "WikiCS/raw", files, _read_wikics)
    for (family, name), (file, credit) in _SHCHUR.items():
        files, read = _at(getattr(pyg, family).url, file), partial(_read_shchur, file)
        credit = f"{credit}; Shchur et al. 2018"
        yield Source(family, name, credit, f"{family}/{name}/raw", files, read)
    for name in ("brazil", "europe", "usa"):
        urls = (pyg.Airports.edge_url.format(name), pyg.Airports.label_url.format(name))
        files = {url.rpartition("/")[2]: url for url in urls}
        read = partial(_read_airports, name)
        yield Source("Airports", name, "Ribeiro et al. 2017", f"Airports/{name}/raw", files, read)
    for name in (*_HETEROPHILOUS, "chameleon_filtered", "squirrel_filtered"):
        files = _at(pyg.HeterophilousGraphDataset.url, f"{name}.npz")
        credit, read = "Platonov et al. 2023", partial(_read_platonov, f"{name}.npz")
        if name in _HETEROPHILOUS:
            yield Source("Heterophilous", name, credit, f"Heterophilous/{name}/raw", files, read)
        else:
            yield Source("npz", name, f"Rozemberczki et al. 2021; {credit}", "npz", files, read)


def undirected_nodes(edges: np.ndarray, features: Any, n_nodes: int, **others: Any) -> Nodes:
    """Return the nodes of a graph in which each listed pair is linked both ways with weight 1."""
    _, first = np.unique(edges[0].astype(np.int64) * n_nodes + edges[1], return_index=True)
    if others.get("edge_attr") is not None:
        others["edge_attr"] = others["edge_attr"][first]
    return Graph(edges[:, first], features, n_nodes=n_nodes, **others).nodes


def _at(url: str, *names: str) -> dict[str, str]:
    return {name: f"{url.rstrip('/')}/{name}" for name in names}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not re.fullmatch(_PICKLED, f"{module}.{name}"):
            raise ValueError(f"one asks for {module}.{name}, which no Planetoid file holds")
        return super().find_class(module, name)


def _read_planetoid(name: str, folder: Path) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # The files name scipy's and numpy's old paths.
        for part in _PLANETOID_PARTS[:-1]:  # PyG's reader would run whatever they hold.
            with (folder / f"ind.{name.lower()}.{part}").open("rb") as file:
                _ArraysOnly(file, encoding="latin1").load()
        data = read_planetoid_data(str(folder), name)
    X, splits = Graph.from_pyg(data).nodes, from_pyg_split(data)
    return {"X": X, "y": data.y.numpy(), "splits": splits, "metric": "accuracy"}


def _read_wikics(folder: Path) -> dict[str, Any]:
    raw = json.loads((folder / "data.json").read_bytes())
    y, links = np.array(raw["labels"]), raw["links"]
    edges = np.array([(node, other) for node, others in enumerate(links) for other in others]).T
    masks = Data(
        train_mask=np.transpose(raw["train_masks"]),
        val_mask=np.transpose(raw["val_masks"]),
        test_mask=np.array(raw["test_mask"]),
    )
    X = undirected_nodes(edges, raw["features"], len(y))
    return {"X": X, "y": y, "splits": from_pyg_split(masks), "metric": "accuracy"}


def _read_shchur(file: str, folder: Path) -> dict[str, Any]:
    """Read what PyG's read_npz does, which would expand Physics' features to 1.2 GB."""
    with (folder / file).open("rb") as stream, np.load(stream) as raw:
        features, adjacency = (
            sp.csr_array(
                (raw[f"{key}_data"], raw[f"{key}_indices"], raw[f"{key}_indptr"]),
                shape=tuple(raw[f"{key}_shape"]),
            )
            for key in ("attr", "adj")
        )
        y = raw["labels"].astype(np.int64)
    edges = np.stack(adjacency.tocoo().coords)
    X = undirected_nodes(edges[:, edges[0] != edges[1]], features > 0, len(y))
    return {"X": X, "y": y, "metric": "accuracy"}


def _read_airports(name: str, folder: Path) -> dict[str, Any]:
    edge_file, label_file = f"{name}-airports.edgelist", f"labels-{name}-airports.txt"
    labels = pd.read_csv(find(folder / label_file), sep=" ", index_col="node")["label"]
    pairs = pd.read_csv(folder / edge_file, sep=" ", header=None)
    edges = np.stack([labels.index.get_indexer(pairs[end]) for end in (0, 1)])
    X = undirected_nodes(edges, None, len(labels), node_ids=labels.index)
    return {"X": X, "y": labels.to_numpy(copy=True), "metric": "accuracy"}


def _read_platonov(file: str, folder: Path) -> dict[str, Any]:
    with (folder / file).open("rb") as stream, np.load(stream) as raw:
        y = raw["node_labels"]
        X = undirected_nodes(raw["edges"].T, raw["node_features"], len(y))
        masks = Data(
            **{f"{part}_mask": raw[f"{part}_masks"].T for part in ("train", "val", "test")}
        )
    metric = "roc_auc" if len(np.unique(y)) == 2 else "accuracy"
    return {"X": X, "y": y, "splits": from_pyg_split(masks), "metric": metric}
