"""Which edges are the links that a score is about."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns import CSR, ColumnSet, EdgeType, EdgeTypeName, Table, split_fallback
from skgcl._graph import GraphRecord, derive, memoized, reweighted
from skgcl._io import is_named
from skgcl._utils.messages import abridged, warn
from skgcl._utils.sparse import entries

Sides = tuple[str, str]  # The types of the sources and of the targets.

_SAYS_IF_LINKED = (
    "(edge|link|true)?labels?|y|groundtruth|exists|is(link|edge|positive)"
    "|(is)?(click(ed)?|purchased?|bought|liked?)"
)
_NO, _YES = ("0", "-1", "false", "no", "n"), ("1", "true", "yes", "y")


class LinkType(NamedTuple):
    """Links from one type of node to another: the edges of some types, or by default of any."""

    sides: Sides
    edge_types: tuple[EdgeType, ...] = ()

    @classmethod
    def between(cls, graph: GraphRecord, sides: Sides, edge_type: EdgeTypeName) -> Self:
        """Find what a user's name for a relation stands for between two types."""
        if edge_type is None:
            return cls(sides)
        named = sorted(graph.types.find_edges(edge_type))
        forth, back = ([each for each in named if each[::2] == s] for s in (sides, sides[::-1]))
        if not forth and not back:
            raise ValueError(
                f"edge_type={edge_type!r} does not join the types {sides}, but "
                f"{abridged([each[::2] for each in named])}. Choose nodes of those types."
            )
        is_one_way = graph.is_directed or sides[0] == sides[1]
        return cls(sides, tuple((forth or back) if is_one_way else forth + back))

    def nodes(self, graph: GraphRecord) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of the sources and of the targets."""
        one, other = (np.flatnonzero(graph.type_codes == graph.types.place(s)) for s in self.sides)
        return one, other


def linked_sides(graph: GraphRecord) -> list[Sides]:
    """Return the pairs of types that edges join. Without direction, either order is one link."""
    sides = sorted({each[::2] for each in graph.edge_types})
    if graph.is_directed:
        return sides
    return [each for each in sides if each[::-1] not in sides or each[0] <= each[1]]


def relations_between(graph: GraphRecord, sides: Sides) -> list[EdgeType]:
    """Return the types of edge that a link between two types of node may be of."""
    orders = [sides] if graph.is_directed else [sides, sides[::-1]]
    return [each for each in graph.edge_types if each[::2] in orders]


def rows_of_type(graph: GraphRecord, edge_types: tuple[EdgeType, ...]) -> np.ndarray:
    """Mark those of the graph's edge rows that are of some types, or without any all."""
    events = graph.edge_rows
    is_wanted = np.array([not edge_types or each in edge_types for each in graph.edge_types])
    return is_wanted[np.zeros(len(events), int) if events.relations is None else events.relations]


def row_weights(graph: GraphRecord) -> np.ndarray:
    """Return the weight of each edge row, which is 0 where a label says that it is no link."""
    weights = graph.edge_rows.weights
    for is_denied in _denials(graph).values():
        weights = weights * ~is_denied
    return weights


def links_only(graph: GraphRecord, edge_types: tuple[EdgeType, ...] = ()) -> GraphRecord:
    """Return the graph with the weights that some types' edges add up to, where positive."""
    if not edge_types and not _denials(graph):
        return reweighted(graph, np.maximum(graph.edge_weight, 0), "positive")
    events, chosen = graph.edge_rows, rows_of_type(graph, edge_types)
    cells = row_weights(graph)[chosen].astype(np.float32), tuple(events.ends[::-1, chosen])
    incoming = sp.csr_array(cells, (graph.n_nodes,) * 2)
    incoming = (incoming if events.directed else incoming + incoming.T).maximum(0).tocsr()
    incoming.eliminate_zeros()
    return derive(graph, edges=CSR.of(incoming), edge_columns=ColumnSet())


def are_links(graph: GraphRecord, ends: np.ndarray, edge_type: EdgeTypeName) -> np.ndarray:
    """Tell which pairs have a link of a relation, or by default of any, in either direction."""
    edge_types = () if edge_type is None else tuple(graph.types.find_edges(edge_type))
    incoming = links_only(graph, edge_types).incoming
    return (entries(incoming, *ends) + entries(incoming, *ends[::-1])) > 0


def warn_of_labels(graph: GraphRecord) -> None:
    """Say which rows are taken for non-edges."""
    for name, is_denied in _denials(graph).items():
        warn(
            f"The {is_denied.sum()} edges whose label {name!r} is 0 or false are taken for no "
            "links. If they are links, rename that column, or leave it out of edge_attr=."
        )


@memoized()
def _denials(graph: GraphRecord) -> dict[str, np.ndarray]:
    """For each column that labels rows as links or not, mark the rows that are not."""
    columns = graph.edge_columns.with_fallback if graph.events is None else graph.events.attributes
    if not isinstance(_whole(columns), Table):
        return {}
    table, denials = _whole(graph.edge_rows.attributes), {}
    for name, cells in zip(table.names, table.cells.T, strict=True):
        if is_named(name.rpartition(": ")[2], _SAYS_IF_LINKED):  # After the name of its table.
            values, codes = np.unique(cells[is_there := ~np.isnan(cells)], return_inverse=True)
            spellings = table.categories.get(name)
            words = [spellings[int(v)].lower() if spellings else f"{v:g}" for v in values]
            if np.isin(words, _NO + _YES).all() and np.isin(words, _NO).any():
                denials[name] = is_there.copy()
                denials[name][is_there] = np.isin(words, _NO)[codes]
    return denials


def _whole(columns: object) -> Any:
    shown, whole = split_fallback(columns)
    return shown if whole is None else whole
