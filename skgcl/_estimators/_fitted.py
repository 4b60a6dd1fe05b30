"""All that a fit learns, in one object that an estimator takes whole or not at all."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from skorch.history import History

from skgcl._encoding._graph import GraphEncoding
from skgcl._estimators._blend import Blend, learn_projection, part_encoder
from skgcl._estimators._budget import piece_size
from skgcl._estimators._embedding import embed_graphs, embed_nodes
from skgcl._estimators._input import Samples
from skgcl._estimators._output import ROWS_AT_ONCE, GraphScaler, NodeScaler
from skgcl.data import GraphBatch
from skgcl.nn import Encoder

_ROWS_TO_LEARN_FROM = 2**13


class Overflow(ValueError):
    """An embedding that is not finite."""


@dataclass(eq=False)
class Fitted:
    """The three steps from a graph to its embedding, and the record of training."""

    encoding: GraphEncoding
    encoder: Encoder
    width: int
    history: History = field(default_factory=History)
    collapse: str | None = None
    """How the training samples' embedding has collapsed, if it has."""
    output_scaler: NodeScaler | GraphScaler | None = None
    n_hops: int = 0
    """How much further the encoder's rows are smoothed."""
    blend: Blend | None = None
    """If the embedding has several parts, this takes the place of `output_scaler`."""

    def calibrate(
        self, samples: Samples, device: torch.device, budget: float, scale_output: bool
    ) -> np.ndarray:
        """Learn the last step from the encoder's rows for training samples, and return those."""
        embedding = self.encode(samples.at_most(_ROWS_TO_LEARN_FROM), device, budget, torch.float32)
        if scale_output:
            self.output_scaler = (GraphScaler if samples.are_graphs else NodeScaler).learn(
                embedding
            )
        return embedding

    def calibrate_blend(
        self, samples: Samples, device: torch.device, budget: float, weights: dict[str, float]
    ) -> np.ndarray:
        """Learn to join the parts that have these weights, and return the encoder's rows."""
        some, projection = samples.at_most(_ROWS_TO_LEARN_FROM), None
        if "features" in weights and self.encoding.nodes.width > self.width:
            projection = learn_projection(self._excerpt(some, device, budget), self.width)
        encode = partial(self._run, some, device, budget, torch.float32)
        parts = {n: encode(part_encoder(n, self.encoder, self.n_hops, projection)) for n in weights}
        self.blend = Blend.learn(parts, weights, projection, samples.are_graphs)
        return parts["encoder"]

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
        self, samples: Samples, device: torch.device, budget: float, dtype: torch.dtype
    ) -> np.ndarray:
        """Return the encoder's own row for each sample, in about `budget` bytes of memory."""
        encoder = part_encoder("encoder", self.encoder, self.n_hops)
        return self._run(samples, device, budget, dtype, encoder)

    def _excerpt(self, samples: Samples, device: torch.device, budget: float) -> GraphBatch:
        """Return the samples' graphs or, of one that is too large, what surrounds these nodes."""
        graph = samples.packed.graph
        if samples.nodes is None or not piece_size(
            self.encoder, graph, self.width, graph.n_nodes, budget
        ):
            return self.encoding.to_device(samples.packed, device)
        return self.encoding.on_host(graph, device).around(samples.nodes.positions, (8,), 0)

    def _run(
        self,
        samples: Samples,
        device: torch.device,
        budget: float,
        dtype: torch.dtype,
        encoder: Encoder,
    ) -> np.ndarray:
        if samples.nodes is None:
            embedding = embed_graphs(
                encoder, self.encoding.to_device(samples.packed, device, dtype)
            )
        else:
            graph, nodes = samples.packed.graph, samples.nodes.positions
            size = piece_size(encoder, graph, self.width, len(nodes), budget)
            on_host = self.encoding.on_host(graph, device, dtype)
            embedding = embed_nodes(encoder, on_host, nodes, size)
        if not np.isfinite([embedding.min(), embedding.max()]).all():
            raise Overflow(
                "The embedding overflowed to infinity or NaN. Bring the features and edge weights "
                "of X to the scale of those seen in fit."
            )
        return embedding

    def embed(
        self, samples: Samples, device: torch.device, budget: float, dtype: torch.dtype
    ) -> np.ndarray:
        """Return a scaled float32 row for each sample, computed in `dtype`."""
        if self.blend is not None:
            encode = partial(self._run, samples, device, budget, dtype)
            return self.blend.embed(encode, self.encoder, self.n_hops).astype(
                np.float32, copy=False
            )
        embedding = self.encode(samples, device, budget, dtype)
        # The scaling was learnt for nodes or for graphs, and says nothing of the other kind.
        if isinstance(self.output_scaler, GraphScaler if samples.are_graphs else NodeScaler):
            for start in range(0, len(embedding), ROWS_AT_ONCE):
                rows = embedding[start : start + ROWS_AT_ONCE]
                rows[:] = self.output_scaler.transform(rows)
        return embedding.astype(np.float32, copy=False)

    def __getstate__(self) -> dict[str, Any]:
        # Stored on the CPU, so that it opens on a machine without a GPU.
        return vars(self) | {"encoder": copy.deepcopy(self.encoder).cpu()}
