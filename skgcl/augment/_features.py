"""Augmentors that change node features."""

from skgcl.augment._base import Augmentor, RateAugmentor
from skgcl.data import GraphBatch


class FeatureMasking(RateAugmentor, abbreviation="FM"):
    """Set whole feature columns to zero (``"FM"``).

    One mask serves all nodes, and the other columns are not rescaled.

    Parameters
    ----------
    p : float, default=0.2
        The probability that a column is masked.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the masked columns at zero."""
        return graph.with_feature_scale(self._draw_survivors(graph.n_features, graph.device))


class NodeShuffling(Augmentor, abbreviation="NS"):
    """Deal each graph's feature rows out to its nodes at random (``"NS"``): DGI's corruption."""

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the same edges and shuffled features."""
        return graph.with_feature_rows(graph._permutation_within_graphs())
