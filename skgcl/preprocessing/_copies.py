"""Which samples are copies of one another, so that a split can keep them together."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import ColumnSet, Table, as_frame
from skgcl._graph import PackedGraphs, cut, has_constant_features, is_collection, pack
from skgcl._utils.imports import is_a
from skgcl._utils.messages import silenced
from skgcl.preprocessing._molecules import are_placeholders, read_smiles, skeleton

_CELLS_TO_TRY = 20
_LONGEST_CODE = 3  # A column of grades or of countries may be valid SMILES by chance.
_FIRST_ROUNDS = 3


def find_copies(X: Any) -> np.ndarray | None:
    """Return a number for each sample that only its copies share, or None if there are none.

    X may be graphs or molecules, or a table with columns of them. A table's rows are copies if
    all those columns agree.
    """
    X = as_frame(X)
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "OU":
        X = pd.DataFrame(X)
    if isinstance(X, pd.DataFrame):
        columns = [cells for _, cells in X.items() if cells.dtype.kind == "O"]
        found = [_as_packed(cells, is_alone=X.shape[1] == 1) for cells in columns]
    else:
        found = [_as_packed(X, is_alone=True)]
    if not (keys := [copies_among(packed) for packed in found if packed is not None]):
        return None
    groups = _numbered(*keys)
    return groups if groups.max() + 1 < len(groups) else None


def copies_among(packed: PackedGraphs) -> np.ndarray:
    """Return a number for each graph, shared by those that differ only in their nodes' order.

    Weisfeiler-Lehman colours never miss a copy. The rare other graphs that they join look alike
    to message passing too. Molecules are compared by their skeletons.

    Graphs without features coincide by chance, and are never copies.
    """
    own = np.arange(packed.n_graphs)
    if not packed.graph.n_features or (
        has_constant_features(packed.graph) and not packed.graph.edge_columns.width
    ):
        return own
    keys = _hashes(packed, _FIRST_ROUNDS)
    if len(tied := np.flatnonzero(pd.Index(keys).duplicated(keep=False))):
        keys[tied] = _hashes(cut(packed, tied), np.diff(packed.boundaries)[tied].max())
    return _numbered(keys, np.where(are_placeholders(packed), own, -1))


def _as_packed(cells: Any, is_alone: bool) -> PackedGraphs | None:
    if not sp.issparse(cells) and is_collection(cells):
        with silenced():  # The fit on them gives any due warning.
            return pack(cells) if len(cells) else None
    is_column = isinstance(cells, list | tuple | pd.Series | pd.Index | np.ndarray)
    if not is_column and not is_a(cells, "polars.Series"):
        return None
    cells = list(cells)
    texts = [cell for cell in cells if isinstance(cell, str) or is_a(cell, "rdkit.Chem.Mol")]
    if not texts or find_spec("rdkit") is None:
        return None
    some = texts[:: len(texts) // _CELLS_TO_TRY + 1]
    packed, faults = read_smiles(some)
    are_codes = not is_alone and np.diff(packed.boundaries).max() <= _LONGEST_CODE
    return None if are_codes or 2 * len(faults) > len(some) else read_smiles(cells)[0]


def _hashes(packed: PackedGraphs, n_rounds: int) -> np.ndarray:
    """Hash each graph by its nodes' colours, refined until they tell no more nodes apart."""
    graph, boundaries = packed
    (sources, targets), n_colors = graph.edge_index, 0
    is_counted, totals = np.ones(graph.n_nodes, bool), np.zeros(packed.n_graphs, np.uint64)
    if (molecules := skeleton(graph)) is None:
        colors = _row_hashes(graph.node_columns, graph.n_nodes)
        links = _row_hashes(graph.edge_columns, graph.n_edges) + _mixed(graph.edge_weight)
    else:
        is_counted, atoms, bonds, summands = molecules
        colors, is_kept = _row_hashes(ColumnSet(atoms), len(atoms)), is_counted[sources]
        sources, targets, links = sources[is_kept], targets[is_kept], _mixed(bonds[is_kept])
        sums = np.add.reduceat(summands, boundaries[:-1])
        totals = _row_hashes(ColumnSet(sums), len(sums))
    for _ in range(n_rounds):
        refined = _mixed(colors)
        np.add.at(refined, targets, _mixed(colors[sources] + links))
        colors = _mixed(refined)
        if n_colors == (n_colors := len(pd.unique(colors))):
            break
    return np.add.reduceat(colors * is_counted, boundaries[:-1]) + totals


def _row_hashes(columns: ColumnSet, n_rows: int) -> np.ndarray:
    hashes = np.zeros(n_rows, np.uint64)
    for part in columns.parts.values():
        blocks = [part]
        if isinstance(part, Table):
            blocks = [np.nan_to_num(part.cells, nan=np.inf), part.sparse]
        for cells in map(sp.coo_array, blocks):
            cells.eliminate_zeros()
            hashes = _mixed(hashes)
            np.add.at(hashes, cells.row, _mixed(_mixed(cells.col) + 3 * _mixed(cells.data)))
    return hashes


def _mixed(values: np.ndarray) -> np.ndarray:
    """Scramble numbers, so that sums of the results seldom collide. pandas leaves a 0 as it is."""
    return pd.util.hash_array(pd.util.hash_array(values) + np.uint64(1))


def _numbered(*keys: np.ndarray) -> np.ndarray:
    return pd.MultiIndex.from_arrays(keys).factorize()[0]
