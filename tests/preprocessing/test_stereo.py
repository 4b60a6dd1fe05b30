"""One molecule gets one row, and a stereoisomer another."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgcl import GRACE
from skgcl._cli import main
from skgcl._features import FeatureInput
from skgcl.preprocessing import SmilesToGraph
from skgcl.preprocessing._internal import find_copies
from tests.helpers import quick

Chem = pytest.importorskip("rdkit.Chem")

ISOMERS = [
    *("N[C@@H](C)C(=O)O", "N[C@H](C)C(=O)O", "NC(C)C(=O)O"),
    *("C[C@H]1CC[C@@H](C)CC1", "C[C@H]1CC[C@H](C)CC1", "C/C=C/CO", "C/C=C\\CO"),
]
read = SmilesToGraph().transform


@pytest.fixture(scope="module")
def model():
    return quick(GRACE, n_components=32).fit(read(ISOMERS))


def test_spellings_agree_and_isomers_differ(model):
    rows, molecules = model.transform(read(ISOMERS)), list(map(Chem.MolFromSmiles, ISOMERS))
    assert np.sort(np.abs(rows[:, None] - rows).max(axis=2))[:, 1].min() > 1e-3
    others = [Chem.MolToRandomSmilesVect(each, 4, randomSeed=1) for each in molecules]
    forms = [*zip(*others, strict=True), molecules, list(map(Chem.AddHs, molecules))]
    for form in [*forms, list(map(Chem.MolToInchi, molecules))]:
        assert_allclose(model.transform(read(form)), rows, atol=1e-3)


RACEMATES = [
    "OC(=O)[C@H](C)c1ccccc1 |&1:3|",
    "C[C@H](N)[C@H](O)CC |&1:1,3|",
    "C[C@H](N)[C@@H](O)CC |&1:1,3|",
    "C[C@H](N)[C@@H](O)C[C@H](C)Br |o1:1,3,a:6|",
    "C[C@H](O)[C@H](F)C[C@H](F)[C@@H](O)C |&1:1,3,&2:6,8|",
]


def drawings(text):
    """Yield a racemate with its first group mirrored or not, in each form that is read."""
    for is_mirrored in (False, True):
        molecule = Chem.MolFromSmiles(text)
        group = next(g for g in molecule.GetStereoGroups() if "ABS" not in str(g.GetGroupType()))
        for atom in group.GetAtoms() if is_mirrored else ():
            molecule.GetAtomWithIdx(atom.GetIdx()).InvertChirality()
        yield from (molecule, Chem.AddHs(molecule), Chem.MolToCXSmiles(molecule))
        yield Chem.RenumberAtoms(molecule, list(range(molecule.GetNumAtoms()))[::-1])
        yield Chem.MolFromMolBlock(Chem.MolToV3KMolBlock(molecule))


def test_a_racemate_is_one_molecule_however_it_is_drawn():
    forms = [form for text in RACEMATES for form in drawings(text)]
    assert_array_equal(find_copies(forms), np.repeat(range(5), 10))


def test_a_racemate_is_no_pure_enantiomer():
    pure = [text.split()[0] for text in RACEMATES]
    mirrored = [text.replace("@@", "!").replace("@", "@@").replace("!", "@") for text in pure]
    assert find_copies(RACEMATES + pure + mirrored) is None


@pytest.mark.parametrize(
    ("drawn", "plain"),
    [
        ("F[C@H](Cl)CC |&1:1|", "FC(Cl)CC"),
        ("F[C@H](Cl)[C@H](O)C |&1:1,o1:3|", "FC(Cl)C(O)C"),
        ("F[C@H](Cl)CC |a:1|", "F[C@H](Cl)CC"),
        ("C[C@H](O)[C@H](O)C |&1:1,3|", "C[C@H](O)[C@H](O)C"),
    ],
    ids=["one centre", "two groups", "absolute", "meso"],
)
def test_a_group_that_says_nothing_more_gives_the_plain_molecule(drawn, plain):
    assert find_copies([drawn, plain]).tolist() == [0, 0]


def test_an_older_model_reads_ogb_s_codes():
    old = SmilesToGraph(chirality="ogb").transform(ISOMERS)
    model = quick(GRACE).fit(old)
    expected = model.transform(old)
    assert not np.allclose(model.transform(read(ISOMERS)), expected, atol=1e-3)
    encoding = model._fitted.encoding
    older = replace(encoding.find(FeatureInput), reads_fallback_codes=True)
    model._fitted.encoding = replace(encoding, blocks=(older,))
    for X in (read(ISOMERS), read(ISOMERS * 2)[:7], list(read(ISOMERS))):
        assert_array_equal(model.transform(X), expected)


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("a.smi", "SMILES Name\nCCO ethyl alcohol\nCC#N x\n", ["ethyl alcohol", "x"]),
        ("a.smi", "CCO ethyl alcohol\nCCN 1,2-x y\n", ["ethyl alcohol", "1,2-x y"]),
        (
            "a.csv",
            "Assay ID,Molecule ID,smiles\n1,m1,CCO\n2,m1,CCO\n3,m2,CCN\n",
            ["m1", "m1", "m2"],
        ),
    ],
)
def test_the_command_takes_the_molecule_s_own_name(name, text, ids, tmp_path):
    (tmp_path / name).write_text(text)
    flags = ["--smiles", "smiles", "--method", "featurepropagation", "-o", str(tmp_path / "o.csv")]
    assert main(["embed", str(tmp_path / name), *flags]) == 0
    assert pd.read_csv(tmp_path / "o.csv")["id"].tolist() == ids
