"""Joining tables of edges, nodes and long-form features into the arguments of a Graph."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pandas.api.types import is_list_like

from skgcl._arrays import Table
from skgcl._messages import abridged, warn
from skgcl._part import check_choice
from skgcl._reading import _ids, _names, _roles
from skgcl._reading._ids import Ids
from skgcl._reading._repeats import EdgeRows, merge_repeats
from skgcl._reading._roles import Roles, is_auto, listed
from skgcl._reading._sheet import Sheet

_EARLY_UNIX_TIME = 1e8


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


def join_tables(
    sheets: Mapping[str, Sheet], roles: Roles, directed: bool, duplicates: str, self_loops: bool
) -> dict[str, Any]:
    """Return the keyword arguments that make a Graph of the tables."""
    check_choice("duplicates=", duplicates, ["sum", "first", "error"])
    check_choice("directed=", directed, [True, False])
    check_choice("self_loops=", self_loops, [True, False])
    edges, nodes, sparse = sheets["edges"], sheets.get("nodes"), sheets.get("sparse_features")
    _check_node_table(nodes, roles)
    categorical = _roles.categorical_columns(roles.categorical, [edges, *filter(None, [nodes])])
    source, target, weight = _roles.edge_columns(edges, roles)
    ends = {name: _ids.read_ids(edges, name) for name in (source, target)}
    long_form = None if sparse is None else LongForm.read(sparse)

    id_column = None
    if nodes is None:
        ids = _mentioned_ids(list(ends.values()), long_form)
    else:
        id_column = None if roles.node_id is None else nodes.find(roles.node_id, "node_id")
        id_column, ids = _ids.node_ids(nodes, id_column, _ids.all_ids(*ends.values()))

    def positions(sheet: Sheet, column: str, cells: Ids) -> np.ndarray:
        found = _ids.locate(cells, ids)
        if nodes and (is_unknown := found < 0).any():
            key = "the index" if id_column is None else f"column {id_column!r}"
            raise ValueError(
                f"The id {sheet.cell(int(is_unknown.argmax()), column)} is not in {key} of "
                f"{nodes.title}, which begins {ids[:3].tolist()} ({is_unknown.sum()} such rows in "
                "all). Add the node, remove the row, or name another column with node_id=."
            )
        return found

    taken = {source: "the source", target: "the target", weight: "the weight"}
    rows = EdgeRows(
        np.arange(len(edges.frame)),
        np.stack([positions(edges, name, cells) for name, cells in ends.items()]),
        _read_weights(edges, weight),
        _roles.read_attributes(edges, "edge_attr", roles.edge_attr, taken, categorical),
    )
    features, labels = _read_nodes(nodes, id_column, roles, categorical)
    _roles.require_use(categorical, [*rows.attributes, *features, *labels])
    if not self_loops:
        rows = rows.take(np.flatnonzero(rows.ends[0] != rows.ends[1]))
    rows = merge_repeats(
        rows, len(ids), directed, duplicates, is_auto(roles.edge_attr), edges.place
    )

    table = features if features.shape[1] else None
    if sparse and long_form:
        owners = positions(sparse, long_form.node_column, long_form.nodes)
        table = Table.from_frame(table, *long_form.to_matrix(owners, len(ids)))
    labels = labels.set_axis(ids) if labels.shape[1] else None
    return {
        "edge_index": rows.ends,
        "features": table,
        "edge_weight": rows.weights,
        "edge_attr": rows.attributes if rows.attributes.shape[1] else None,
        "node_ids": ids,
        "labels": labels if labels is None or is_list_like(roles.label) else labels.iloc[:, 0],
        "directed": directed,
    }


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


def _check_node_table(nodes: Sheet | None, roles: Roles) -> None:
    if nodes is None:
        for option in ("node_id", "features", "label"):
            if listed(value := getattr(roles, option)):
                raise ValueError(
                    f"{option}={value!r} refers to a table of nodes, and there is none. Pass "
                    "nodes=."
                )
        return
    columns = _names.named(nodes.columns, "(feature|feat)id")
    if columns and len(nodes.columns) <= 3 and is_auto(roles.features) and roles.label is None:
        raise ValueError(
            f"Column {columns[0]!r} suggests that {nodes.title} lists features in long form. Give "
            "it as sparse_features=, or name its columns of features with features=."
        )


def _read_weights(edges: Sheet, column: str | None) -> np.ndarray:
    if column is None:
        return np.ones(len(edges.frame))
    weights = edges.numbers(column, ", or pass weight=None")
    if (is_negative := weights < 0).any():
        raise ValueError(
            f"The weight {edges.cell(int(is_negative.argmax()), column)} is negative, and degree "
            "normalisation needs weights of 0 or more. Shift the weights, or pass weight=None to "
            "read the column as an edge attribute."
        )
    if not edges.has_header and weights.size and weights.min() > _EARLY_UNIX_TIME:
        warn(
            f"The weights in column {column} of {edges.title} look like Unix times. If they are, "
            "pass weight=None."
        )
    return weights


def _read_nodes(
    nodes: Sheet | None, id_column: str | None, roles: Roles, categorical: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the features and the labels."""
    if nodes is None:
        return pd.DataFrame(), pd.DataFrame()
    labels = _roles.read_labels(nodes, roles.label, categorical)
    taken = {id_column: "the node id"} | dict.fromkeys(labels, "a label")
    features = _roles.read_attributes(nodes, "features", roles.features, taken, categorical)
    if is_auto(roles.features) and (suspects := _names.named(features, _names.LABEL)):
        warn(
            f"Column {suspects[0]!r} of {nodes.title} became a feature. If it is what you will "
            f"predict, it leaks into the embedding: set it aside with label={suspects[0]!r}."
        )
    return features, labels
