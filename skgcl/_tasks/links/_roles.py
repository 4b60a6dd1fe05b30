"""The roles that nodes play in relations, which tell a person from a city where no type does."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from skgcl._graph import GraphRecord, memoized
from skgcl._tasks.links._link_types import LinkType, relations_between, row_weights

# An undirected relation has two sides if few of the nodes on one are on the other too.
_MAX_OVERLAP = 0.1
_SOURCE, _TARGET, _UNKNOWN, _NEITHER = range(4)


class Roles(NamedTuple):
    """Every edge row as each of its ends has it."""

    owners: np.ndarray
    partners: np.ndarray
    roles: np.ndarray
    """The owner's: four for each relation. Being no link adds 2, and being the target 1."""
    has_sides: np.ndarray
    """For each relation, whether its sources and targets differ."""

    @classmethod
    @memoized()
    def of(cls, graph: GraphRecord) -> "Roles":
        """Sort a graph's rows."""
        events, size = graph.edge_rows, len(graph.edge_types)
        relations = np.zeros(len(events), int) if events.relations is None else events.relations
        kept = np.flatnonzero(events.ends[0] != events.ends[1])
        ends, relations = events.ends[:, kept], relations[kept]
        sources, targets = (marks(relations, each, (size, graph.n_nodes)) for each in ends)
        fewest = np.minimum(sources.sum(axis=1), targets.sum(axis=1))
        has_sides = ((sources * targets).sum(axis=1) <= _MAX_OVERLAP * fewest) | events.directed
        roles = 4 * relations + 2 * (row_weights(graph)[kept] <= 0)
        roles = np.concatenate([roles, roles + has_sides[relations]])
        return cls(ends.ravel(), ends[::-1].ravel(), roles, has_sides)

    def in_relation(self, graph: GraphRecord, link: LinkType, side: int) -> list[int]:
        """Return the roles of a link's sources, or with `side` 1 of its targets."""
        places = [graph.edge_types.index(each) for each in link.edge_types]
        sides = [side ^ (each[::2] != link.sides) for each in link.edge_types]
        return [4 * p + s * int(self.has_sides[p]) for p, s in zip(places, sides, strict=True)]


class Suitability(NamedTuple):
    """Which sources and targets a relation can join at all."""

    groups: np.ndarray
    """Each node's."""
    table: np.ndarray
    """Whether a source of the row's group can have a target of the column's."""

    @classmethod
    @memoized()
    def of(cls, graph: GraphRecord, link: LinkType) -> "Suitability":
        """Take roles that share a node for one kind of thing. A node without edges may be any."""
        is_untyped = (
            link.sides[0] == link.sides[1] and len(relations_between(graph, link.sides)) > 1
        )
        if not link.edge_types or not is_untyped:
            return cls(np.zeros(graph.n_nodes, np.int8), np.ones((1, 1), bool))
        roles, size = Roles.of(graph), graph.n_nodes
        everything = (size + 4 * len(graph.edge_types),) * 2
        members = marks(roles.owners, size + (roles.roles & ~2), everything)
        kinds = connected_components(members, directed=False)[1]
        own = [kinds[size + roles.in_relation(graph, link, side)[0]] for side in (0, 1)]
        kinds, is_unknown = kinds[:size], np.diff(members.indptr[: size + 1]) == 0
        if not np.isin(own, kinds).all():  # The relation has no edge here.
            return cls.of(graph, LinkType(link.sides))
        cases = [is_unknown, kinds == own[0], kinds == own[1]]
        groups = np.select(cases, [_UNKNOWN, _SOURCE, _TARGET], _NEITHER).astype(np.int8)
        table = np.zeros((4, 4), bool)
        table[np.ix_([_SOURCE, _UNKNOWN], [_SOURCE if own[0] == own[1] else _TARGET, _UNKNOWN])] = 1
        return cls(groups, table if graph.is_directed else table | table.T)

    def between(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return a row for each source, and a column for each target."""
        return self.table[self.groups[sources]][:, self.groups[targets]]

    def at_end(self, side: int, nodes: np.ndarray) -> np.ndarray:
        """Mark the nodes that can be a source, or with `side` 1 a target."""
        return np.asarray(self.table.any(axis=1 - side))[self.groups[nodes]]


def marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sp.csr_array:
    """Return a matrix with a 1 in each of these cells, however often it is listed."""
    return sp.csr_array((np.ones(len(rows), bool), (rows, columns)), shape).astype(np.float32)
