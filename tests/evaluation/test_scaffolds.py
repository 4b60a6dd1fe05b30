"""Scaffolds and salts, in Python and in the commands."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold

from skgcl import GCL
from skgcl._cli import _evaluate, _predict_scores
from skgcl.evaluation import scaffolds
from skgcl.preprocessing import SmilesToGraph
from skgcl.preprocessing._internal import find_copies
from tests.cli.test_predict import QUICK, run  # noqa: F401
from tests.helpers import quick, small_graphs

Chem = pytest.importorskip("rdkit.Chem")
CORES = ["c1ccccc1", "C1CCCCC1", "c1ccncc1", "C1CCNC1", "c1ccsc1", "C1CC1", "C1CCOC1", "c1cnoc1"]
SMILES = [f"{'C' * n}{link}{core}" for core in CORES for n in range(1, 5) for link in "NO"]
READ = f"m.csv --smiles smiles --label y {QUICK}"


def test_scaffolds_are_rdkit_s_from_any_form():
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    texts = [*SMILES[::8], "CCO", "Cn1c(=O)ccc2ccccc21", "C[C@H]1CC[C@@H](Cc2cc[nH]n2)CC1"]
    expected = [MurckoScaffoldSmiles(each) for each in texts]
    for molecules in (
        pd.Series(texts),
        [*map(Chem.MolFromSmiles, texts)],
        SmilesToGraph().transform(texts),
    ):
        assert scaffolds(molecules).tolist() == expected
    assert len([*GroupKFold(3).split(texts, groups=scaffolds(texts))]) == 3
    assert scaffolds(["NC1CC1.Cc1ccc(S(=O)(=O)O)cc1"]).tolist() == ["C1CC1"]


def test_other_graphs_and_invalid_strings_have_no_scaffold():
    with pytest.raises(ValueError, match="no molecules with ogb's features"):
        scaffolds(small_graphs()[0])
    with pytest.raises(ValueError, match="'C1C' in row 1 is invalid"):
        scaffolds(["C", "C1C"])


@pytest.mark.parametrize(
    ("salt", "parent"),
    [
        ("CC(=O)[O-].[Na+]", "CC(=O)O"),
        ("C[C@H]([NH3+])c1ccccc1.[Cl-].O", "C[C@H](N)c1ccccc1"),
        ("NC1CC1.Cc1ccc(S(=O)(=O)O)cc1", "NC1CC1"),
        ("C[NH3+].[O-]S(=O)(=O)c1ccccc1", "CN"),
        ("Cn1ccnc1.Cc1ccccc1", "Cn1ccnc1"),
        ("CCC(=O)O[Na]", "CCC(=O)O"),
        ("CCCC[N+](C)(C)C.[Br-]", "CCCC[N+](C)(C)C"),
    ],
)
def test_a_stripped_salt_is_its_parent(salt, parent):
    assert find_copies(SmilesToGraph().transform([salt, parent])) is None
    one, other = SmilesToGraph(strip_salts=True).transform([salt, parent])
    assert sorted(one.features.tolist()) == sorted(other.features.tolist())
    assert other.n_nodes == Chem.MolFromSmiles(parent).GetNumAtoms()


def test_a_model_of_stripped_salts_warns_of_whole_ones():
    model = quick(GCL).fit(SmilesToGraph(strip_salts=True).transform(SMILES)[:40])
    model.transform(SmilesToGraph(strip_salts=True).transform(["N[Pt](N)(Cl)Cl"]))
    with pytest.warns(UserWarning, match="read with strip_salts=False"):
        model.transform(SmilesToGraph().transform(SMILES))


def write():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"smiles": SMILES, "kelvin": random.normal(300, 20, 64)})
    table = table.assign(y=table["kelvin"] / 10, lab=random.choice([*"abcdefgh"], 64))
    table["day"] = (
        pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(40, size=64), "D")
    ).strftime("%Y-%m-%d")
    table.assign(y=table["y"].where(table.index < 60)).to_csv("m.csv", index=False)
    return table


@pytest.mark.parametrize("command", ["evaluate --train-size 0.6", "predict -o out.csv"])
@pytest.mark.parametrize("flag", ["--by-scaffold", "--by-group lab", "--by-time day"])
def test_the_commands_keep_scaffolds_groups_and_times_apart(run, monkeypatch, command, flag):  # noqa: F811
    table, seen = write(), []

    def record(model, X, y, splits, **options):
        seen.extend([splits] if hasattr(splits, "test") else splits)
        assert np.size(y) == len(X)
        return pd.DataFrame(
            {f"{m}_{s}": [0.0] for m in options["metrics"] or "m" for s in ("mean", "std")}
        )

    for module in (_evaluate, _predict_scores):
        monkeypatch.setattr(module, "linear_evaluation", record)
    run(f"{command} {READ} --features none {flag}")
    keys = scaffolds(SMILES) if flag == "--by-scaffold" else table[flag.split()[1]].to_numpy()
    assert seen
    for train, valid, test in seen:
        assert_array_equal(np.sort([*train, *valid, *test]), range(60))
        assert not {*keys[train], *keys[valid]} & {*keys[test]}
        assert "time" not in flag or max(keys[train]) < min(keys[valid]) < min(keys[test])


def test_predict_uses_conditions_and_writes_intervals_also_from_a_stored_model(run):  # noqa: F811
    table = write()
    scores, told = run(f"predict {READ} --features kelvin --strip-salts --save-model m -o out.csv")
    errors = dict(re.findall(r"^(\w.*?) +(\d\.\d+) ", scores, re.MULTILINE))
    assert float(errors["fine-tuned"]) < float(errors["constant guess"]) / 3
    assert "90% intervals held" in told
    first = pd.read_csv("out.csv")
    assert list(first)[1:] == ["prediction", "lower", "upper"]
    table[60:].assign(smiles=table["smiles"] + ".Cl").to_csv("new.csv", index=False)
    run("predict new.csv --model m --coverage 0.5 -o out.csv")
    second = pd.read_csv("out.csv")
    assert second["prediction"].to_numpy() == pytest.approx(first["prediction"], abs=1e-3)
    assert ((first["lower"] < second["lower"]) & (second["lower"] < second["upper"])).all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--by-time lab", "must hold numbers or dates"),
        ("--by-group y", "is a label"),
        ("--by-group nope", "--by-group 'nope'"),
        ("--by-group lab --features lab", "is among --features"),
        ("--coverage 90", "--coverage must be"),
    ],
)
def test_faulty_flags_are_named(run, flags, message):  # noqa: F811
    write()
    assert message in run(f"predict {READ} {flags} -o out.csv", status=1).err
