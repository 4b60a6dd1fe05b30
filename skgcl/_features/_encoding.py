"""An encoder's whole input: a list of blocks for the nodes, the edges' weights, their columns."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import torch

from skgcl._columns import Columns, split_fallback
from skgcl._features._blocks import (
    SIDE_LENGTH,
    CommunityInput,
    DegreeInput,
    FeatureInput,
    InputBlock,
    ProfileInput,
    RecencyInput,
    RoleInput,
    ScaledInput,
)
from skgcl._features._columns import ColumnEncoding, as_learnt, column_source, learn_columns
from skgcl._features._communities import Communities
from skgcl._features._matrix import check_width
from skgcl._features._profiles import Profiles
from skgcl._features._recency import Recency
from skgcl._features._table import TableEncoding, side_by_side
from skgcl._features._weights import EdgeWeighting
from skgcl._graph import GraphRecord, PackedGraphs
from skgcl._storage import record
from skgcl._tensors import ColumnSource, HostGraph
from skgcl._utils.messages import abridged, warn
from skgcl._utils.typing import TextEncoder
from skgcl.data import GraphBatch

B = TypeVar("B", bound=InputBlock)

STRUCTURES = ("communities", "roles", "both", "degree")

_ALL = slice(None)


@record
@dataclass(frozen=True, eq=False)
class InputEncoding:
    """How to prepare an encoder's input, learnt from the training graph for any later one."""

    weighting: EdgeWeighting
    blocks: tuple[InputBlock, ...]
    edges: ColumnEncoding | None = None
    """That of the edge attributes, if the encoder reads them."""
    ignores_features: bool = False
    """Whether a graph may have features that no block reads."""

    @classmethod
    def learn(
        cls,
        graph: GraphRecord,
        scaling: str | None,
        with_edge_attr: bool,
        structure: str = "degree",
        edge_scaling: str | None = None,
        relations: bool = False,
        text_encoder: TextEncoder = "tfidf",
        half_lives: Sequence[Any] | None = None,
    ) -> Self:
        """Learn from the training graph. With `half_lives`, recent events join the input."""
        weighting = EdgeWeighting.learn(graph, edge_scaling, relations)
        weighted = weighting.transform(graph)
        blocks: list[InputBlock] = []
        length = 1.0 if relations else None
        if graph.n_features:
            length = length if structure == "degree" else SIDE_LENGTH
            blocks.append(FeatureInput.learn(graph, scaling, text_encoder, length))
        elif structure in ("degree", "roles"):
            blocks, structure = [DegreeInput.learn(weighted, scaling, length)], "degree"
        if structure in ("communities", "both"):
            blocks.append(
                CommunityInput(Communities.learn(weighted), is_centred=structure != "both")
            )
        if structure in ("roles", "both"):
            blocks.append(RoleInput.learn(weighted))
        if weighting.relations is not None:
            blocks.append(ProfileInput(profiles := Profiles.learn(graph, weighting.relations)))
            if half_lives is not None:
                recency = Recency.learn(graph, weighting.relations, profiles, half_lives)
                blocks.append(RecencyInput(recency))
        self = cls(weighting, tuple(blocks))
        if not with_edge_attr or not graph.edge_columns.width:
            return self
        attributes, are_codes = (
            split_fallback(self._edge_values(graph))[0],
            graph.edge_columns.are_codes,
        )
        return replace(
            self, edges=learn_columns(attributes, "auto", are_codes, text_encoder, False)
        )

    @property
    def width(self) -> int:
        """The number of columns that an encoder gets."""
        return sum(block.width for block in self.blocks)

    @property
    def slices(self) -> dict[str, slice]:
        """Each block's columns, by its name."""
        bounds = itertools.pairwise([0, *itertools.accumulate(b.width for b in self.blocks)])
        return {block.name: slice(*own) for block, own in zip(self.blocks, bounds, strict=True)}

    def find(self, cls: type[B]) -> B | None:
        """Return the block of a class, if there is one."""
        return next((block for block in self.blocks if isinstance(block, cls)), None)

    @property
    def has_features(self) -> bool:
        """Whether the training graph had features of its own."""
        return self.find(FeatureInput) is not None

    @property
    def scaling(self) -> str | None:
        """The value of `feature_scaling` that the first numbers got."""
        first = self.find(ScaledInput)  # type: ignore[type-abstract]
        return None if first is None else first.columns.scaling

    @property
    def structure(self) -> str:
        """The value of `structure` that gives such an encoding."""
        if self.find(CommunityInput) is None:
            return "degree" if self.find(RoleInput) is None else "roles"
        return "communities" if self.find(RoleInput) is None else "both"

    def only(self, block: InputBlock) -> "InputEncoding":
        """Return the encoding of one block, on the same edges."""
        return InputEncoding(self.weighting, (block,))

    def plain(self) -> Self:
        """Return the encoding of the features alone, or failing those of the roles.

        Any profiles stay beside them.
        """
        first, *others = self.blocks
        if isinstance(first, ScaledInput):
            profiles = [block for block in others if isinstance(block, ProfileInput)]
            kept = (first if profiles or first.scale == 1 else replace(first, scale=1.0), *profiles)
        elif isinstance(first, CommunityInput) and self.find(RoleInput) is not None:
            kept = tuple(others)
        else:
            return self
        return self if kept == self.blocks else replace(self, blocks=kept)

    def grown(self, graph: GraphRecord) -> Self:
        """Return the encoding with communities that know the nodes and edges of a later graph."""
        if (old := self.find(CommunityInput)) is None:
            return self
        new = replace(old, communities=old.communities.grown(self.weighted(graph)))
        return replace(self, blocks=tuple(new if block is old else block for block in self.blocks))

    def check(self, graph: GraphRecord, user: str) -> None:
        """Require a graph to have the types and columns that were learnt from."""
        if (relations := self.weighting.relations) is not None:
            relations.check(graph, user)
        if profiles := self.find(ProfileInput):
            profiles.profiles.check(graph, user)
        if graph.is_signed and not (relations and relations.signed):
            warn(f"X has negative weights, which {user} was not fitted to tell from positive ones.")
        if features := self.find(FeatureInput):
            features.columns.check(features.values(graph), "features", user)
        elif (names := graph.node_columns.names) and not self.ignores_features:
            warn(f"The features {abridged(names)} are not used, since fit saw none.")
        elif not self.ignores_features:
            check_width(graph.node_columns.values, 0, "features", user)
        if self.edges is not None and graph.n_edges:
            edges = self.edges
            if profiles and isinstance(edges, TableEncoding):  # Its numbers are their summaries.
                edges = replace(edges, numbers=[])
            edges.check(self._edge_values(graph), "edge attributes", user)

    def weighted(self, graph: GraphRecord) -> GraphRecord:
        """Return the graph with its edges and weights as an encoder gets them."""
        return self.weighting.transform(graph)

    def node_columns(self, graph: GraphRecord) -> Columns:
        """Return the encoder's input for each node."""
        return self._node_source(graph)(_ALL)

    def edge_columns(self, graph: GraphRecord) -> Columns | None:
        """Return the encoder's input for each edge, if it gets any."""
        return self._edge_source(graph)(_ALL)

    def on_host(
        self, graph: GraphRecord, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> HostGraph:
        """Prepare to encode one graph, and to copy it to a device, piece by piece."""
        weighted, scales = self.weighted(graph), self.weighting.edge_scales(graph)
        sources = self._node_source(graph), self._edge_source(graph)
        return HostGraph(weighted.incoming, weighted.cache, *sources, device, dtype, scales)

    def to_device(
        self, packed: PackedGraphs, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> GraphBatch:
        """Encode graphs and copy them to a device."""
        return self.on_host(packed.graph, device, dtype).whole(packed.boundaries)

    def _node_source(self, graph: GraphRecord) -> ColumnSource:
        sources = [(block.source(graph, self.weighting), block.factor) for block in self.blocks]
        if len(sources) == 1 and sources[0][1] == 1:
            return sources[0][0]
        return lambda rows: _joined([(source(rows), factor) for source, factor in sources])

    def _edge_source(self, graph: GraphRecord) -> ColumnSource:
        if self.edges is None or not graph.n_edges:
            return lambda rows: None
        source = column_source(self.edges, self._edge_values(graph))
        return lambda rows: source(rows) if isinstance(rows, slice) or len(rows) else None

    def _edge_values(self, graph: GraphRecord) -> Any:
        relations, block = self.weighting.relations, self.find(ProfileInput)
        if relations is None or block is None:
            return as_learnt(self.edges, graph.edge_columns)
        if isinstance(values := graph.edge_columns.values, np.ndarray):
            return values[relations.listed(graph)]
        return block.profiles.of_pairs(graph, relations)


def _joined(scaled: list[tuple[Columns, float]]) -> Columns:
    """Set columns side by side. Only the first can have groups, and the rest stand alone."""
    matrix = side_by_side([columns.matrix * np.float32(scale) for columns, scale in scaled])
    if (groups := scaled[0][0].groups) is not None:
        groups = np.append(groups, np.arange(len(groups), matrix.shape[1]))
    return Columns(matrix, groups)
