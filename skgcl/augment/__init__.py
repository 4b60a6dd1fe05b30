"""Augmentors: each maps a :class:`~skgcl.data.GraphBatch` to a view of it."""

from skgcl.augment._base import Augmentor, Identity
from skgcl.augment._centrality import (
    CENTRALITIES as _CENTRALITIES,
    with_centrality as _with_centrality,
)
from skgcl.augment._combine import (
    Compose,
    RandomChoice,
    Views,
    as_augmentor as _as_augmentor,
    split_views as _split_views,
    walk as _walk,
)
from skgcl.augment._diffusion import Diffusion as _Diffusion, MarkovDiffusion, PPRDiffusion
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
