"""All that a fit learns, in one object that an estimator takes whole or not at all."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from skorch.history import History

from skgcl._encoding._graph import GraphEncoding
from skgcl._estimators._embedding import embed
from skgcl._estimators._input import Samples
from skgcl._estimators._output import GraphScaler, NodeScaler
from skgcl.nn import Encoder


@dataclass(eq=False)
class Fitted:
    """The three steps from a graph to its embedding, and the record of training."""

    encoding: GraphEncoding
    encoder: Encoder
    history: History = field(default_factory=History)
    collapse: str | None = None
    """How the training samples' embedding has collapsed, if it has."""
    output_scaler: NodeScaler | GraphScaler | None = None
    width: int = 0

    def calibrate(self, embedding: np.ndarray, per_graph: bool, scale_output: bool) -> None:
        """Learn the last step from the encoder's output for the training samples."""
        self.width = embedding.shape[1]
        if scale_output:
            self.output_scaler = (GraphScaler if per_graph else NodeScaler).learn(embedding)

    def concerns(self, samples: Samples) -> Iterator[str]:
        """Yield what a user should be told about the fit on these samples."""
        if samples.has_edge_attr and self.encoding.edges is None:
            yield (
                "The edge attributes are not used, since this encoder reads only edge weights. "
                "Train with encoder='gine', pass weights as edge_weight, or remove edge_attr."
            )
        if self.collapse is not None:
            yield (
                f"The embedding has collapsed: {self.collapse}. Unless the samples really are that "
                "alike, lower learning_rate, weaken the augmentation, or use encoder_norm='batch'."
            )

    def encode(
        self, samples: Samples, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> np.ndarray:
        """Return the encoder's own row for each sample."""
        graphs = self.encoding.to_device(samples.packed, device, dtype)
        embedding = embed(self.encoder, graphs, samples.are_graphs)
        if samples.nodes is not None:
            embedding = embedding[samples.nodes.positions]
        if not np.isfinite(embedding).all():
            raise ValueError(
                "The embedding overflowed to infinity or NaN. Bring the features and edge weights "
                "of X to the scale of those seen in fit."
            )
        return embedding

    def embed(self, samples: Samples, device: torch.device, dtype: torch.dtype) -> np.ndarray:
        """Return a scaled float32 row for each sample, computed in `dtype`."""
        embedding = self.encode(samples, device, dtype)
        # The scaling was learnt for nodes or for graphs, and says nothing of the other kind.
        if isinstance(self.output_scaler, GraphScaler if samples.are_graphs else NodeScaler):
            embedding = self.output_scaler.transform(embedding)
        return embedding.astype(np.float32)

    def __getstate__(self) -> dict[str, Any]:
        # Stored on the CPU, so that it opens on a machine without a GPU.
        return vars(self) | {"encoder": copy.deepcopy(self.encoder).cpu()}
