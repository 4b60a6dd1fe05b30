"""Nodes or pairs as a column of a table, one in each cell."""

from typing import Any

import numpy as np
import pandas as pd

from skgcl._graph._nodes import DatedNode, Node, Nodes, with_times
from skgcl._graph._pairs import Pair, Pairs


def holds_nodes(X: object) -> bool:
    """Tell whether X is a column of nodes or pairs, or a table that has one."""
    kinds = Node | Nodes | Pair
    return any(isinstance(cell, kinds) for cells in _object_columns(X) for cell in cells)


def column_as_nodes(X: object) -> Nodes | Pairs:
    """Gather a column's cells. A pandas index labels them, so that rows stay aligned."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        raise ValueError(
            f"X has a column of nodes among {shape[1]} columns, and the others would be ignored. "
            "Pass that column alone, or select it in a ColumnTransformer, as in "
            "make_column_transformer((GRACE(), 'node'), remainder='passthrough')."
        )
    (cells,) = _object_columns(X)
    ids = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
    if not any(isinstance(cell, Pair) for cell in cells):
        return _gathered(cells, ids)
    for row, cell in enumerate(cells):
        if not isinstance(cell, Pair) or cell.edge_type != cells[0].edge_type:
            raise ValueError(
                f"Row {row} of X holds {cell!r} among pairs, which must all be of one relation. "
                "Take the whole column from one call of graph.pairs."
            )
    sources, targets = ([getattr(cell, end) for cell in cells] for end in ("source", "target"))
    return ColumnOfPairs(_gathered(sources), _gathered(targets), cells[0].edge_type, ids)


class ColumnOfPairs(Pairs):
    """Pairs whose rows are labelled by their table's index."""

    def __init__(self, sources: Nodes, targets: Nodes, edge_type: Any, index: Any) -> None:
        super().__init__(sources, targets, edge_type=edge_type)
        self._index = index

    @property
    def ids(self) -> Any:
        """The table's index, if it has one."""
        return super().ids if self._index is None else self._index


def _gathered(cells: Any, ids: pd.Index | None = None) -> Nodes:
    for row, cell in enumerate(cells):
        if isinstance(cell, Nodes):
            raise ValueError(
                f"Row {row} of X holds {cell!r}, not one node. Select all nodes at once, as in "
                "graph.nodes[positions] or graph.nodes.loc[ids]."
            )
        if not isinstance(cell, Node):
            raise ValueError(
                f"Row {row} of X holds {cell!r} among nodes. Drop the rows that have no node, or "
                "add their nodes to the graph."
            )
        if cell.graph is not cells[0].graph:
            raise ValueError(
                f"Rows 0 and {row} of X hold nodes of different Graph objects. Take the whole "
                "column from one, as in table['node'] = graph.nodes.loc[table['id']]."
            )
        if type(cell) is not type(cells[0]):
            raise ValueError(
                f"Of rows 0 and {row} of X, only one has a date. Call as_of on all, or on none."
            )
    nodes = Nodes(cells[0].graph, [cell.position for cell in cells], ids=ids)
    is_dated = isinstance(cells[0], DatedNode)
    return with_times(nodes, np.array([cell.time for cell in cells])) if is_dated else nodes


def dated_samples(X: object) -> list[Nodes | Pairs]:
    """Return X, or each of its columns, if it holds samples with cut-offs."""
    if isinstance(X, Nodes | Pairs):
        return [] if X.dates is None else [X]
    firsts = ((next(iter(cells), None), cells) for cells in _object_columns(X))
    dated = (cells for one, cells in firsts if isinstance(getattr(one, "source", one), DatedNode))
    return [column_as_nodes(list(cells)) for cells in dated]


def dated_nodes(X: object) -> Nodes | None:
    """Return nodes that have the cut-offs of the rows of X, if those have any."""
    found = [each.sources if isinstance(each, Pairs) else each for each in dated_samples(X)]
    if any(not np.array_equal(each.dates, found[0].dates) for each in found[1:]):  # type: ignore[arg-type]
        raise ValueError("Two columns of X have different dates, but a row has one. Give both it.")
    return next(iter(found), None)


def _object_columns(X: Any) -> list[Any]:
    if isinstance(X, list | tuple):
        return [X]
    if isinstance(X, pd.DataFrame):
        return [X.iloc[:, place].to_numpy() for place in np.flatnonzero(X.dtypes.eq(object))]
    if isinstance(X, pd.Series | np.ndarray) and X.dtype == object and X.ndim in (1, 2):
        return list(np.atleast_2d(np.asarray(X).T))
    if type(X).__module__.startswith("polars."):
        columns = X.get_columns() if hasattr(X, "get_columns") else [X]
        return [each.to_list() for each in columns if str(getattr(each, "dtype", "")) == "Object"]
    return []
