"""Augmentors: each maps a :class:`~skgcl.data.GraphBatch` to a view of it."""

from skgcl.augment._base import Augmentor, Identity
from skgcl.augment._combine import Compose, RandomChoice, Views
from skgcl.augment._diffusion import MarkovDiffusion, PPRDiffusion
from skgcl.augment._edges import EdgeAdding, EdgeFlipping, EdgeRemoving
from skgcl.augment._features import (
    EdgeAttrDropout,
    EdgeAttrMasking,
    FeatureDropout,
    FeatureMasking,
    NodeShuffling,
)
from skgcl.augment._nodes import NodeDropping, RWSampling

__all__ = [
    "Augmentor",
    "Compose",
    "EdgeAdding",
    "EdgeAttrDropout",
    "EdgeAttrMasking",
    "EdgeFlipping",
    "EdgeRemoving",
    "FeatureDropout",
    "FeatureMasking",
    "Identity",
    "MarkovDiffusion",
    "NodeDropping",
    "NodeShuffling",
    "PPRDiffusion",
    "RWSampling",
    "RandomChoice",
    "Views",
]
