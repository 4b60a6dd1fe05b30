"""Nodes as a column of a table, one in each cell."""

from typing import Any

import numpy as np
import pandas as pd

from skgcl._graph._nodes import Node, Nodes


def holds_nodes(X: object) -> bool:
    """Tell whether X is a column of nodes, or a table that has one."""
    return any(isinstance(cell, Node | Nodes) for cells in _object_columns(X) for cell in cells)


def column_as_nodes(X: object) -> Nodes:
    """Gather a column's cells. A pandas index labels them, so that rows stay aligned."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        raise ValueError(
            f"X has a column of nodes among {shape[1]} columns, and the others would be ignored. "
            "Pass that column alone, or select it in a ColumnTransformer, as in "
            "make_column_transformer((GRACE(), 'node'), remainder='passthrough')."
        )
    (cells,) = _object_columns(X)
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
    ids = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
    return Nodes(cells[0].graph, [cell.position for cell in cells], ids=ids)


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
