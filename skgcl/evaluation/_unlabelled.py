"""Measures that need no labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_array

from skgcl import _output
from skgcl._columns import from_tensor
from skgcl._samples import as_input
from skgcl._storage import trust
from skgcl.data import Nodes, Pairs


def effective_rank(Z: Any) -> float:
    """Return about the number of directions that an embedding uses (RankMe).

    This is the exponential of the entropy of the centred rows' singular values. It exposes
    collapse, but is no guide to accuracy: wide, noisy and untrained encoders all score high.

    Parameters
    ----------
    Z : array-like of shape (n_samples, n_components)
        The embedding.

    Returns
    -------
    float
        From 0, for equal rows, up to the smaller of the numbers of rows and columns.

    Examples
    --------
    >>> from skgcl.evaluation import effective_rank
    >>> round(effective_rank([[1, 0], [-1, 0], [0, 1], [0, -1]]), 6)
    2.0
    """
    return _output.effective_rank(check_array(from_tensor(Z), input_name="Z"))


@trust
def modularity_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Score a pipeline that ends in a clusterer by modularity. Pass it as ``scoring=``.

    Modularity is the share of the edges' weight that lies within clusters, less the share that
    chance would put there. Directions and negative weights are left out.

    Parameters
    ----------
    estimator : Pipeline
        Fitted. If its clusterer has no ``predict``, a clone is fitted on all nodes.
    X : Nodes or graph
        All nodes of its graph are clustered, since a fold's own have few edges between them.
    y : ignored
        Accepted for searches.

    Returns
    -------
    float
        From -0.5 to 1. Noise, which a clusterer labels -1, is in no cluster.

    Examples
    --------
    >>> import networkx as nx
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.pipeline import make_pipeline
    >>> from skgcl import SpectralFeatures
    >>> from skgcl.evaluation import modularity_scorer
    >>> graph = nx.barbell_graph(20, 0)
    >>> pipe = make_pipeline(SpectralFeatures(n_components=2), KMeans(2, n_init=5)).fit(graph)
    >>> round(modularity_scorer(pipe, graph), 2)
    0.5
    """
    samples = as_input(X)
    if not isinstance(samples, Nodes | Pairs):
        raise ValueError(
            f"Modularity rates clusters of one graph's nodes, but X is a {type(X).__name__}. Pass "
            "graph.nodes."
        )
    graph = samples.graph if samples.dates is None else samples.graph.as_of(samples.dates.max())
    edges = graph.adjacency.maximum(0).astype(np.float64).tocoo()
    if not (total := edges.sum()):
        raise ValueError("X has no edge of positive weight, and so no modularity. Use score.")
    predict = estimator.predict if hasattr(estimator, "predict") else clone(estimator).fit_predict
    labels = np.asarray(predict(graph.nodes))
    clusters = np.where(labels == -1, -1 - np.arange(len(labels)), pd.factorize(labels)[0])
    clusters = pd.factorize(clusters)[0]
    masses = np.bincount(clusters, edges.sum(axis=0) + edges.sum(axis=1)) / (2 * total)
    return float(
        edges.data[clusters[edges.row] == clusters[edges.col]].sum() / total - masses @ masses
    )
