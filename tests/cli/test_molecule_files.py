"""SD files, .smi files and the columns beside a molecule."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest

from skgcl._cli._molecules import holds_molecules, read_molecules
from skgcl._graph import pack
from skgcl.exceptions import InputWarning
from skgcl.preprocessing import SmilesToGraph
from skgcl.preprocessing._internal import are_placeholders, find_copies

Chem = pytest.importorskip("rdkit.Chem")
rdDistGeom = pytest.importorskip("rdkit.Chem.rdDistGeom")

SMILES = ["N[C@@H](C)C(=O)O", "C/C=C/c1cc[nH]c1", "CC(=N)N", "C[C@H](N)[C@H](O)CC |&1:1,3|"]


def record(smiles, title="", in_3d=False, **properties):
    molecule = Chem.MolFromSmiles(smiles, sanitize=in_3d)
    if in_3d:
        rdDistGeom.EmbedMolecule(molecule := Chem.AddHs(molecule), randomSeed=1)
    elif not Chem.DetectChemistryProblems(molecule):
        molecule = Chem.MolFromSmiles(smiles)
    molecule.SetProp("_Name", title)
    items = "".join(f"> <{name}>\n{value}\n\n" for name, value in properties.items())
    return f"{Chem.MolToMolBlock(molecule)}{items}$$$$\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.sdf", **options):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
        assert holds_molecules(name)
        return read_molecules(str(tmp_path / name), options)[:3]

    return read


def assert_same(graphs, smiles):
    copies = find_copies([*graphs, *SmilesToGraph().transform(smiles)])
    assert copies.tolist() == [*range(len(smiles))] * 2


@pytest.mark.parametrize(
    ("name", "in_3d", "newline"), [("a.sdf", False, "\n"), ("A.SDF.gz", True, "\r\n")]
)
def test_records_give_the_graphs_of_their_smiles(read, name, in_3d, newline):
    text = "".join(record(each, f"m {n}", in_3d, pKa=n / 2 or "") for n, each in enumerate(SMILES))
    graphs, ids, labels = read(text.replace("\n", newline), name, label=["pka"])
    assert_same(graphs, SMILES)
    assert ids.tolist() == ["m 0", "m 1", "m 2", "m 3"]
    np.testing.assert_array_equal(labels["pKa"], [np.nan, 0.5, 1, 1.5])


def test_a_value_ends_with_its_record(read):
    text = (record("CCO", y="low") + record("CCN", y="high")).replace("\n\n$$$$", "\n$$$$")
    assert read(text, label=["y"])[2]["y"].tolist() == ["low", "high"]


def test_a_mol_file_is_one_record(read):
    assert_same(read(record("CCO").removesuffix("$$$$\n"), "a.mol")[0], ["CCO"])


@pytest.mark.parametrize(
    ("titles", "properties", "expected"),
    [
        (["", ""], [{"Catalog ID": "x1"}, {"Catalog ID": "x2"}], ["x1", "x2"]),
        (["export", "export"], [{}, {}], ["record 1", "record 2"]),
        (["ethanol", ""], [{}, {}], ["ethanol", "record 2"]),
    ],
)
def test_titles_that_name_no_molecule_give_way(read, titles, properties, expected):
    parts = zip(["CCO", "CCN"], titles, properties, strict=True)
    assert read("".join(record(s, title, **own) for s, title, own in parts))[1].tolist() == expected


def test_broken_records_are_named_and_keep_their_places(read, capfd):
    garbled = record("CCC", "garbled").replace("  3  2  0", "  x  y  0")
    text = record("CCO", "a", y=1) + garbled + record("C(C)(C)(C)(C)C", "five", y=3)
    text += record("", "empty") + record("CCN", "b", y=5)
    capfd.readouterr()
    with pytest.raises(
        ValueError, match=r"'garbled' in record 2 .*records \[2, 3, 4\].*on_invalid"
    ):
        read(text)
    with pytest.warns(InputWarning, match="placeholder"):
        graphs, ids, labels = read(text, on_invalid="placeholder", label=["y"])
    assert ids[~are_placeholders(pack(graphs))].tolist() == ["a", "b"]
    assert labels["y"].fillna(0).tolist() == [1, 0, 3, 0, 5]
    assert re.fullmatch(r"skgcl: 5 molecules .*\n", capfd.readouterr().err)


@pytest.mark.parametrize("text", ["", "smiles,y\nCCO,1\n"])
def test_what_is_no_sd_file_is_refused(read, text):
    with pytest.raises(ValueError, match="finds no molecule"):
        read(text)


def test_a_faulty_property_is_placed_by_its_record(read):
    text = "".join(record("CCO", y=value) for value in (1.5, 2.5, ">10"))
    with pytest.raises(ValueError, match="'>10' in column 'y', record 3 of"):
        read(text, label=["y"])


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_a_smi_file_keeps_its_cxsmiles_whole(read, gap):
    smiles = SMILES[::-1]
    graphs, ids, _ = read("".join(f"{s}{gap}m{n}\n" for n, s in enumerate(smiles)), "a.smi")
    assert_same(graphs, smiles)
    assert ids.tolist() == ["m0", "m1", "m2", "m3"]


def test_columns_beside_a_molecule_are_named(read, tmp_path):
    table = {"name": ["a", "b"], "smiles": ["C", "N"], "pH": [2, 7], "unused": "", "y": [0, 1]}
    pd.DataFrame(table).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.warns(InputWarning, match=r"a\.csv: \['pH'\]\."):
        read_molecules(str(path), {"smiles": "smiles", "label": ["y"]})
    with pytest.warns(InputWarning, match=r"a\.sdf: \['solvent'\]\."):
        read(record("CCO", "a", solvent="water"))
