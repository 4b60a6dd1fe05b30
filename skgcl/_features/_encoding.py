"""The encoding of a whole graph's nodes and edges."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from skgcl._columns import Columns, Table, WithFallback, split_fallback
from skgcl._features._columns import TypedEncoding, column_source, learn_columns, typical_length
from skgcl._features._communities import Communities
from skgcl._features._matrix import MatrixEncoding, check_width
from skgcl._features._profiles import Profiles
from skgcl._features._relations import Relations, is_signed
from skgcl._features._structure import Structure, measure
from skgcl._features._table import TableEncoding, side_by_side
from skgcl._features._weights import WeightScaling
from skgcl._graph import PackedGraphs
from skgcl._storage import record
from skgcl._tensors import ColumnSource, HostGraph
from skgcl._utils.messages import abridged, warn
from skgcl.data import Graph, GraphBatch

STRUCTURES = ("communities", "roles", "both", "degree")

_ALL = slice(None)
# Beside communities, whose rows have length 1, the mean length of the features and of the roles.
_SIDE_LENGTH = 0.5
# Encodings from before this read a molecule's chirality as ogb codes it.
_EDITION = 2


@record
@dataclass(eq=False)
class InputEncoding:
    """How to prepare an encoder's input, learnt from the training graph for any later one."""

    structure: Structure | None
    """Makes degree features, which then take the place of the node features."""
    nodes: MatrixEncoding | TableEncoding | TypedEncoding | None
    edges: Any
    weights: WeightScaling | None = None
    communities: Communities | None = None
    roles: MatrixEncoding | None = None
    feature_scale: float = 1.0
    ignores_features: bool = False
    relations: Relations | None = None
    profiles: Profiles | None = None
    edition: int = 1

    @classmethod
    def of_edges(cls, graph: Graph, edge_scaling: str | None, relations: bool) -> Self:
        """Learn only how to weigh the edges."""
        self = cls(None, None, None, edition=_EDITION)
        self.relations = Relations.learn(graph) if relations else None
        self.weights = WeightScaling.learn(self.weighted(graph)) if edge_scaling else None
        return self

    @classmethod
    def learn(
        cls,
        graph: Graph,
        scaling: str | None,
        with_edge_attr: bool,
        structure: str = "degree",
        edge_scaling: str | None = None,
        relations: bool = False,
        text_encoder: Any = "tfidf",
    ) -> Self:
        """Learn from the training graph."""
        self = cls.of_edges(graph, edge_scaling, relations)
        weighted, features = self.weighted(graph), graph._node_values
        if self.relations is not None:
            self.profiles = Profiles.learn(graph, self.relations)
        if features is None and structure in ("degree", "roles"):
            self.structure, structure = Structure.learn(measure(weighted)), "degree"
            features = self.structure.features(measure(weighted))
        if with_edge_attr and graph._edge_values is not None:
            attributes = split_fallback(self._edge_values(graph))[0]
            self.edges = learn_columns(
                attributes, "auto", graph.categorical_edge_attr, text_encoder, False
            )
        if features is not None:
            self.nodes = learn_columns(features, scaling, graph.categorical_features, text_encoder)
        if features is not None and (structure != "degree" or relations):
            length = _SIDE_LENGTH if structure != "degree" else 1
            self.feature_scale = length / typical_length(self.nodes, features)
        if structure in ("communities", "both"):
            self.communities = Communities.learn(weighted)
        if structure in ("roles", "both"):
            self.roles = MatrixEncoding.learn(measure(weighted)[:, 1:], "standard")
        return self

    @property
    def width(self) -> int:
        """The number of columns that an encoder gets."""
        n_coordinates = 0 if self.communities is None else len(self.communities.signs)
        return n_coordinates + sum(
            each.width for each in (self.nodes, self.roles, self.profiles) if each
        )

    @property
    def has_features(self) -> bool:
        """Whether the training graph had features of its own."""
        return self.nodes is not None and self.structure is None

    @property
    def choice(self) -> str:
        """The value of `structure` that gives such an encoding."""
        if self.communities is None:
            return "degree" if self.roles is None else "roles"
        return "communities" if self.roles is None else "both"

    def plain(self) -> Self:
        """Return the encoding of the features alone, or failing those of the roles."""
        if self.nodes is not None:
            scale = self.feature_scale if self.profiles else 1.0
            if self.communities is None and self.roles is None and scale == self.feature_scale:
                return self
            return replace(self, communities=None, roles=None, feature_scale=scale)
        return self if self.roles is None else replace(self, communities=None)

    def check(self, graph: Graph, user: str) -> None:
        """Require a graph to have the types and columns that were learnt from."""
        for part in (self.relations, self.profiles):
            if part is not None:
                part.check(graph, user)
        if is_signed(graph) and not (self.relations and self.relations.signed):
            warn(f"X has negative weights, which {user} was not fitted to tell from positive ones.")
        if self.nodes is not None and self.has_features:
            self.nodes.check(self._node_values(graph), "features", user)
        elif graph.feature_names and not self.ignores_features:
            warn(f"The features {abridged(graph.feature_names)} are not used, since fit saw none.")
        elif not self.ignores_features:
            check_width(graph._node_values, 0, "features", user)
        if self.edges is not None and graph.n_edges:
            self.edges.check(self._edge_values(graph), "edge attributes", user)

    def weighted(self, graph: Graph) -> Graph:
        """Return the graph with its edges and weights as an encoder gets them."""
        if self.relations is not None:
            graph = self.relations.transform(graph)
        elif is_signed(graph):
            graph = graph._reweighted(np.abs(graph.edge_weight), "sizes")
        return graph if self.weights is None else self.weights.transform(graph)

    def node_columns(self, graph: Graph) -> Columns:
        """Return the encoder's input for each node."""
        return self._node_source(graph)(_ALL)

    def edge_columns(self, graph: Graph) -> Columns | None:
        """Return the encoder's input for each edge, if it gets any."""
        return self._edge_source(graph)(_ALL)

    def on_host(
        self, graph: Graph, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> HostGraph:
        """Prepare to encode one graph, and to copy it to a device, piece by piece."""
        nodes, edges, linked = (
            self._node_source(graph),
            self._edge_source(graph),
            self.weighted(graph),
        )
        return HostGraph(
            linked._incoming, linked._cache, nodes, edges, device, dtype, linked._scales
        )

    def to_device(
        self, packed: PackedGraphs, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> GraphBatch:
        """Encode graphs and copy them to a device."""
        return self.on_host(packed.graph, device, dtype).whole(packed.boundaries)

    def _node_values(self, graph: Graph) -> Any:
        if graph._by_type is not None:
            return graph._by_type
        shown, whole = graph._node_values, graph._spare[0]
        if whole is not None and not isinstance(whole, Table):
            return shown if self.edition >= _EDITION else whole
        return _as_learnt(self.nodes, shown, whole)

    def _edge_values(self, graph: Graph) -> Any:
        if self.relations is None or self.profiles is None:
            return _as_learnt(self.edges, graph._edge_values, graph._spare[1])
        if isinstance(graph._edge_values, np.ndarray):
            return graph._edge_values[self.relations.listed(graph)]
        return self.profiles.of_pairs(graph, self.relations)

    def _node_source(self, graph: Graph) -> ColumnSource:
        sources: list[tuple[ColumnSource, float]] = []
        weighted = self.weighted(graph)
        if self.nodes is not None:
            sources.append((self._feature_source(graph, weighted), self.feature_scale))
        if self.communities is not None:
            sources.append((self._community_source(self.communities, weighted), 1))
        if self.roles is not None:
            scale = _SIDE_LENGTH / self.roles.width**0.5
            sources.append((column_source(self.roles, measure(weighted)[:, 1:]), scale))
        if self.relations is not None and self.profiles is not None:
            sources.append((self.profiles.source(graph, self.relations), _SIDE_LENGTH))
        if len(sources) == 1 and sources[0][1] == 1:
            return sources[0][0]
        return lambda rows: _joined([(source(rows), scale) for source, scale in sources])

    def _community_source(self, communities: Communities, graph: Graph) -> ColumnSource:
        located = communities.locate(graph)
        if located is None:
            located = np.broadcast_to(np.float16(0), (graph.n_nodes, len(communities.signs)))
        if self.roles is None:
            return lambda rows: Columns(communities.centred(widened(located[rows])))
        # Their mean is a role too: once propagated, it tells how central a node is.
        return lambda rows: Columns(widened(located[rows]))

    def _feature_source(self, graph: Graph, weighted: Graph) -> ColumnSource:
        nodes: Any = self.nodes
        if (structure := self.structure) is None:
            return column_source(nodes, self._node_values(graph))
        statistics = measure(weighted)
        return lambda rows: nodes.transform(structure.features(statistics[rows]))

    def _edge_source(self, graph: Graph) -> ColumnSource:
        if self.edges is None or not graph.n_edges:
            return lambda rows: None
        source = column_source(self.edges, self._edge_values(graph))
        return lambda rows: source(rows) if isinstance(rows, slice) or len(rows) else None


def _as_learnt(encoding: Any, shown: Any, whole: Table | None) -> Any:
    """Offer an encoding the columns that say nothing today, if it may have a use for them."""
    if whole is None:
        return shown
    if isinstance(encoding, MatrixEncoding):
        return whole if whole.shape[1] == encoding.n_columns else shown
    return WithFallback(shown, whole)


def _joined(scaled: list[tuple[Columns, float]]) -> Columns:
    """Set columns side by side. Only the first can have groups, and the rest stand alone."""
    matrix = side_by_side([columns.matrix * np.float32(scale) for columns, scale in scaled])
    if (groups := scaled[0][0].groups) is not None:
        groups = np.append(groups, np.arange(len(groups), matrix.shape[1]))
    return Columns(matrix, groups)


def widened(halves: np.ndarray) -> np.ndarray:
    """Return float16 as float32, which numpy converts many times slower than torch."""
    return torch.tensor(halves, device="cpu").float().numpy()
