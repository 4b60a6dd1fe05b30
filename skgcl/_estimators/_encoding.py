"""What an encoder sees of a graph: scaled numbers, one-hot categories, or structural features."""

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.preprocessing import StandardScaler

from skgcl.data import Graph, GraphBatch
from skgcl.data._categories import Categories, encode
from skgcl.data._features import Columns
from skgcl.data._packing import PackedGraphs
from skgcl.data._validation import Matrix, to_dense

_MAX_DEGREE_BINS = 32
# Wide features with fewer non-zeros than this are taken for bags of words or the like.
_BAG_MAX_DENSITY = 0.15
_BAG_MIN_WIDTH = 64


class GraphEncoding:
    """Learns from the training graph how to prepare an encoder's input, for any later graph."""

    def __init__(self, graph: Graph, scaling: str | None, with_edge_attr: bool) -> None:
        self.degree_bins = None if graph.n_features else _learn_degree_bins(graph)
        self.nodes = ColumnEncoding(self._features(graph), graph.categorical_features, scaling)
        self.edges = None
        if with_edge_attr and graph.edge_attr is not None:
            self.edges = ColumnEncoding(graph.edge_attr, graph.categorical_edge_attr, "auto")

    def node_columns(self, graph: Graph) -> Columns:
        """Return the encoder's input for each node."""
        return self.nodes.transform(self._features(graph))

    def to_device(
        self, packed: PackedGraphs, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> GraphBatch:
        """Encode graphs and copy them to a device."""
        graph, attributes = packed.graph, None
        if self.edges is not None and graph.n_edges:
            given = graph.edge_attr
            if given is None or given.shape[1] != self.edges.n_columns_in:
                raise ValueError(
                    f"X has {0 if given is None else given.shape[1]} edge attributes, but the "
                    f"encoder was fitted on {self.edges.n_columns_in}. Give the edges the same "
                    "columns as in fit."
                )
            attributes = self.edges.transform(given)
        return GraphBatch._from_packed(packed, self.node_columns(graph), attributes, device, dtype)

    def _features(self, graph: Graph) -> Matrix:
        if self.degree_bins is None:
            return graph.features
        return _structural_features(graph, self.degree_bins)


class ColumnEncoding:
    """The learnt categories and scaling of one matrix."""

    def __init__(self, matrix: Matrix, categorical: bool, scaling: str | None) -> None:
        self.n_columns_in = matrix.shape[1]
        self.categories = Categories(matrix) if categorical else None
        matrix = encode(matrix, self.categories).matrix
        self.width = matrix.shape[1]
        if scaling == "auto":
            scaling = None if categorical else _choose_scaling(matrix)
        self.scaling = scaling
        self.scaler = None
        if scaling == "standard":
            # Centring would fill a sparse matrix.
            self.scaler = StandardScaler(with_mean=not sp.issparse(matrix))
            self.scaler.set_output(transform="default").fit(matrix)

    def transform(self, matrix: Matrix) -> Columns:
        """Repeat the encoding on a matrix with the same columns."""
        matrix, groups = encode(matrix, self.categories)
        if self.scaler is not None:
            matrix = self.scaler.transform(to_dense(matrix) if self.scaler.with_mean else matrix)
        elif self.scaling == "row":
            matrix = _unit_rows(matrix)
        return Columns(matrix, groups)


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
