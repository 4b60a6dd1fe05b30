"""What an encoder sees of a graph's nodes: scaled features, or structural ones."""

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler

from skgcl.data import Graph
from skgcl.data._validation import Matrix

_MAX_DEGREE_BINS = 32
# Wide features with fewer non-zeros than this are taken for bags of words or the like.
_BAG_MAX_DENSITY = 0.15
_BAG_MIN_WIDTH = 64


class NodeFeatures:
    """Learns from the training graph how to prepare features, and repeats it on any graph."""

    def __init__(self, graph: Graph, scaling: str | None) -> None:
        self.n_features_in = graph.n_features
        self.degree_bins = None if graph.n_features else _learn_degree_bins(graph)
        features = self._unscaled(graph)
        self.width = features.shape[1]
        self.scaling = _choose_scaling(features) if scaling == "auto" else scaling
        self.scaler = None
        if self.scaling == "standard":
            # Centring would fill a sparse matrix.
            self.scaler = StandardScaler(with_mean=not sp.issparse(features))
            self.scaler.set_output(transform="default").fit(features)

    def transform(self, graph: Graph) -> Matrix:
        """Return the encoder's input for each node."""
        features = self._unscaled(graph)
        if self.scaler is not None:
            if self.scaler.with_mean and not isinstance(features, np.ndarray):
                features = features.toarray()
            return self.scaler.transform(features)
        if self.scaling == "row":
            return _unit_rows(features)
        return features

    def _unscaled(self, graph: Graph) -> Matrix:
        if self.degree_bins is None:
            return graph.features
        return _structural_features(graph, self.degree_bins)


def _unit_rows(features: Matrix) -> Matrix:
    # In float64, where squares of large float32 values do not overflow.
    lengths = np.sqrt((features.astype(np.float64) ** 2).sum(axis=1))
    scale = 1 / np.where(lengths > 0, lengths, 1)
    return (sp.diags_array(scale, format="csr") @ features).astype(np.float32)


def _choose_scaling(features: Matrix) -> str:
    values = features[features != 0] if isinstance(features, np.ndarray) else features.data
    is_binary = (values == 1).all()
    is_bag = len(values) <= _BAG_MAX_DENSITY * features.shape[0] * features.shape[1]
    # Standardising either kind would blow its rare columns up.
    return "row" if is_binary or (is_bag and features.shape[1] >= _BAG_MIN_WIDTH) else "standard"


def _links(graph: Graph) -> sp.csr_array:
    """Return 1 for each incoming edge. Only these count, so new nodes change no old features."""
    return sp.csr_array(graph._incoming > 0, dtype=np.float64)


def _learn_degree_bins(graph: Graph) -> np.ndarray:
    """Return each bin's lowest degree: a bin per degree if few occur, else quantiles."""
    degrees = np.diff(_links(graph).indptr)
    if len(distinct := np.unique(degrees)) <= _MAX_DEGREE_BINS:
        return distinct
    shares = np.linspace(0, 1, _MAX_DEGREE_BINS, endpoint=False)
    return np.unique(np.quantile(degrees, shares, method="lower"))


def _structural_features(graph: Graph, degree_bins: np.ndarray) -> np.ndarray:
    """Return a one-hot degree bin, log degree, log strength, and two neighbour statistics."""
    links = _links(graph)
    degrees = np.diff(links.indptr)
    bins = np.maximum(np.searchsorted(degree_bins, degrees, side="right") - 1, 0)
    log_degree = np.log1p(degrees)
    log_strength = np.log1p(graph._incoming.sum(axis=1, dtype=np.float64))
    mean, mean_square = (links @ log_degree**power / np.maximum(degrees, 1) for power in (1, 2))
    spread = np.sqrt(np.maximum(mean_square - mean**2, 0).round(10))
    columns = [np.eye(len(degree_bins))[bins], log_degree, log_strength, mean, spread]
    return np.column_stack(columns).astype(np.float32)
