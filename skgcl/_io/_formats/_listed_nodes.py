"""A file that lists its nodes: what its edges refer to, the nodes' ids, and their types."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import NODE
from skgcl._io import _ids, _names
from skgcl._io._doubts import refuse_one_type
from skgcl._io._ends import find_ends
from skgcl._io._formats import _sides, _split
from skgcl._io._formats._aside import OWN
from skgcl._io._formats._tables import Tables
from skgcl._io._node_table import NodeTable
from skgcl._io._roles import Preferred, Undecided, found, listed
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import warn


@dataclass
class ListedNodes:
    """The sheets of such a file, and the options for the join."""

    tables: Tables
    nodes: Sheet
    edges: Sheet
    title: str
    options: dict[str, Any]

    def arguments(self, given: Any) -> dict[str, Any]:
        """Return the arguments for the join, with any `given` tables in place of the nodes."""
        tables, options = self.tables, self.options
        is_plain = tables.has_mirrors and tables.id_column and not listed(options.get("node_id"))
        if is_plain and options.get("bipartite") in (None, False):  # As a large matrix is.
            return options | ({} if given else {"nodes": self.nodes, "node_id": tables.id_column})
        column, ends = self._references
        if (wanted := self._wanted(given)) is not None:
            column, self.nodes.aside = wanted, {**self.nodes.aside, column: OWN}
        ids, sides = self.nodes.frame[column], self._sides(self.nodes.frame[column], ends)
        self._check_ids(column, sides)
        options |= dict(zip(["source", "target"], self._end_columns, strict=True))
        options |= {} if given else {"nodes": self.nodes, "node_id": column}
        if sides is not None:
            return options | self._by_type(ids, sides, ends)
        if not (tables.has_mirrors or tables.directed or options["directed"]):
            ends = np.sort(ends, axis=0)  # So that a,b and b,a add up.
        return options | {"edges": self._with_ends(ids, ends)}

    @cached_property
    def _end_columns(self) -> tuple[str, str]:
        source, target = self._found(self.edges, "source"), self._found(self.edges, "target")
        free = [name for name in self.edges.columns if name not in (source, target)]
        return find_ends(self.edges, free, source, target)

    def _found(self, sheet: Sheet, option: str) -> str | None:
        names = self.options.get(option)
        if isinstance(names, Preferred):
            names = [name for name in names if sheet.has(name)]
        return next(iter(found(sheet, option, names)), None)

    @cached_property
    def _references(self) -> tuple[str, np.ndarray]:
        """The column of the file's own ids, and each edge's ends as rows of the nodes."""
        nodes, column = self.nodes, self.tables.id_column
        ends = [_ids.read_ids(self.edges, name) for name in self._end_columns]
        if (key := self.tables.key or column) is None:
            key, column = self._guess_key(_ids.all_ids(*ends))
        ids = nodes.frame.index if key is None else _ids.node_ids(nodes, key, pd.Index([]))[1]
        if column is None:
            nodes.frame.insert(0, column := "node_id", ids)
        table = NodeTable(ids, nodes, key, None, None)
        pairs = zip(self._end_columns, ends, strict=True)
        return column, np.stack([table.positions(self.edges, *each, NODE) for each in pairs])

    def _guess_key(self, ends: pd.Index) -> tuple[str | None, str | None]:
        """Return the column that JSON's links refer to, or None for positions, and that of ids."""
        nodes = self.nodes
        names = _names.named(nodes.columns, "id") + _names.named(nodes.columns, _names.NODE_ID)
        wanted = [
            nodes.find(n, "node_id") for n in listed(self.options.get("node_id")) if nodes.has(n)
        ]
        for name in [*names[:1], *wanted, *filter(_names.is_id_name, nodes.columns)]:
            if _ids.fits(nodes, name, ends):
                return name, name
        names = names if nodes.has_header else nodes.columns
        if names and ends.dtype.kind == "i" and ends.isin(nodes.frame.index).all():
            cells = nodes.frame[names[0]]
            if cells.astype(str).tolist() == [*map(str, nodes.frame.index + 1)]:
                warn(
                    f"The links of {self.title} count from 0 and its ids from 1, so the links are "
                    "taken for positions. If node 0 is only missing, add it."
                )
            elif 2 * ends.astype(str).isin(cells.astype(str)).sum() > len(ends):
                return names[0], names[0]  # They name ids, and some of them dangle.
            return None, names[0] if cells.is_unique and cells.notna().all() else None
        column = _ids.node_ids(nodes, None, ends)[0]
        return column, column

    def _wanted(self, given: Any) -> str | None:
        """Return the attribute that is to name the nodes."""
        names = listed(self.options.get("node_id"))
        if not given:
            return self._found(self.nodes, "node_id")
        is_one = isinstance(given, Sheet) and names
        if not (is_one and given.has(names[0]) and self.nodes.has(names[0])):
            return None
        # The caller's table may list the nodes by that attribute, or by the file's ids.
        own = _ids.all_ids(_ids.Ids.of(self.nodes, self.nodes.frame[self._references[0]]))
        is_own = _ids.fits(given, given.find(names[0], "node_id"), own)
        return None if is_own else self.nodes.find(names[0], "node_id")

    def _check_ids(self, column: str, sides: pd.Series | None) -> None:
        cells = self.nodes.frame[column]
        is_blank = cells.isna() | (cells.astype(str).str.strip() == "")
        is_again = pd.DataFrame({"id": cells.astype(str), "side": sides}).duplicated()
        if (is_faulty := (is_blank | is_again).to_numpy()).any():
            row, key = int(is_faulty.argmax()), self.tables.key or self._references[0]
            fault = "is blank" if is_blank[row] else "is there for the second time"
            advice = f", or pass node_id={key!r}" * (key != column)
            raise ValueError(
                f"The id {self.nodes.cell(row, column)} {fault}. Give each node its own{advice}."
            )

    def _sides(self, ids: pd.Series, ends: np.ndarray) -> pd.Series | None:
        """Return each node's type, as categories of which the first is that of the sources."""
        bipartite, sides = self.options.get("bipartite"), self.tables.sides
        if bipartite is False:
            return None
        if sides is not None:
            if not (is_within := np.equal(*sides.cat.codes.to_numpy()[ends])).any():
                return sides
            pair = ids.to_numpy()[ends[:, is_within.argmax()]].tolist()
            fault = f"{self.title} declares two types of node, but links {pair} within one"
            if bipartite:
                raise ValueError(f"{fault}. Remove such edges, or pass bipartite=False.")
            warn(f"{fault}, so it is read as one type. To confirm that, pass bipartite=False.")
            return None
        if bipartite is None:
            return None
        column = _sides.column_of_sides(self.nodes, ends, any_name=bool(bipartite))
        if isinstance(bipartite, Undecided):
            if column is not None:
                refuse_one_type(f"Every edge of {self.title} joins the two values of {column!r}")
            if _sides.runs_one_way(ends):
                refuse_one_type(f"The sources and the targets of {self.title} share no id")
            return None
        if column is None:
            return _sides.sides_by_edges(ids, ends, self.title)
        self.nodes.aside = {**self.nodes.aside, column: OWN}
        return _sides.sides_by_column(self.nodes.frame[column], ends)

    def _with_ends(self, ids: pd.Series, ends: np.ndarray) -> Sheet:
        columns = {
            name: ids.array.take(rows) for name, rows in zip(self._end_columns, ends, strict=True)
        }
        return replace(self.edges, frame=self.edges.frame.assign(**columns))

    def _by_type(self, ids: pd.Series, sides: pd.Series, ends: np.ndarray) -> dict[str, Any]:
        """Return the tables of each type of node, and of each direction between them."""
        tables, directed = self.tables, self.options["directed"]
        types, codes = tuple(sides.cat.categories), sides.cat.codes.to_numpy()
        is_back = codes[ends[0]] == 1
        edges = self._with_ends(ids, ends if directed else np.where(is_back, ends[::-1], ends))
        if not directed and (tables.has_mirrors or tables.directed):
            edges = _split.without_mirrors(edges, is_back)
        arguments = {"edges": _split.by_direction(edges, types, is_back & directed)}
        if isinstance(nodes := self.options["nodes"], Sheet):
            own = codes if nodes is self.nodes else self._codes_in(nodes, ids, codes)
            arguments["nodes"] = nodes if own is None else _split.by_type(nodes, types, own)
        sparse = tables.sparse_features
        if sparse is not None and sparse is self.options["sparse_features"]:
            arguments["sparse_features"] = {t: sparse[codes == n] for n, t in enumerate(types)}
        return arguments

    def _codes_in(self, table: Sheet, ids: pd.Series, codes: np.ndarray) -> np.ndarray | None:
        """Return the type of each row of the caller's table, if it lists nodes of the file."""
        if not (known := pd.Index(ids)).is_unique:
            return None
        column, _ = _ids.node_ids(table, self._found(table, "node_id"), known)
        cells = table.frame.index if column is None else table.frame[column]
        rows = _ids.locate(_ids.Ids.of(table, cells), known)
        return codes[rows] if (rows >= 0).all() else None
