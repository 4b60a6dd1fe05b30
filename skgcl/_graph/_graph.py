"""The immutable graph that travels inside X."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import EdgeTypeName, Table
from skgcl._graph._build import build_record, events_to_keep
from skgcl._graph._extend import extended, listed_back
from skgcl._graph._from_objects import Constructors
from skgcl._graph._nodes import Nodes
from skgcl._graph._pairs import Pairs
from skgcl._graph._past import as_of, cut_offs
from skgcl._graph._record import GraphRecord, Provenance, derive
from skgcl._graph._released import with_record
from skgcl._io import Joined, merge_repeats, without_repeats
from skgcl._utils.messages import abridged


class Graph(Constructors):
    """An immutable graph, held in numpy and scipy arrays.

    The arrays are checked and copied, so later changes to them do not reach the graph.

    Parameters
    ----------
    edge_index : array-like of int, shape (2, n_edges)
        Each edge's source and target, as node positions. Repeated edges become one, with the sum
        of their weights.
    features : array-like, sparse matrix or DataFrame of shape (n_nodes, n_features), optional
        A matrix holds numbers, kept as float32; sparse ones stay sparse, and wide ones that are
        mostly zero become so. A frame's named columns may also hold booleans, dates, categories
        and missing cells, which an estimator encodes.
    n_nodes : int, optional
        By default the length of `features` or `node_ids`, or else the highest position plus one.
    edge_weight : array-like of shape (n_edges,), optional
        Weights, 1 by default. A negative one marks an edge of the opposite kind.
    edge_attr : array-like or DataFrame of shape (n_edges, n_attributes), optional
        Edge attributes, of the same kinds as `features`.
    node_ids : array-like of shape (n_nodes,), optional
        Distinct ids of any hashable type, by default the positions.
    labels : array-like, Series or DataFrame with a row per node, optional
        Kept for you as :attr:`labels`. No estimator reads them.
    directed : bool, default=False
        If False, an edge listed one way also runs the other way. If True, edges are taken as
        listed, and an estimator keeps a node's incoming and outgoing ones apart.
    categorical_features : bool, default=False
        Whether the features are category codes, such as atom types, each to get an embedding.
    categorical_edge_attr : bool, default=False
        Whether the edge attributes are.

    Examples
    --------
    >>> from skgcl import Graph
    >>> Graph([[0, 1], [1, 2]], features=[[0.5], [1.0], [2.0]])
    Graph(n_nodes=3, n_edges=4, n_features=1)
    """

    def __init__(
        self,
        edge_index: Any,
        features: Any = None,
        *,
        n_nodes: int | None = None,
        edge_weight: Any = None,
        edge_attr: Any = None,
        node_ids: Any = None,
        labels: Any = None,
        directed: bool = False,
        categorical_features: bool = False,
        categorical_edge_attr: bool = False,
    ) -> None:
        arguments = {name: value for name, value in locals().items() if name != "self"}
        self._record = build_record(**arguments)

    @classmethod
    def _of(cls, joined: Joined) -> Self:
        """Build a graph whose edges sum up the events, and keep those if they say more."""
        events, n_nodes, place = joined.events, len(joined.ids), joined.place
        if (duplicates := joined.reading.get("duplicates", "sum")) != "sum":
            events = without_repeats(events, n_nodes, duplicates, place)
        merged = merge_repeats(events, n_nodes, place)
        graph = cls(
            merged.ends,
            joined.features,
            edge_weight=merged.weights,
            edge_attr=merged.attributes,
            node_ids=joined.ids,
            labels=joined.labels,
            directed=events.directed,
        )
        n_merged = len(merged)
        del merged
        kept = events_to_keep(events, n_merged, n_nodes)
        back = listed_back(events, kept, n_merged, joined.types.of_nodes(n_nodes))
        origin = Provenance(
            joined.reading, clock=joined.clock, headers=joined.headers, listed_back=back
        )
        graph._record = derive(graph._record, types=joined.types, events=kept, provenance=origin)
        return graph

    @property
    def nodes(self) -> Nodes[Self]:
        """All nodes, as samples."""
        return Nodes(self, np.arange(self.n_nodes))

    def as_of(self, date: Any) -> Self:
        """Return the graph of the events before a moment, with all its nodes and their columns.

        Parameters
        ----------
        date : str, datetime or number
            Of the kind that ``time=`` had. Ages count back from it. Without a time zone, it is in
            that of the events.

        Examples
        --------
        >>> import pandas as pd
        >>> from skgcl import Graph
        >>> rows = {"source": [1, 2], "target": [2, 3], "day": ["2024-01-05", "2024-02-01"]}
        >>> Graph.from_pandas(pd.DataFrame(rows), time="day").as_of("2024-02-01")
        Graph(n_nodes=3, n_edges=2, n_features=0)
        """
        past = copy.copy(self)
        past._record = as_of(self._record, cut_offs(self._record, date)[0])
        return past

    def extend(self, edges: Any = None, nodes: Any = None) -> Self:
        """Return the graph with further rows, as if all had been read at once.

        The new rows are read with the options of the first, and need the same columns.

        Parameters
        ----------
        edges : DataFrame, path, or dict of them, optional
            New edges. With several tables, a dict by relation, which may leave some out.
        nodes : DataFrame, path, or dict of them by type, optional
            New rows for the types that had a table. That of a known node replaces its earlier one.

        Examples
        --------
        >>> import pandas as pd
        >>> from skgcl import Graph
        >>> graph = Graph.from_pandas(pd.DataFrame({"source": ["ann"], "target": ["bob"]}))
        >>> graph.extend(pd.DataFrame({"source": ["bob"], "target": ["cy"]})).node_ids.tolist()
        ['ann', 'bob', 'cy']
        """
        later = copy.copy(self)
        later._record = Graph._of(extended(self._record, edges, nodes))._record
        return later

    def pairs(self, sources: Any, targets: Any, *, edge_type: EdgeTypeName = None) -> Pairs[Self]:
        """Return pairs of nodes as samples, whether or not they are linked.

        Parameters
        ----------
        sources, targets : array-like of ids, or Nodes
            Each pair's two ends.
        edge_type : tuple or str, optional
            The relation that a :class:`~skgcl.LinkPredictor` scores them for. It also says whose
            ids these are, if the edges join several pairs of types.
        """
        sides = {each[::2] for each in self._record.types.find_edges(edge_type)}
        ends = []
        for side, ids in enumerate([sources, targets]):
            if isinstance(ids, Nodes) and ids.graph is self:
                ends.append(ids)
                continue
            dates = ids.dates if isinstance(ids, Nodes) else None
            ids, nodes = ids.ids if isinstance(ids, Nodes) else ids, self.nodes
            if self._record.ids.names == ["type", "id"] and not isinstance(
                next(iter(ids), 0), tuple
            ):
                if len(sides) > 1:
                    raise ValueError(
                        f"The edges join the types {sorted(sides)}, each with its own ids. Say "
                        "which these are with edge_type=."
                    )
                nodes = nodes.of_type(min(sides)[side])
            nodes = nodes.loc[list(ids) if isinstance(ids, tuple) else ids]
            ends.append(nodes if dates is None else nodes.as_of(dates))
        return Pairs(*ends, edge_type=edge_type)

    @property
    def node_ids(self) -> pd.Index:
        """Each node's id. Where each type has its own ids, it is a pair of type and id."""
        return self._record.ids.copy()

    @property
    def node_types(self) -> list[str]:
        """The types of node. A graph without any has the one type ``"node"``."""
        return self._record.node_types

    @property
    def edge_types(self) -> list[tuple[str, str, str]]:
        """The types of edge, each as the source's type, the relation and the target's type."""
        return self._record.edge_types

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return self._record.n_nodes

    @property
    def n_edges(self) -> int:
        """The number of edges; as in PyG, an undirected one counts once in each direction."""
        return self._record.n_edges

    @property
    def n_features(self) -> int:
        """The number of node features, 0 if there are none."""
        return self._record.n_features

    @property
    def features(self) -> Any:
        """The node features: a read-only array or CSR array, a frame of named columns, or None.

        Where each type has its own columns, they stand side by side.
        """
        columns = self._record.node_columns
        table = columns.values if columns.by_type is None else columns.by_type.to_table()
        if not isinstance(table, Table) or not table.shape[1]:
            return columns.values
        return table.for_display().set_axis(self.node_ids) if table.names else table.sparse

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the columns that are node features, if they have names."""
        return self._record.node_columns.names

    @property
    def labels(self) -> pd.Series | pd.DataFrame | None:
        """The labels that were set aside, indexed by node id, or None."""
        return None if self._record.labels is None else self._record.labels.copy()

    @property
    def adjacency(self) -> sp.csr_array:
        """A matrix whose entry (i, j) is the weight of the edge from i to j."""
        return self._record.adjacency

    @property
    def edge_index(self) -> np.ndarray:
        """Sources and targets, of shape (2, n_edges), sorted by target."""
        return self._record.edge_index

    @property
    def edge_weight(self) -> np.ndarray:
        """The weights, in the order of :attr:`edge_index`."""
        return self._record.edge_weight

    @property
    def edge_attr(self) -> Any:
        """The edge attributes in the order of :attr:`edge_index`: an array, a frame or None."""
        values = self._record.edge_columns.values
        return values.for_display() if isinstance(values, Table) else values

    @property
    def categorical_features(self) -> bool:
        """Whether the features are category codes."""
        return self._record.node_columns.are_codes

    @property
    def categorical_edge_attr(self) -> bool:
        """Whether the edge attributes are category codes."""
        return self._record.edge_columns.are_codes

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_record(state))

    def __repr__(self) -> str:
        facts = [f"n_nodes={self.n_nodes}, n_edges={self.n_edges}, n_features={self.n_features}"]
        if len(self.node_types) > 1:
            facts.append(f"node_types={abridged(self.node_types)}")
        if len(self.edge_types) > 1:
            facts.append(f"n_edge_types={len(self.edge_types)}")
        if width := self._record.edge_columns.width:
            facts.append(f"n_edge_attr={width}")
        if self._record.is_weighted:
            facts.append("weighted=True")
        if self._record.labels is not None:
            facts.append("labelled=True")
        if names := self.feature_names:
            facts.append(f"feature_names={abridged(names)}")
        return f"Graph({', '.join(facts)})"


def graph_of(record: GraphRecord, like: Graph | None = None) -> Graph:
    """Return a record as users get it, with any class and attributes that they gave to another."""
    graph = Graph.__new__(Graph) if like is None else copy.copy(like)
    graph._record = record
    return graph
