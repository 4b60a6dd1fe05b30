"""What chemists describe a molecule by: RDKit's descriptors, fingerprints and scaffolds."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np

from skgcl._graph import PackedGraphs
from skgcl._utils.messages import warn
from skgcl.preprocessing._molecules import require_rdkit
from skgcl.preprocessing._rebuilding import Formula, formulas
from skgcl.preprocessing._salts import parent

# The slowest take half of the time and add nothing. The last two read stereochemistry.
_LEFT_OUT = r"qed|BCUT.*|BertzCT|(Avg)?Ipc|Chi[34][nv]|Kappa3|BalabanJ|SPS|.*StereoCenters"
_RADIUS, _N_BITS = 2, 2048
_MANY_ATOMS = 1000  # The time grows with their cube, and is about 5 s here.


def descriptor_names() -> tuple[str, ...]:
    """Return those that a new fit takes."""
    return tuple(name for name in _functions() if not re.fullmatch(_LEFT_OUT, name))


def descriptors(packed: PackedGraphs, names: tuple[str, ...]) -> np.ndarray:
    """Return a row for each molecule, with NaN where RDKit gives no number."""
    if lacking := [name for name in names if name not in _functions()]:
        raise ImportError(
            f"This model reads the descriptor {lacking[0]!r}, which the installed rdkit lacks. "
            "Install the version that it was fitted with, or fit again."
        )
    if (size := np.diff(packed.boundaries).max()) > _MANY_ATOMS:
        warn(
            f"A molecule has {size:,} atoms, and its descriptors may take minutes. Leave it out, "
            "or fit with descriptor_weight=0."
        )
    return np.stack([_described(each, names) for each in formulas(packed)])


def fingerprints(packed: PackedGraphs) -> np.ndarray:
    """Return each molecule's folded Morgan counts."""
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    count = GetMorganGenerator(radius=_RADIUS, fpSize=_N_BITS).GetCountFingerprintAsNumPy
    counts = np.zeros((packed.n_graphs, _N_BITS), np.uint8)
    for row, formula in zip(counts, formulas(packed), strict=True):
        if (molecule := formula.molecule()) is not None:
            row[:] = count(molecule).clip(max=255)
    return counts


def murcko_scaffolds(packed: PackedGraphs) -> np.ndarray:
    """Return the SMILES of each molecule's rings and linkers, without any counter-ion."""
    from rdkit import Chem, rdBase
    from rdkit.Chem.Scaffolds.MurckoScaffold import GetScaffoldForMol

    def scaffold(molecule: Any) -> str:
        if molecule is None:
            return ""
        return Chem.MolToSmiles(GetScaffoldForMol(parent(molecule)), isomericSmiles=False)

    with rdBase.BlockLogs():
        return np.array([scaffold(each.molecule()) for each in formulas(packed)], object)


@cache
def _functions() -> dict[str, Callable[[Any], float]]:
    require_rdkit()
    from rdkit.Chem import Descriptors

    return dict(Descriptors.descList)


# Folds, baselines and a transform after a fit ask for the same molecules, of 1.3 kB each.
@lru_cache(maxsize=2**16)
def _described(formula: Formula, names: tuple[str, ...]) -> np.ndarray:
    from rdkit import rdBase

    values, functions = np.full(len(names), np.nan), _functions()
    if (molecule := formula.molecule()) is not None:
        with rdBase.BlockLogs():
            for place, name in enumerate(names):
                with suppress(ArithmeticError, RuntimeError, ValueError):  # Such as for a metal.
                    values[place] = functions[name](molecule)
    return np.where(np.abs(values) < 1e30, values, np.nan).astype(np.float32)
