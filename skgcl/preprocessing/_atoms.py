"""Single atoms: hiding them from a model, and finding them in the molecule that a user gave."""

from typing import Any

import numpy as np

from skgcl._columns import ColumnSet, to_dense
from skgcl._graph import PackedGraphs, derive
from skgcl.preprocessing._molecules import ELEMENT, NO_ELEMENT
from skgcl.preprocessing._rebuilding import formulas

_MOST_MATCHES = 1000


def with_atoms_masked(packed: PackedGraphs, atoms: np.ndarray) -> PackedGraphs:
    """Give atoms an unknown element, and keep their other codes.

    Cutting one out of an aromatic ring would leave no valid molecule, and so no descriptors.
    """

    def masked(values: Any) -> Any:
        if values is not None:
            (values := np.array(to_dense(values)))[atoms, ELEMENT] = NO_ELEMENT
        return values

    columns = packed.graph.node_columns
    columns = ColumnSet.of(masked(columns.values), masked(columns.fallback), are_codes=True)
    return packed._replace(graph=derive(packed.graph, node_columns=columns))


def as_given(value: Any, graph: PackedGraphs) -> Any:
    """Return RDKit's molecule for what a graph was read from, or failing that for the graph."""
    from rdkit import Chem, rdBase

    if isinstance(value, str):
        read = Chem.MolFromInchi if value.lstrip().startswith("InChI=") else Chem.MolFromSmiles
        with rdBase.BlockLogs():
            value = read(" ".join(value.split()))
    return value if isinstance(value, Chem.Mol) else next(formulas(graph)).molecule()


def given_places(value: Any, graph: PackedGraphs) -> np.ndarray:
    """Return the number of each of a graph's atoms in the molecule that it was read from.

    They differ where salts were stripped, and for all input that is rewritten as a SMILES first.
    """
    from rdkit import Chem

    given, read = as_given(value, graph), next(formulas(graph)).molecule()
    same = np.arange(graph.graph.n_nodes)
    if given is None or read is None:
        return same
    any_bonds: Any = Chem.AdjustQueryParameters.NoAdjustments()
    any_bonds.makeBondsGeneric = True
    for query in (read, Chem.AdjustQueryProperties(read, any_bonds)):
        if matches := given.GetSubstructMatches(query, uniquify=False, maxMatches=_MOST_MATCHES):
            break
    else:
        return same

    def states(molecule: Any) -> np.ndarray:
        return np.array([(a.GetTotalNumHs(True), a.GetFormalCharge()) for a in molecule.GetAtoms()])

    # A match overlooks hydrogens and charges, which tell the two nitrogens of an imidazole apart.
    places = np.array(matches)
    n_alike = (states(given)[places] == states(read)).sum(axis=(1, 2))
    return places[np.lexsort([(places == same).sum(axis=1), n_alike])[-1]]
