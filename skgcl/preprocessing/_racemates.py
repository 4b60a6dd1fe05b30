"""One spelling for a molecule whose stereocentres are given only relative to each other."""

from itertools import compress, islice, product
from typing import Any

_MOST_ISOMERS = 1024


def spell(molecule: Any) -> tuple[str, bool]:
    """Return a SMILES, and whether its atoms with map numbers stand for both their hands.

    An AND or OR group of enhanced stereochemistry may be drawn as either mirror image. A group of
    one centre says no more than a flat drawing, and a larger one tells diastereomers apart.
    """
    from rdkit import Chem

    groups = [
        [atom.GetIdx() for atom in group.GetAtoms()]
        for group in molecule.GetStereoGroups()
        if group.GetGroupType() != Chem.StereoGroupType.STEREO_ABSOLUTE
    ]
    if not groups:
        return Chem.MolToSmiles(molecule), False
    plain = Chem.RWMol(molecule)
    plain.SetStereoGroups([])
    for atom in plain.GetAtoms():
        atom.SetAtomMapNum(0)
        if [atom.GetIdx()] in groups:
            atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    groups = [group for group in groups if len(group) > 1]
    if len(isomers := _isomers(plain, groups)) == 1:  # A meso form is its own mirror image.
        return min(isomers), False
    for group in groups:
        for place in group:
            plain.GetAtomWithIdx(place).SetAtomMapNum(1)
    return min(_isomers(plain, groups)), True


def as_racemate(molecule: Any) -> Any:
    """Put all stereocentres into one AND group, unless the molecule has groups of its own."""
    from rdkit import Chem

    centres = [place for place, _ in Chem.FindMolChiralCenters(molecule)]
    if molecule.GetStereoGroups() or not centres:
        return molecule
    mixed = Chem.RWMol(molecule)
    mixed.SetStereoGroups([Chem.CreateStereoGroup(Chem.StereoGroupType.STEREO_AND, mixed, centres)])
    return mixed.GetMol()


def _isomers(molecule: Any, groups: list[list[int]]) -> set[str]:
    """Return the canonical SMILES of each way to mirror some of the groups."""
    from rdkit import Chem

    spellings = set()
    for are_mirrored in islice(product((False, True), repeat=len(groups)), _MOST_ISOMERS):
        isomer = Chem.Mol(molecule)
        for group in compress(groups, are_mirrored):
            for place in group:
                isomer.GetAtomWithIdx(place).InvertChirality()
        # Parsing drops explicit hydrogens and stale ranks, which would change the order.
        parsed = Chem.MolFromSmiles(smiles := Chem.MolToSmiles(isomer))
        spellings.add(smiles if parsed is None else Chem.MolToSmiles(parsed))
    return spellings
