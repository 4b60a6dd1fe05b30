"""What "auto" stands for, and an estimator's parameters once that is filled in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from torch import nn

from skgcl._features import InputEncoding
from skgcl._graph import Graph, GraphRecord, record_of
from skgcl._samples import GraphSize
from skgcl._utils.typing import TextEncoder
from skgcl.augment import Augmentor, Views
from skgcl.nn._internal import carried_encoding

BLOCK_WEIGHTS = (
    *("own_weight", "feature_weight", "hop_weight", "structure_weight"),
    *("profile_weight", "recency_weight", "input_weight", "kernel_weight", "descriptor_weight"),
    "graph_feature_weight",
)


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """What a method's ``"auto"`` stands for. The defaults here are those for one graph.

    Parameters
    ----------
    augmentation, mode, n_negatives, projector_layers, distance_weight
        As in :class:`~skgcl.GCL`. They are only passed on to the method's ``build``.
    encoder, n_layers, hidden_dim, activation, encoder_norm, readout
        The network.
    concatenate : bool
        Whether every layer adds to the embedding, and not just the last.
    structure : str or None
        None is "both" for a graph without features, and else "degree", which adds nothing.
    n_hops, own_weight, feature_weight, hop_weight, structure_weight, profile_weight, recency_weight
        The output's blocks.
    input_weight, kernel_weight, descriptor_weight, graph_feature_weight, subtree_kernel
        Further blocks, and how a graph's subtrees are compared.
    max_epochs, max_steps, learning_rate, batch_size
        Training. On one graph, a `batch_size` is taken only where that is faster.
    """

    augmentation: str | Augmentor | Views | None = None
    mode: str = "local-local"
    n_negatives: int | None = 1023  # With its anchor, the sample fills whole tiles.
    projector_layers: int = 2
    distance_weight: float = 0.0
    encoder: str | nn.Module = "gcn"
    n_layers: int = 2
    hidden_dim: int | None = None
    activation: str = "prelu"
    encoder_norm: str | None = None
    readout: str = "mean"
    concatenate: bool = False
    structure: str | None = None
    n_hops: int = 0
    own_weight: float = 0.0
    feature_weight: float = 0.0
    hop_weight: float = 0.0
    structure_weight: float = 0.0
    profile_weight: float = 0.0
    recency_weight: float = 0.0
    input_weight: float = 0.0
    kernel_weight: float = 0.0
    descriptor_weight: float = 0.0
    graph_feature_weight: float = 0.7
    subtree_kernel: str = "linear"
    max_epochs: float = 200
    max_steps: int | None = None
    learning_rate: float = 1e-3
    batch_size: int | None = None

    @classmethod
    def on_collection(cls, **changes: Any) -> Self:
        """Return the usual choices for a collection, with these changes."""
        network = cls(encoder="gin", n_layers=3, activation="relu", encoder_norm="batch")
        pooled = replace(network, mode="global-global", readout="sum", concatenate=True)
        return replace(replace(pooled, max_epochs=10, batch_size=128), **changes)


@dataclass(frozen=True, kw_only=True)
class Settings(Defaults):
    """All that a fit's result depends on, besides the data, the seed and a method's own."""

    n_components: int = 0
    architecture: str | None = None
    feature_scaling: str | None = "auto"
    """The encoding chooses, for each kind of column."""
    edge_scaling: str | None = "log"
    relations: bool = False
    ignores_features: bool = False
    """Whether the features are constant, and the fit goes as if there were none."""
    half_lives: Sequence[Any] | None = None
    """None unless recent events are summarised."""
    text_encoder: TextEncoder = "tfidf"
    scale_output: bool = True
    weight_decay: float = 0.0
    patience: int | None = None
    fanout: tuple[int | None, ...] | None = None
    """None unless nodes are trained in mini-batches."""
    precision: str = "float32"
    views: Sequence[Augmentor] = ()

    def bytes_to_train_whole(self, graph: Graph | GraphRecord) -> float:
        """Estimate the working memory of a step on all of a graph."""
        return bytes_of_a_whole_step(self, GraphSize.of(_as_record(graph)))

    def learn_encoding(self, graph: Graph | GraphRecord, with_edge_attr: bool) -> InputEncoding:
        """Learn what an encoder sees of a graph."""
        graph = _as_record(graph)
        if (carried := carried_encoding(self.encoder)) is not None:
            carried.check(graph, "the encoder")
            return carried
        structure, scaling = self.structure or "degree", self.feature_scaling
        others = self.edge_scaling, self.relations, self.text_encoder
        half_lives = self.half_lives if graph.provenance.stands_for_dates else None
        encoding = InputEncoding.learn(
            graph, scaling, with_edge_attr, structure, *others, half_lives
        )
        return replace(encoding, ignores_features=self.ignores_features)


def bytes_of_a_whole_step(settings: Settings, size: GraphSize) -> float:
    """Estimate the working memory of a step on all of a graph of some size."""
    width = max(settings.n_components, settings.hidden_dim or 0)
    return size.bytes_to_train_whole(settings.encoder, width, settings.n_layers)


def _as_record(graph: Graph | GraphRecord) -> GraphRecord:
    # A user's method reaches these through its Recipe.
    return record_of(graph) if isinstance(graph, Graph) else graph
