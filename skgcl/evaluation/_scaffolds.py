"""Groups of molecules that share a core."""

from typing import Any

import numpy as np

from skgcl._graph import is_collection, pack
from skgcl.preprocessing import SmilesToGraph
from skgcl.preprocessing._internal import are_molecules, murcko_scaffolds, require_rdkit


def scaffolds(molecules: Any) -> np.ndarray:
    """Return each molecule's Bemis-Murcko scaffold, as groups for a split.

    A scaffold is the rings and the linkers between them, without side chains, stereochemistry or
    counter-ions. A split that keeps each on one side tests a model on new series of molecules.

    Parameters
    ----------
    molecules : array-like of SMILES or Mol, or Graphs
        Graphs must have ogb's features, as those of ``SmilesToGraph`` do.

    Returns
    -------
    ndarray of str, shape (n_molecules,)
        The scaffolds' SMILES, for ``GroupKFold`` or :func:`random_split`. It is empty for a
        molecule without a ring, and for a graph that is no valid molecule.

    Examples
    --------
    >>> from skgcl.evaluation import scaffolds
    >>> scaffolds(["Cc1ccccc1", "Oc1ccccc1.Cl", "NC1CCCCC1", "CCO"]).tolist()
    ['c1ccccc1', 'c1ccccc1', 'C1CCCCC1', '']
    """
    require_rdkit()
    if not is_collection(molecules):
        try:
            return murcko_scaffolds(pack(SmilesToGraph().transform(molecules)))
        except ValueError as error:
            error.add_note("That option is SmilesToGraph's, whose graphs scaffolds also takes.")
            raise
    if not are_molecules(packed := pack(molecules)):
        raise ValueError(
            "These graphs are no molecules with ogb's features, so they have no scaffolds. Pass "
            "their SMILES, or the graphs that SmilesToGraph makes."
        )
    return murcko_scaffolds(packed)
