"""The baseline that does not train."""

from typing import Any

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd

from skgcl._encoding._graph import GraphEncoding
from skgcl._estimators._fitted import Fitted
from skgcl._estimators._input import Samples
from skgcl._estimators._parameters import COUNT, COUNT_OR_ZERO, parameter, preset
from skgcl._estimators._smoothing import Propagation
from skgcl._estimators._task import Task
from skgcl._estimators._transformer import GraphTransformer


@preset
class FeaturePropagation(GraphTransformer):
    r"""Smooth the features over the graph, with no training: the baseline to beat.

    .. math:: Z = (D^{-1/2} (A + I) D^{-1/2})^k X

    On a collection, each graph's rows are then pooled. Edge attributes are not read.

    Parameters
    ----------
    n_hops : int, default=2
        :math:`k`. With 0, the result is the scaled features themselves.
    n_components : int or None, default=None
        Project the features onto this many singular vectors first; columns beyond their rank are
        zero. None keeps every feature, in a dense result.
    random_state : int, RandomState or None, default=None
        Seeds the singular vectors' solver.
    {parameters}

    Attributes
    ----------
    {attributes}

    Notes
    -----
    {recipe}

    References
    ----------
    Wu et al., "Simplifying Graph Convolutional Networks", ICML 2019.

    Examples
    --------
    >>> from skgcl import FeaturePropagation, Graph
    >>> pair = Graph([[0], [1]], features=[[0.0], [4.0]])
    >>> model = FeaturePropagation(feature_scaling=None, scale_output=False)
    >>> model.fit_transform(pair).round(3).tolist()
    [[2.0], [2.0]]
    """

    n_hops: int = parameter(2, COUNT_OR_ZERO)
    n_components: int | None = parameter(None, COUNT, None)

    def _learn(
        self, samples: Samples, settings: dict[str, Any], device: torch.device, task: Task
    ) -> Fitted:
        graph, projection = samples.packed.graph, None
        encoding = GraphEncoding.learn(graph, self.feature_scaling, with_edge_attr=False)
        if self.n_components is not None:
            features = encoding.node_columns(graph).matrix
            rank = min(self.n_components, *features.shape)
            _, _, axes = randomized_svd(features, rank, random_state=self._draw_seed())
            padded = np.pad(axes.T, [(0, 0), (0, self.n_components - rank)])
            projection = torch.from_numpy(np.ascontiguousarray(padded, dtype=np.float32))
        encoder = Propagation(self.n_hops, projection, settings["readout"]).eval()
        fitted = Fitted(encoding, encoder, self.n_components or encoding.nodes.width)
        fitted.calibrate(samples, device, self._budget(device), self.scale_output)
        return fitted
