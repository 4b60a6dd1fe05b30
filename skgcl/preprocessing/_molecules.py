"""SMILES strings as packed molecular graphs, by ogb's featuriser."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from skgcl._columns import WithFallback, to_dense
from skgcl._graph import GraphArrays, GraphRecord, PackedGraphs, derive
from skgcl._utils.cache import BoundedCache
from skgcl.preprocessing._ogb import import_ogb
from skgcl.preprocessing._racemates import as_racemate, spell
from skgcl.preprocessing._salts import without_salts

PLACEHOLDER = "*"  # One atom of no element.
_N_ATOM_CODES, _N_BOND_CODES, NO_ELEMENT = 9, 3, 118
_CHIRALITY, _STEREO = 1, 1  # Columns of ogb's atom and bond features.
ELEMENT, DEGREE, CHARGE, HYDROGENS, AROMATICITY = 0, 2, 3, 4, 7
_HYDROGEN, _CARBON, NO_CHARGE = 0, 5, 5  # ogb's codes.
_CIP_CODES = {"R": 1, "S": 2, "Z": 1, "E": 2}
_UNRANKED, _CIS_OR_TRANS = 3, (3, 4)
_R_OR_S_IN_A_RACEMATE = (3, 4)
_MAX_CIP_STEPS = 1_250_000  # About a second.
_INCHI_KEY = "(InChIKey=)?[A-Z]{14}-[A-Z]{10}-[A-Z]"
_CXSMILES = r"[!-~]+\s+\|[^|]*\|"
_SHARED = BoundedCache()
_PER_JOB = 2000  # About a second's work.


class _Molecule(NamedTuple):
    atoms: np.ndarray
    edges: np.ndarray
    bonds: np.ndarray
    hands: np.ndarray
    """Each atom's chirality by the CIP rules. ogb's depends on the order of the bonds."""


class Skeleton(NamedTuple):
    """Molecules without bond orders, and without the place of a charge or of a mobile hydrogen."""

    is_heavy: np.ndarray
    atoms: np.ndarray
    bonds: np.ndarray
    summands: np.ndarray
    """Each atom's hydrogens and charge, which count only as a molecule's totals."""


def require_rdkit() -> None:
    """Say what to install if rdkit is missing."""
    try:
        import rdkit  # noqa: F401
    except ImportError as error:
        raise ImportError(
            'Reading SMILES needs rdkit. Install it with: pip install "skgcl[chem]"'
        ) from error


def read_smiles(
    values: Sequence[Any], n_jobs: int | None = None, by_cip: bool = True, strip_salts: bool = False
) -> tuple[PackedGraphs, dict[int, str]]:
    """Return a graph for each value, and why each one that got a placeholder is invalid."""
    require_rdkit()
    chunks = [values[start : start + _PER_JOB] for start in range(0, len(values), _PER_JOB)]
    parallel = Parallel(n_jobs if len(chunks) > 1 else 1)
    jobs = (delayed(_read_each)(chunk, strip_salts) for chunk in chunks)
    results = list(chain.from_iterable(parallel(jobs)))
    faults = {row: result for row, result in enumerate(results) if isinstance(result, str)}
    (placeholder,) = _read_each([PLACEHOLDER])
    molecules = [placeholder if row in faults else result for row, result in enumerate(results)]
    atoms, edges, bonds, hands = zip(*molecules, strict=True)
    features: Any = np.concatenate(atoms)
    if by_cip:
        features = WithFallback(features.copy(), features)
        features.shown[:, _CHIRALITY] = np.concatenate(hands)
    joined = GraphArrays(
        np.concatenate(edges, axis=1),
        sum(map(len, atoms)),
        features,
        edge_attr=np.concatenate(bonds),
        categorical_features=True,
        categorical_edge_attr=True,
    )
    packed = PackedGraphs.from_joined(joined, list(map(len, atoms)), list(map(len, bonds)))
    # A search parses each fold anew for every candidate, and equal molecules are to share fits.
    cache = _SHARED.section(joblib.hash((joined[:5], packed.boundaries)))
    return packed._replace(graph=derive(packed.graph, cache=cache)), faults


def skeleton(graph: GraphRecord) -> Skeleton | None:
    """Return molecules as InChI sees them, which no spelling changes. Other graphs give None."""
    if not has_ogb_s_columns(graph):
        return None
    codes = to_dense(graph.node_columns.values).astype(np.int64)
    elements, hands, (sources, targets) = codes[:, ELEMENT], codes[:, _CHIRALITY], graph.edge_index
    if graph.node_columns.fallback is None:  # ogb's own hands follow the order of the string.
        hands = np.minimum(hands, 1)
    # An isotope of hydrogen is an atom of its own, and the others are counted on their neighbour.
    is_heavy = elements != _HYDROGEN
    counts = codes[:, HYDROGENS] + np.bincount(targets[~is_heavy[sources]], minlength=len(codes))
    bonds = graph.edge_columns.values
    return Skeleton(
        is_heavy,
        np.column_stack([elements, hands, counts * (elements == _CARBON)]),
        np.zeros(0) if bonds is None else to_dense(bonds)[:, _STEREO],
        np.column_stack([counts, codes[:, CHARGE] - NO_CHARGE]) * is_heavy[:, None],
    )


def are_placeholders(packed: PackedGraphs) -> np.ndarray:
    """Return a mask of the graphs that stand in for an invalid molecule."""
    graph, boundaries = packed
    if not has_ogb_s_columns(graph):
        return np.zeros(packed.n_graphs, bool)
    elements = to_dense(graph.node_columns.values)[boundaries[:-1], ELEMENT]
    return (np.diff(boundaries) == 1) & (elements == NO_ELEMENT)


def has_ogb_s_columns(graph: GraphRecord) -> bool:
    """Tell whether atoms and bonds have as many codes as ogb gives them."""
    widths = graph.n_features, graph.edge_columns.width or _N_BOND_CODES
    return graph.node_columns.are_codes and widths == (_N_ATOM_CODES, _N_BOND_CODES)


def _read_each(values: Sequence[Any], strip_salts: bool = False) -> list[Any]:
    from rdkit import rdBase

    with rdBase.BlockLogs():
        return [_read(value, strip_salts) for value in values]


def _read(value: object, strip_salts: bool) -> _Molecule | str:
    """Return the molecule, or the reason that there is none."""
    from rdkit import Chem

    if isinstance(value, str) and value.lstrip().startswith("InChI="):
        if (value := Chem.MolFromInchi(value.strip())) is None:
            return "rdkit cannot read this InChI"
    elif isinstance(value, str) and re.fullmatch(_INCHI_KEY, value.strip()):
        return "it is an InChIKey, which is a hash and holds no structure"
    elif isinstance(value, str) and re.fullmatch(_CXSMILES, value.strip()):
        is_relative = re.search(r"[|,]r[|,]", value)  # rdkit reads past this flag.
        if (value := Chem.MolFromSmiles(" ".join(value.split()))) is None:
            return "rdkit cannot read this CXSMILES"
        value = as_racemate(value) if is_relative else value
    is_racemate = False
    if isinstance(value, Chem.Mol):
        value, is_racemate = spell(value)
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
    smiles = without_salts(smiles) if strip_salts else smiles
    return _parse_racemate(smiles) if is_racemate else _parse(smiles)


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
    atoms, bonds = (graph[key].astype(np.uint8) for key in ("node_feat", "edge_feat"))
    edges = graph["edge_index"].astype(np.int32)
    return _rank_stereo(smiles, _Molecule(atoms, edges, bonds, atoms[:, _CHIRALITY].copy()))


def _parse_racemate(smiles: str) -> _Molecule | str:
    """Give the centres with map numbers codes of their own, which no pure enantiomer has."""
    from rdkit import Chem

    if isinstance(molecule := _parse(smiles), str):
        return molecule
    is_relative = np.array([a.GetAtomMapNum() > 0 for a in Chem.MolFromSmiles(smiles).GetAtoms()])
    hands = molecule.hands.copy()
    for pure, racemic in zip("RS", _R_OR_S_IN_A_RACEMATE, strict=True):
        hands[is_relative & (molecule.hands == _CIP_CODES[pure])] = racemic
    return molecule._replace(hands=hands)


def _rank_stereo(smiles: str, molecule: _Molecule) -> _Molecule:
    """Replace the codes that depend on how the SMILES is written by those of the CIP rules."""
    from rdkit import Chem
    from rdkit.Chem import rdCIPLabeler

    centres = np.flatnonzero(np.isin(molecule.hands, (1, 2))).tolist()
    sides = np.flatnonzero(np.isin(molecule.bonds[:, _STEREO], _CIS_OR_TRANS)).tolist()
    if not centres and not sides:
        return molecule
    parsed = Chem.MolFromSmiles(smiles)
    with suppress(RuntimeError):  # A cage may have too many paths to rank.
        rdCIPLabeler.AssignCIPLabels(parsed, maxRecursiveIterations=_MAX_CIP_STEPS)

    def code(part: Any) -> int:
        return _CIP_CODES.get(part.GetPropsAsDict().get("_CIPCode", "").upper(), _UNRANKED)

    molecule.hands[centres] = [code(parsed.GetAtomWithIdx(atom)) for atom in centres]
    molecule.bonds[sides, _STEREO] = [code(parsed.GetBondWithIdx(edge // 2)) for edge in sides]
    return molecule
