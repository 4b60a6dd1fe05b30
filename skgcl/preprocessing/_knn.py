"""Table rows as the nodes of a neighbour graph."""

import hashlib
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import OneToOneFeatureMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skgcl._columns import Matrix, to_dense
from skgcl._storage import estimator_record
from skgcl._utils.atomic import atomic_update
from skgcl._utils.sklearn_compat import Interval, SampleMaker, fitted_rows, validate_params
from skgcl.data import Graph, Nodes


@estimator_record
@dataclass(eq=False, repr=False)
class KNNGraph(OneToOneFeatureMixin, SampleMaker):
    """Link each row of a table to its nearest neighbours, and return the rows as nodes.

    The training rows form an undirected graph with the rows as features. In :meth:`transform`, a
    new row gets messages from its nearest training rows and sends none, so its embedding does not
    depend on the rows that come with it. Equal rows share one node.

    Distances are taken on the columns as given, so scale columns of different units first.

    Parameters
    ----------
    n_neighbors : int, default=10
        How many neighbours a row chooses, or all training rows if there are fewer.
    metric : str or callable, default="euclidean"
        Any metric of :class:`sklearn.neighbors.NearestNeighbors`.

    Attributes
    ----------
    graph_ : Graph
        The graph of the distinct training rows.
    n_features_in_ : int
        The number of columns seen in :meth:`fit`.
    feature_names_in_ : ndarray of str
        The column names seen in :meth:`fit`, if there were any.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from skgcl import GRACE
    >>> from skgcl.preprocessing import KNNGraph
    >>> embed = make_pipeline(StandardScaler(), KNNGraph(), GRACE(n_components=8, max_epochs=5))
    >>> embed.fit_transform(load_wine().data).shape
    (178, 8)
    """

    n_neighbors: int = 10
    _: KW_ONLY
    metric: Any = "euclidean"

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "metric": [str, callable],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the graph of the training rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows.
        y : ignored
            Accepted for pipelines.
        """
        validate_params(self)
        with atomic_update(self):
            rows = self._check_rows(X, reset=True)
            keys = row_keys(rows)
            distinct = np.flatnonzero(~keys.duplicated())
            rows = rows[distinct]
            search = NearestNeighbors(n_neighbors=min(self.n_neighbors, len(distinct)))
            search.set_params(metric=self.metric).fit(rows)
            edges = np.empty((2, 0), dtype=np.int64)
            if n_others := min(self.n_neighbors, len(distinct) - 1):
                edges = _edges_from(search.kneighbors(None, n_others, return_distance=False), 0)
            self.graph_ = Graph(edges, rows)
            self._search, self._keys = search, keys[distinct]
        return self

    def transform(self, X: Any) -> Nodes:
        """Link rows to the training graph.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            New rows, training rows or both.

        Returns
        -------
        Nodes
            A node for each row, labelled by the row's index.
        """
        check_is_fitted(self)
        rows = self._check_rows(X, reset=False)
        positions = self._keys.get_indexer(row_keys(rows))
        new = np.flatnonzero(positions < 0)
        positions[new] = self.graph_.n_nodes + np.arange(len(new))
        graph = self._extend(rows[new]) if len(new) else self.graph_
        ids = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(positions))
        return Nodes(graph, positions, ids=ids)

    def _check_rows(self, X: object, reset: bool) -> Matrix:
        # Distances in float64, so that rounding does not reorder neighbours between batches.
        rows = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        if not sp.issparse(rows):
            return rows
        rows = sp.csr_array(rows, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return rows

    def _extend(self, rows: Matrix) -> Graph:
        known = self.graph_
        if sp.issparse(known.features):
            features = sp.vstack([known.features, sp.csr_array(rows)])
        else:
            # A tree built on dense rows cannot be asked about sparse ones.
            rows = to_dense(rows)
            features = np.vstack([known.features, rows])
        links = _edges_from(self._search.kneighbors(rows, return_distance=False), known.n_nodes)
        return Graph(np.hstack([known.edge_index, links]), features, directed=True)

    def __skgcl_state__(self) -> dict[str, Any]:
        if not hasattr(self, "graph_"):
            return {}
        rows = fitted_rows(self._search)
        return {
            "rows": sp.csr_array(rows) if sp.issparse(rows) else rows,
            "feature_names_in": getattr(self, "feature_names_in_", None),
            "metric": self.metric,  # One of the user's own cannot be left out.
        }

    def __skgcl_restore__(
        self, rows: Matrix, feature_names_in: np.ndarray | None, metric: str
    ) -> None:
        self.set_params(metric=metric).fit(rows)
        if feature_names_in is not None:
            self.feature_names_in_ = feature_names_in

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _edges_from(neighbors: np.ndarray, first_node: int) -> np.ndarray:
    """Return an edge from each listed neighbour to its row's node."""
    n_rows, n_neighbors = neighbors.shape
    return np.stack([neighbors.ravel(), np.repeat(first_node + np.arange(n_rows), n_neighbors)])


def row_keys(rows: Matrix) -> pd.Index:
    """Digest each row at a graph's precision, alike for dense and sparse storage."""
    with np.errstate(over="ignore"):  # Graph reports an overflow, with its position.
        matrix = sp.csr_array(rows.astype(np.float32))
    columns, values = matrix.indices.astype(np.int64), matrix.data
    digests = [
        hashlib.blake2b(columns[a:b].tobytes() + values[a:b].tobytes(), digest_size=16).digest()
        for a, b in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True)
    ]
    return pd.Index(digests, dtype=object)
