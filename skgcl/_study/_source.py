"""Where a study's samples and targets come from: a benchmark, or the user's files."""

import functools
import hashlib
import inspect
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from skgcl._io import TABLES, listed, read_labels, read_tables
from skgcl._utils.part import check_keys
from skgcl.data import Graph, Nodes
from skgcl.datasets import load_dataset
from skgcl.datasets._internal import resolve_home
from skgcl.evaluation import Splits
from skgcl.evaluation._internal import labelled_samples
from skgcl.preprocessing import SmilesToGraph

_FILES = (*TABLES, "molecules")
_FOR_MOLECULES = ("molecules", "smiles", "label", "on_invalid")
_FOR_BENCHMARKS = (
    "use_attributes",
    "n_samples",
    "random_state",
    "download_if_missing",
    "edges_only",
)


class Dataset(NamedTuple):
    """Samples with targets, and a benchmark's official splits and metric."""

    X: Any
    y: np.ndarray
    splits: Splits | None = None
    metric: str | None = None
    groups_copies: bool = False
    """A user's molecules are split with their copies, and a benchmark as it was published."""


@dataclass(frozen=True)
class Source:
    """All that a worker needs to read a data set for itself."""

    name: str
    options: str
    """As JSON, so that a source can be hashed."""
    home: Path
    identity: str
    """Changes with the options and the files' content, but not with where they lie."""

    @classmethod
    def locate(cls, name: str, table: dict[str, Any], folder: Path, data_home: str | None) -> Self:
        """Find the files of a ``[data.NAME]`` table, in `folder` or the data home."""
        options = {key: value for key, value in table.items() if key != "params"}
        home = resolve_home(data_home)
        paths = {key: _find(options[key], folder, home) for key in _FILES if key in options}
        if paths and not options.get("label"):
            raise ValueError(f"data.{name} has no label. Name the column of targets.")
        identity = json.dumps(
            options | {key: _digest(path) for key, path in paths.items()}, sort_keys=True
        )
        return cls(name, json.dumps(options | paths, default=str), home, identity)


def check_source(name: str, table: dict[str, Any]) -> None:
    """Refuse a key that this kind of ``[data.NAME]`` table does not have."""
    known: Any = _FOR_MOLECULES if "molecules" in table else _FOR_BENCHMARKS
    if "edges" in table:
        known = inspect.signature(Graph.from_csv).parameters
    check_keys(table, {*known, "params", "metric", "edges", "molecules"}, f"data.{name}")


@functools.lru_cache(maxsize=1)  # Trials come in the order of their data sets.
def read(source: Source) -> Dataset:
    """Read a data set, once in each process."""
    options = json.loads(source.options)
    metric = options.pop("metric", None)
    dataset = _read(source, options)
    return dataset._replace(metric=metric or dataset.metric)


def _read(source: Source, options: dict[str, Any]) -> Dataset:
    if "edges" in options:
        graph = Graph.from_csv(**options)
        return Dataset(*labelled_samples(graph.nodes, graph.labels))
    if "molecules" in options:
        return _read_molecules(**options)
    edges_only = options.pop("edges_only", False)
    found = load_dataset(source.name, source.home, **options)
    if edges_only:
        if not isinstance(found.X, Nodes):
            raise ValueError("edges_only is for one graph, but this is a collection. Remove it.")
        found.X = Graph.from_scipy(found.X.graph.adjacency).nodes[found.X.positions]
    return Dataset(found.X, found.y, found.splits, found.metric)


def _read_molecules(
    molecules: str, label: object, smiles: str = "smiles", on_invalid: str = "raise"
) -> Dataset:
    sheet = read_tables({"edges": molecules}, {}, {"edges": [smiles, *listed(label)]})["edges"]
    strings = pd.Series(sheet.frame[sheet.find(smiles, "smiles")])
    graphs = SmilesToGraph(on_invalid=on_invalid).transform(strings)
    return Dataset(*labelled_samples(graphs, read_labels(sheet, label, [])), groups_copies=True)


def _find(name: object, *folders: Path) -> Path:
    for folder in folders:
        if (path := folder / Path(str(name)).expanduser()).is_file():
            return path.absolute()
    raise FileNotFoundError(
        f"{name!r} is neither beside the config nor in the data home, {folders[-1]}. Correct the "
        "path, or pass --data-home."
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
