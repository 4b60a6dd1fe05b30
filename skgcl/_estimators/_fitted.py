"""All that a fit learns, in one object that exists whole or not at all."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from skorch.history import History

from skgcl._estimators._embedding import embed
from skgcl._estimators._input import Samples
from skgcl._estimators._node_features import NodeFeatures
from skgcl._estimators._output import GraphScaler, NodeScaler
from skgcl.data import GraphBatch
from skgcl.nn import Encoder


@dataclass(eq=False)
class Fitted:
    """The three steps from a graph to its embedding, and the record of training."""

    node_features: NodeFeatures
    encoder: Encoder
    output_scaler: NodeScaler | GraphScaler | None
    history: History

    def embed(self, samples: Samples, device: torch.device, dtype: torch.dtype) -> np.ndarray:
        """Return a float32 row for each sample, computed in `dtype`."""
        features = self.node_features.transform(samples.packed.graph)
        graphs = GraphBatch._from_packed(samples.packed, features, device, dtype)
        embedding = embed(self.encoder, graphs, samples.are_graphs)
        if samples.nodes is not None:
            embedding = embedding[samples.nodes.positions]
        if not np.isfinite(embedding).all():
            raise ValueError(
                "The embedding overflowed to infinity or NaN. Bring the features and edge weights "
                "of X to the scale of those seen in fit."
            )
        # The scaling was learnt for nodes or for graphs, and says nothing of the other kind.
        if isinstance(self.output_scaler, GraphScaler if samples.are_graphs else NodeScaler):
            embedding = self.output_scaler.transform(embedding)
        return embedding.astype(np.float32)

    def __getstate__(self) -> dict[str, Any]:
        # Stored on the CPU, so that it opens on a machine without a GPU.
        return vars(self) | {"encoder": copy.deepcopy(self.encoder).cpu()}
