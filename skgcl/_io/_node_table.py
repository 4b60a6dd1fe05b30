"""The nodes of one type: their ids, features and labels."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import NODE
from skgcl._io import _ids, _names
from skgcl._io._ids import Ids
from skgcl._io._labels import read_labels
from skgcl._io._roles import Attributes, Roles, found, is_auto, read_attributes
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import abridged, warn


class LongForm(NamedTuple):
    """The entries of a table of node ids, feature ids and values."""

    node_column: str
    nodes: Ids
    features: Ids
    values: np.ndarray | None

    @classmethod
    def read(cls, sheet: Sheet) -> Self:
        """Take the columns by name, and the others in this order."""
        patterns = [_names.NODE_ID, _names.FEATURE_ID, _names.VALUE][: len(sheet.columns)]
        found = [_names.named(sheet.columns, pattern)[:1] for pattern in patterns]
        others = [name for name in sheet.columns if [name] not in found]
        if len(found) < 2 or (len(sheet.columns) > 3 and not all(found)):
            raise ValueError(
                f"sparse_features= needs a node_id, a feature_id and optionally a value, but the "
                f"columns of {sheet.title} are {abridged(sheet.columns)}. Give a table with a "
                "column for each feature as nodes=."
            )
        node, feature, *value = (each[0] if each else others.pop(0) for each in found)
        if others:
            warn(f"Left out of {sheet.title}: {others}, which long-form features have no use for.")
        values = sheet.numbers(value[0]) if value else None
        return cls(node, _ids.read_ids(sheet, node), _ids.read_ids(sheet, feature), values)

    def to_matrix(self, rows: np.ndarray, n_nodes: int) -> tuple[sp.csr_array, list[str]]:
        """Return a column for each feature id that occurs, and the columns' names."""
        ids = _ids.all_ids(self.features)
        values = np.ones(len(rows)) if self.values is None else self.values
        cells = (rows, _ids.locate(self.features, ids))
        matrix = sp.csr_array((values, cells), shape=(n_nodes, len(ids)))
        names = [f"feature={each}" for each in ids]
        return matrix.sign() if self.values is None else matrix, names


class NodeTable(NamedTuple):
    """The ids of one type's nodes, and the tables that describe them."""

    ids: pd.Index
    sheet: Sheet | None
    id_column: str | None
    sparse: Any
    long_form: LongForm | None

    @classmethod
    def read(cls, sheet: Sheet | None, sparse: Any, ends: list[Ids], roles: Roles) -> Self:
        """Take the ids from the sheet, or without one from all that mentions them."""
        long_form = LongForm.read(sparse) if isinstance(sparse, Sheet) else None
        if sheet is None:
            return cls(_mentioned_ids(ends, long_form), None, None, sparse, long_form)
        _refuse_long_form(sheet, roles)
        column = next(iter(found(sheet, "node_id", roles.node_id)), None)
        column, ids = _ids.node_ids(sheet, column, _ids.all_ids(*ends))
        return cls(ids, sheet, column, sparse, long_form)

    def positions(self, sheet: Sheet, column: str, cells: Ids, node_type: str) -> np.ndarray:
        """Return where the nodes are that a column of another sheet refers to."""
        places = _ids.locate(cells, self.ids)
        if self.sheet and (is_unknown := places < 0).any():
            key = "the index" if self.id_column is None else f"column {self.id_column!r}"
            kind = "" if node_type == NODE else f" The column is read as ids of {node_type!r}."
            raise ValueError(
                f"The id {sheet.cell(int(is_unknown.argmax()), column)} is not in {key} of "
                f"{self.sheet.title}, which begins {self.ids[:3].tolist()} ({is_unknown.sum()} "
                f"such rows in all).{kind} Add the node, remove the row, or name another column "
                "with node_id=."
            )
        return places

    def columns(self, roles: Roles, node_type: str) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
        """Return the features, the labels, and the features' columns as they were read."""
        attributes = Attributes(pd.DataFrame(index=range(len(self.ids))), [], [])
        labels = pd.DataFrame()
        if (sheet := self.sheet) is not None:
            labels = read_labels(sheet, roles.label, found(sheet, "categorical", roles.categorical))
            taken = {self.id_column: "the node id"} | dict.fromkeys(labels, "a label")
            attributes = read_attributes(sheet, "features", roles, taken)
            shown = [name for name in attributes.frame if name not in attributes.uninformative]
            if is_auto(roles.features) and (suspects := _names.named(shown, _names.LABEL)):
                warn(
                    f"Column {suspects[0]!r} of {sheet.title} became a feature. If it is what you "
                    f"will predict, it leaks into the embedding: set it aside with "
                    f"label={suspects[0]!r}."
                )
        return attributes.to_values(*self._sparse(node_type)), labels, attributes.frame

    def _sparse(self, node_type: str) -> tuple[Any, ...]:
        if (entries := self.long_form) is not None:
            owners = self.positions(self.sparse, entries.node_column, entries.nodes, node_type)
            return entries.to_matrix(owners, len(self.ids))
        if self.sparse is None:
            return ()
        if self.sparse.shape[0] != len(self.ids):
            raise ValueError(
                f"sparse_features= has {self.sparse.shape[0]} rows for {len(self.ids)} nodes. Give "
                "it a row for each row of nodes=, or without that for each id in sorted order."
            )
        return self.sparse, [f"feature={each}" for each in range(self.sparse.shape[1])]


def _mentioned_ids(ends: list[Ids], long_form: LongForm | None) -> pd.Index:
    ids = _ids.all_ids(*ends)
    if long_form is not None:
        n_linked, ids = len(ids), _ids.all_ids(*ends, long_form.nodes)
        if len(ids) > n_linked:
            warn(
                f"{len(ids) - n_linked} ids in column {long_form.node_column!r} of the sparse "
                "features are on no edge, and become isolated nodes. To have ids checked, list "
                "them all in nodes=."
            )
    _ids.warn_of_strays(ids)
    return ids


def _refuse_long_form(nodes: Sheet, roles: Roles) -> None:
    columns = _names.named(nodes.columns, "(feature|feat)id")
    if columns and len(nodes.columns) <= 3 and is_auto(roles.features) and roles.label is None:
        raise ValueError(
            f"Column {columns[0]!r} suggests that {nodes.title} lists features in long form. Give "
            "it as sparse_features=, or name its columns of features with features=."
        )
