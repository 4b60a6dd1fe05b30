"""The baselines that users run: trees on plain columns, and a constant guess."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.model_selection import ParameterGrid

from skgcl._graph import neighbors_of, pack, record_of
from skgcl._samples import as_input
from skgcl.data import Graphs, Nodes
from skgcl.evaluation._probes import Probe
from skgcl.evaluation._windows import boosting
from skgcl.preprocessing._internal import are_molecules, descriptor_names, descriptors, fingerprints

CONSTANT, TREES = "constant guess", "trees on plain features"
_N_TREES, _LARGEST = 200, 1e15


def constant(is_regression: bool) -> Probe:
    """Return the commonest class, or the better of the mean and the median."""
    if is_regression:
        return Probe(DummyRegressor(), ParameterGrid({"strategy": ["mean", "median"]}))
    return Probe(DummyClassifier(), ParameterGrid({}))


def trees(kind: str, y: np.ndarray, is_regression: bool) -> Probe:
    """Return boosting for nodes, unless it would grow a tree for each of many classes."""
    if kind == "nodes" and (is_regression or pd.DataFrame(y).nunique().max() <= 2):
        return boosting(is_regression)
    model = ExtraTreesClassifier(_N_TREES, random_state=0)
    if is_regression:
        model = ExtraTreesRegressor(_N_TREES, max_features=1 / 3, random_state=0)
    return Probe(model, ParameterGrid({}))


class PlainColumns(TransformerMixin, BaseEstimator):
    """The rows of a baseline without weights, and what else users would put into a table.

    Nodes get their degrees, and graphs their sizes. Molecules are described by their fingerprints
    and descriptors in place of those rows.
    """

    def __init__(self, propagation: Any) -> None:
        self.propagation = propagation

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit that baseline."""
        self.propagation_ = None
        if not isinstance(given := as_input(X), Graphs) or not are_molecules(pack(given)):
            self.propagation_ = clone(self.propagation).fit(X)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns, for a pipeline with pandas output."""
        return np.array([f"plain{each}" for each in range(self.width_)], object)

    def transform(self, X: Any) -> np.ndarray:
        """Return the columns."""
        given, parts = as_input(X), []
        if self.propagation_ is not None:
            parts.append(np.asarray(self.propagation_.transform(X)))
        else:
            numbers = np.nan_to_num(descriptors(pack(given), descriptor_names()))
            parts += [fingerprints(pack(given)), numbers.clip(-_LARGEST, _LARGEST)]
        if isinstance(given, Nodes):
            neighbors = neighbors_of(record_of(given.graph))
            degrees = np.diff(neighbors.indptr)
            around = (neighbors != 0) @ degrees / degrees.clip(min=1)
            parts += [degrees[given.positions], around[given.positions]]
        elif isinstance(given, Graphs):
            graph, boundaries = pack(given)
            parts += [np.diff(boundaries), np.diff(graph.incoming.indptr[boundaries])]
        self.width_ = (rows := np.column_stack(parts)).shape[1]
        return rows.astype(np.float32)
