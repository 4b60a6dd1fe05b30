"""SMILES strings as packed molecular graphs, by ogb's featuriser."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from skgcl._graphs import GraphArrays, PackedGraphs
from skgcl.preprocessing._ogb import import_ogb

_PLACEHOLDER = "*"  # One atom of no element.
_PER_JOB = 2000  # About a second's work.


class _Molecule(NamedTuple):
    atoms: np.ndarray
    edges: np.ndarray
    bonds: np.ndarray


def require_rdkit() -> None:
    """Say what to install if rdkit is missing."""
    try:
        import rdkit  # noqa: F401
    except ImportError as error:
        raise ImportError(
            'Reading SMILES needs rdkit. Install it with: pip install "skgcl[chem]"'
        ) from error


def read_smiles(
    values: Sequence[Any], n_jobs: int | None = None
) -> tuple[PackedGraphs, dict[int, str]]:
    """Return a graph for each value, and why each one that got a placeholder is invalid."""
    require_rdkit()
    chunks = [values[start : start + _PER_JOB] for start in range(0, len(values), _PER_JOB)]
    parallel = Parallel(n_jobs if len(chunks) > 1 else 1)
    results = list(chain.from_iterable(parallel(delayed(_read_each)(chunk) for chunk in chunks)))
    faults = {row: result for row, result in enumerate(results) if isinstance(result, str)}
    (placeholder,) = _read_each([_PLACEHOLDER])
    molecules = [placeholder if row in faults else result for row, result in enumerate(results)]
    atoms, edges, bonds = zip(*molecules, strict=True)
    joined = GraphArrays(
        np.concatenate(edges, axis=1),
        sum(map(len, atoms)),
        np.concatenate(atoms),
        edge_attr=np.concatenate(bonds),
        categorical_features=True,
        categorical_edge_attr=True,
    )
    packed = PackedGraphs.from_joined(joined, list(map(len, atoms)), list(map(len, bonds)))
    return packed, faults


def _read_each(values: Sequence[Any]) -> list[Any]:
    from rdkit import rdBase

    with rdBase.BlockLogs():
        return [_read(value) for value in values]


def _read(value: Any) -> _Molecule | str:
    """Return the molecule, or the reason that there is none."""
    if not isinstance(value, str):
        is_missing = pd.isna(value) is True
        return "it is missing" if is_missing else f"its type is {type(value).__name__}, not str"
    if not (smiles := value.strip()):
        return "it is empty"
    # rdkit would accept the next two, and read only a part.
    if len(smiles.split()) > 1:
        return "it has a space inside, and what follows would be lost"
    if not (smiles.isascii() and smiles.isprintable()):
        return "it has a character that is not printable ASCII"
    return _parse(smiles)


# Folds and candidates of a search ask for the same molecules. A drug takes about 1.3 kB here.
@lru_cache(maxsize=2**16)
def _parse(smiles: str) -> _Molecule | str:
    from rdkit import Chem

    try:
        graph = import_ogb("ogb.utils.mol").smiles2graph(smiles)
    except AttributeError:  # ogb goes on with the None that rdkit returns.
        if Chem.MolFromSmiles(smiles) is not None:
            raise
        unchecked = Chem.MolFromSmiles(smiles, sanitize=False)
        problems = () if unchecked is None else Chem.DetectChemistryProblems(unchecked)
        return f"rdkit says: {problems[0].Message().strip()}" if problems else "its syntax is wrong"
    return _Molecule(
        graph["node_feat"].astype(np.uint8),
        graph["edge_index"].astype(np.int32),
        graph["edge_feat"].astype(np.uint8),
    )
