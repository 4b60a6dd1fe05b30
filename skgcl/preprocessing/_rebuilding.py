"""RDKit's molecules, rebuilt from graphs that have ogb's columns.

All that is computed from them thus follows from the graph alone, however it was stored or cut.
"""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skgcl._columns import to_dense
from skgcl._graph import PackedGraphs, cut
from skgcl.preprocessing._molecules import (
    AROMATICITY,
    CHARGE,
    DEGREE,
    ELEMENT,
    HYDROGENS,
    NO_CHARGE,
    NO_ELEMENT,
    has_ogb_s_columns,
)

_ATOM_COLUMNS = [ELEMENT, CHARGE, HYDROGENS, AROMATICITY]
_BOND_TYPES = ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC", "ZERO")  # ogb's last is any other.
_GRAPHS_TO_TRY = 32


class Formula(NamedTuple):
    """One molecule's codes, as bytes that can key a cache."""

    atoms: bytes
    bonds: bytes

    def molecule(self) -> Any:
        """Return the molecule, or None for a placeholder and for impossible valences."""
        from rdkit import Chem, rdBase

        built = Chem.RWMol()
        atoms = np.frombuffer(self.atoms, np.uint8).reshape(-1, len(_ATOM_COLUMNS)).tolist()
        if len(atoms) == 1 and atoms[0][0] == NO_ELEMENT:
            return None
        for element, charge, n_hydrogens, is_aromatic in atoms:
            atom = Chem.Atom(element + 1 if element < NO_ELEMENT else 0)
            atom.SetFormalCharge(charge - NO_CHARGE)
            atom.SetNumExplicitHs(n_hydrogens)
            atom.SetNoImplicit(True)
            atom.SetIsAromatic(bool(is_aromatic))
            built.AddAtom(atom)
        for one, other, kind in np.frombuffer(self.bonds, np.int32).reshape(-1, 3).tolist():
            built.AddBond(one, other, Chem.BondType.names[_BOND_TYPES[kind]])
        with rdBase.BlockLogs():
            return None if Chem.SanitizeMol(built, catchErrors=True) else built.GetMol()


def formulas(packed: PackedGraphs) -> Iterator[Formula]:
    """Yield those of graphs that have ogb's columns."""
    graph, boundaries = packed
    atoms = to_dense(graph.node_columns.values)[:, _ATOM_COLUMNS].astype(np.uint8)
    values = graph.edge_columns.values
    kinds = np.zeros(graph.n_edges) if values is None else to_dense(values)[:, 0]
    bonds = np.column_stack([*graph.edge_index, kinds.clip(0, len(_BOND_TYPES) - 1)])
    bonds = bonds[bonds[:, 0] < bonds[:, 1]].astype(np.int32)
    limits = np.searchsorted(bonds[:, 1], boundaries)
    for (start, stop), own in zip(pairwise(boundaries), pairwise(limits), strict=True):
        local = bonds[slice(*own)] - np.array([start, start, 0], np.int32)
        yield Formula(atoms[start:stop].tobytes(), local.tobytes())


def are_molecules(packed: PackedGraphs) -> bool:
    """Tell whether RDKit is installed, and can rebuild most of some graphs.

    PyG's MoleculeNet has as many columns as ogb, with other codes, and fails on its valences.
    """
    if not has_ogb_s_columns(packed.graph) or find_spec("rdkit") is None:
        return False
    some = cut(packed, np.arange(packed.n_graphs)[:: packed.n_graphs // _GRAPHS_TO_TRY + 1])
    codes = to_dense(some.graph.node_columns.values)
    n_neighbors = np.diff(some.graph.incoming.indptr) + codes[:, HYDROGENS]
    if np.mean(codes[:, DEGREE] == n_neighbors) < 0.9:
        return False
    found = [each.molecule() is not None for each in formulas(some) if each.bonds]
    return 2 * sum(found) > len(found)
