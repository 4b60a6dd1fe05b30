"""The baseline that does not train."""

from dataclasses import replace

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd

from skgcl._estimators import Facts, FitTask, GraphTransformer, Job, Rules, Settings
from skgcl._output import EncoderBlock, FittedModel, HopBlock, Propagation
from skgcl._runtime import draw_seed
from skgcl.base import Defaults, parameter, preset
from skgcl.exceptions import PairingError


@preset
class FeaturePropagation(GraphTransformer):
    r"""Smooth the features over the graph, with no training: the baseline to beat.

    .. math:: Z = (D^{-1/2} (A + I) D^{-1/2})^k X

    On a collection, a graph's nodes are then pooled. Edge attributes are not read.

    Parameters
    ----------
    n_hops : int
        :math:`k`. With 0, the result is the scaled features themselves.
    n_components : int or None
        Project the features onto this many singular vectors first; columns beyond their rank are
        zero. None keeps every feature, in a dense result.
    side_by_side : bool
        Keep the hops apart: return the features, the neighbours' mean, the mean of that and so on
        for `n_hops`, without loops. They share `n_components` equally.
    random_state : int, RandomState or None
        Seeds the singular vectors' solver.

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

    n_hops: int = parameter(2, "count or 0")
    n_components: int | None = parameter(None, "count", None)
    side_by_side: bool = parameter(False, "boolean")

    for_nodes, for_graphs = Defaults(max_epochs=0), Defaults.on_collection(max_epochs=0)

    _drops_constant_features = False

    def _rules(self, facts: Facts) -> Rules:
        fixed: dict[str, object] = {"structure": "degree"} if self.side_by_side else {}
        # With features, edges that differ only in direction and number are taken as they are.
        if (
            self.relations == "auto"
            and facts.feature_width
            and not (facts.is_typed or facts.is_signed)
        ):
            fixed["relations"] = False
        return replace(super()._rules(facts), fixed=fixed)

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        is_unused = self.side_by_side and self.structure != "degree"
        return (
            {"structure": "hops side by side are of the features, or the degrees"}
            if is_unused
            else {}
        )

    def _learn(self, job: Job, task: FitTask) -> FittedModel:
        samples, settings = job.samples, job.settings
        graph, projection = samples.graph, None
        encoding = settings.learn_encoding(graph, with_edge_attr=False)
        n_groups = self.n_hops + 1 if self.side_by_side else 1
        width = self.n_components or n_groups * encoding.width
        if width % n_groups:
            raise PairingError(
                f"n_components={width} cannot be shared equally by the features and {self.n_hops} "
                f"hops. Choose a multiple of {n_groups}."
            )
        if self.n_components is not None:
            features = encoding.node_columns(graph).matrix
            rank = min(width // n_groups, *features.shape)
            _, _, axes = randomized_svd(features, rank, random_state=draw_seed(self.random_state))
            padded = np.pad(axes.T, [(0, 0), (0, width // n_groups - rank)])
            projection = torch.from_numpy(np.ascontiguousarray(padded, dtype=np.float32))
        encoder = Propagation(self.n_hops, projection, settings.readout).eval()
        apart = HopBlock(n_hops=self.n_hops, projection=projection)
        fitted = FittedModel(
            encoding, encoder, width, [apart if self.side_by_side else EncoderBlock(n_hops=0)]
        )
        job.known.update(fitted.calibrate(samples, job.placement, self.scale_output))
        return fitted
