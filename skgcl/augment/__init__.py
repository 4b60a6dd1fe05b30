"""Augmentors: each maps a :class:`~skgcl.data.GraphBatch` to a view of it."""

from skgcl.augment._base import Augmentor, Identity
from skgcl.augment._combine import Compose, Views
from skgcl.augment._diffusion import PPRDiffusion
from skgcl.augment._features import FeatureMasking, NodeShuffling
from skgcl.augment._topology import EdgeRemoving, NodeDropping

__all__ = [
    "Augmentor",
    "Compose",
    "EdgeRemoving",
    "FeatureMasking",
    "Identity",
    "NodeDropping",
    "NodeShuffling",
    "PPRDiffusion",
    "Views",
]
