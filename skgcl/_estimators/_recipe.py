"""What a method is given, and what it makes of that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import nn

from skgcl._estimators._settings import Settings
from skgcl._features import InputEncoding
from skgcl._graph import Graph, Nodes, PackedGraphs, graph_of
from skgcl.augment import Augmentor
from skgcl.nn import Encoder, MLPHead
from skgcl.nn._internal import ENCODERS, adopt


class Method(NamedTuple):
    """All that sets one method's training apart from another's.

    Parameters
    ----------
    model : torch.nn.Module
        Maps views of a batch to a loss, as those of :mod:`skgcl.contrast` do. Its
        ``after_step(progress)`` is called if it has one.
    augmentors : sequence of Augmentor
        One for each view that the model takes.
    optimizer : type, default=torch.optim.Adam
        Gets the learning rate and the weight decay.
    cosine_schedule : bool, default=False
        Whether the rate warms up for a tenth of the steps, and then falls along a cosine.
    embedder : Encoder, optional
        What embeds after training, if not ``model.encoder``.
    """

    model: Any
    augmentors: Sequence[Augmentor]
    optimizer: type[torch.optim.Optimizer] = torch.optim.Adam
    cosine_schedule: bool = False
    embedder: Encoder | None = None


@dataclass(frozen=True)
class TrainingSamples:
    """What a fit trains on, in public types: all nodes of one graph, or a collection's graphs."""

    kind: str
    packed: PackedGraphs

    @cached_property
    def graph(self) -> Graph:
        """The graph, or all graphs as one."""
        return graph_of(self.packed.graph)

    @property
    def nodes(self) -> Nodes[Graph]:
        return self.graph.nodes

    @property
    def ids(self) -> pd.Index | None:
        return self.graph.node_ids if self.kind == "nodes" else None

    def __len__(self) -> int:
        return self.graph.n_nodes if self.kind == "nodes" else self.packed.n_graphs


@dataclass(frozen=True, kw_only=True)
class Recipe(Settings):
    """What a method builds from. It gets one in ``build``, not with the constructor.

    It has every field of :class:`Defaults`, with the user's choices in force.

    Attributes
    ----------
    n_components : int
        The width of the embedding.
    views : sequence of Augmentor
        Each view's augmentor.
    """

    samples: TrainingSamples
    encoding: InputEncoding

    @property
    def in_dim(self) -> int:
        """The width of the encoder's input."""
        return self.encoding.width

    @property
    def edge_dim(self) -> int | None:
        """The width of the edge attributes, if the encoder reads any."""
        return None if self.encoding.edges is None else self.encoding.edges.width

    def new_encoder(self, *, linear_output: bool = False) -> Encoder:
        """Build an untrained encoder."""
        if not isinstance(self.encoder, str):
            return adopt(self.encoder, self.in_dim, self.edge_dim, self.n_components, self.readout)
        extra: dict[str, Any] = {"edge_dim": self.edge_dim} if self.encoder == "gine" else {}
        return ENCODERS[self.encoder](
            self.in_dim,
            self.n_components,
            hidden_dim=self.hidden_dim,
            n_layers=self.n_layers,
            activation=self.activation,
            norm=self.encoder_norm,
            readout=self.readout,
            concatenate=self.concatenate,
            linear_output=linear_output,
            **extra,
        )

    def bilinear_head(self) -> nn.Module:
        """Build the head that turns an inner product into DGI's score ``h' W sigmoid(s)``."""
        bilinear = nn.Linear(self.n_components, self.n_components, bias=False)
        nn.init.xavier_uniform_(bilinear.weight)
        return nn.Sequential(nn.Sigmoid(), bilinear)

    def residual_head(self) -> MLPHead:
        """Build the head of InfoGraph and MVGRL, as wide inside as one of the encoder's layers."""
        inner = max(self.n_components // self.n_layers, 32)
        return MLPHead(
            self.n_components, hidden_dim=inner, n_layers=3, activation="prelu", residual=True
        )

    def heads(self, make: Callable[[], nn.Module]) -> dict[str, Any]:
        """Return a new head for each scale that the mode contrasts, as keyword arguments."""
        return {
            "node_head": None if self.mode == "global-global" else make(),
            "graph_head": None if self.mode == "local-local" else make(),
        }
