"""How a graph's features relate to its edges, measured without labels."""

from typing import NamedTuple

import numpy as np

from skgcl._columns import to_dense
from skgcl._features._communities import Communities
from skgcl._features._encoding import InputEncoding
from skgcl._graph import GraphRecord, memoized
from skgcl._utils.messages import silenced

# Wider features are measured on a random projection, which keeps their correlations.
_MAX_WIDTH = 64
_STANDARD_ERRORS = 3
_EXPLAINED_SHARE = 0.04


class Agreement(NamedTuple):
    """What neighbours have in common."""

    correlation: float
    """That of the features at the two ends of an edge."""
    is_local: bool
    """Whether few features correlate beyond chance, though the communities do not explain them."""


@memoized()
def measure_agreement(graph: GraphRecord, is_few: bool, /) -> Agreement:
    """Measure a graph with features."""
    with silenced():  # The fit's own encoding gives any due warning.
        encoding = InputEncoding.learn(graph, "auto", False, "degree", "log")
    weighted, features = encoding.weighted(graph), encoding.node_columns(graph).matrix
    if (width := features.shape[1]) > _MAX_WIDTH:
        axes = np.random.RandomState(0).standard_normal((width, _MAX_WIDTH))
        features = features @ axes.astype(np.float32)
    features, degrees = to_dense(features), weighted.incoming.sum(axis=1)
    if not degrees.any():
        return Agreement(1.0, is_few)  # There are no communities to turn to.
    centred = features - (degrees / degrees.sum()) @ features
    covariances = (centred.T * degrees) @ centred
    variance = float(np.trace(covariances))
    if not variance or not np.ptp(features, axis=0).any():  # The mean of equal rows is rounded.
        return Agreement(0.0, False)
    correlation = float(np.vdot(centred, weighted.incoming @ centred)) / variance
    error = np.linalg.norm(covariances / variance) / np.sqrt(graph.n_edges / 2)
    if not is_few or correlation <= _STANDARD_ERRORS * error:
        return Agreement(correlation, False)
    explained = _explained(features, Communities.learn(weighted).coordinates)
    return Agreement(correlation, bool(explained < _EXPLAINED_SHARE))


def _explained(features: np.ndarray, coordinates: np.ndarray) -> float:
    """Return the adjusted R^2 of a linear regression."""
    features = features - features.mean(axis=0)
    places = coordinates - coordinates.mean(axis=0, dtype=np.float32)
    weights, _, rank, _ = np.linalg.lstsq(places.T @ places, places.T @ features, rcond=1e-6)
    left = ((features - places @ weights) ** 2).sum() / (features**2).sum()
    return 1 - left * (len(features) - 1) / max(len(features) - 1 - rank, 1)
