"""Augmentors that change node features or edge attributes.

Nothing is rescaled. A category's one-hot columns are masked together, which leaves a token that
no real category has.
"""

from abc import abstractmethod
from dataclasses import replace

import torch
from torch import Tensor

from skgcl._tensors import (
    Features,
    edges_of,
    features_of,
    permutation_within_graphs,
    with_edges,
    with_features,
)
from skgcl._utils.random import rand
from skgcl.augment._base import Augmentor, RateAugmentor
from skgcl.augment._centrality import AdaptiveAugmentor, node_centrality
from skgcl.data import GraphBatch
from skgcl.exceptions import PairingError


class FeatureMasking(AdaptiveAugmentor, abbreviation="FM"):
    """Set whole feature columns to zero, the same for all nodes (``"FM"``).

    Parameters
    ----------
    p : float, default=0.2
        The probability that a column is masked.
    centrality : {"degree", "pagerank", "eigenvector", None}, default=None
        Mask columns that are large on central nodes less often, as GCA does. The rates then
        average `p`, before being capped at 0.7 or `p`, whichever is higher.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the masked columns at zero."""
        features = features_of(graph)
        rates: Tensor | float = self.p
        if self.centrality is not None:
            masses = features.column_masses(node_centrality(graph, self.centrality))
            if features.groups is not None:
                masses = torch.zeros_like(masses).index_add(0, features.groups, masses)
            rates = self._rates(masses, torch.zeros_like(masses, dtype=torch.int64), 1)
        return with_features(graph, _mask_columns(features, rates))


class FeatureDropout(RateAugmentor, abbreviation="FD"):
    """Set single feature values to zero (``"FD"``).

    Parameters
    ----------
    p : float, default=0.2
        The probability that a value is masked.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the masked values at zero."""
        return with_features(graph, _mask_cells(features_of(graph), self.p))


class EdgeAttrAugmentor(RateAugmentor):
    """Changes edge attributes, and refuses a graph that has none."""

    @abstractmethod
    def _mask(self, attributes: Features) -> Features:
        """Return the masked attributes."""

    def _follow_edge_attr(self, are_there: bool) -> bool:
        if not are_there:
            raise PairingError(
                f"The augmentation {self!r} masks edge attributes, so X must have them, no "
                "diffusion may come first, and the encoder must read them, as 'gine' does. "
                "Otherwise leave EAM and EAD out."
            )
        return True

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the masked attributes at zero."""
        edges = edges_of(graph)
        if edges.attributes is None:
            raise ValueError(
                f"{type(self).__name__} needs edge attributes, and the graph has none, or has "
                "lost them in a diffusion. Give it edge_attr, or choose another augmentation."
            )
        masked = self._mask(edges.attributes)
        return with_edges(graph, replace(edges, attributes=masked, origin=None))


class EdgeAttrMasking(EdgeAttrAugmentor, abbreviation="EAM"):
    """Set whole columns of the edge attributes to zero (``"EAM"``).

    Parameters
    ----------
    p : float, default=0.2
        The probability that a column is masked.
    """

    def _mask(self, attributes: Features) -> Features:
        return _mask_columns(attributes, self.p)


class EdgeAttrDropout(EdgeAttrAugmentor, abbreviation="EAD"):
    """Set single values of the edge attributes to zero (``"EAD"``).

    Parameters
    ----------
    p : float, default=0.2
        The probability that a value is masked.
    """

    def _mask(self, attributes: Features) -> Features:
        return _mask_cells(attributes, self.p)


class NodeShuffling(Augmentor, abbreviation="NS"):
    """Deal each graph's feature rows out to its nodes at random (``"NS"``): DGI's corruption."""

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the same edges and shuffled features."""
        rows = permutation_within_graphs(graph)
        return with_features(graph, features_of(graph).take_rows(rows))


def _mask_columns(features: Features, rates: Tensor | float) -> Features:
    survives = rand(features.width, device=features.device) >= rates
    return features.scale_columns(
        survives if features.groups is None else survives[features.groups]
    )


def _mask_cells(features: Features, p: float) -> Features:
    values = features.stored_values
    lots = rand(*values.shape, device=values.device, dtype=values.dtype)
    return features.with_stored_values(values * (lots >= p))
