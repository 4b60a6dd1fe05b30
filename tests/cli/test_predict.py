"""What `skgcl predict` and `skgcl evaluate` make of labels."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import skgcl
from skgcl import Graph
from skgcl._cli import main
from skgcl.inspection import explain

QUICK = "--dimensions 8 --epochs 1"
PREDICT = f"predict edges.csv --nodes nodes.csv {QUICK} -o out.csv"
EVALUATE = "evaluate edges.csv --nodes nodes.csv --method featurepropagation --splits 3"
LONG = 2**62 + 1


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("skgcl._tasks.tuning._model._STEPS_ON_NODES", 1)
    monkeypatch.setattr("skgcl._tasks.tuning._model._STEPS_ON_GRAPHS", 1)

    def run(command, status=0):
        assert main(shlex.split(command)) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


def write(size=12, ends=("source", "target"), id="id", n_blank=2, **labels):
    """Write nodes whose feature tells odd from even. Labels repeat, and the last are blank."""
    ids = np.arange(size)
    pd.DataFrame({ends[0]: ids, ends[1]: np.roll(ids, 2)}).to_csv("edges.csv", index=False)
    nodes = pd.DataFrame({id: ids, "x": ids % 2 + ids / 1000})
    for name, values in labels.items():
        nodes[name] = pd.Series(np.resize(np.array(values, object), size - n_blank), dtype=object)
    nodes.to_csv("nodes.csv", index=False)


def written():
    return pd.read_csv("out.csv", dtype=str, keep_default_na=False)


def test_each_task_gives_its_own_classes_and_their_probabilities(run):
    tasks = {"pet": ["=cat", "dog"], "n": [0, 1], "code": [LONG, LONG + 1], "huge": [10**22, 5]}
    write(**tasks)
    run(f"{PREDICT} --label pet,n,code,huge")
    table = written()
    assert list(table)[:5] == [
        "id",
        "prediction_pet",
        "probability_pet",
        "prediction_n",
        "probability_n",
    ]
    for name, (even, odd) in tasks.items():
        assert table[f"prediction_{name}"].str.lstrip("'").tolist() == [str(even), str(odd)]
        chances = table[[f"probability_{name}_{even}", f"probability_{name}_{odd}"]].astype(float)
        assert chances.sum(axis=1).tolist() == pytest.approx([1, 1])
        assert np.diag(chances).tolist() == table[f"probability_{name}"].astype(float).tolist()


def test_whole_numbers_without_a_blank_are_learnt_and_stay_integers(run):
    write(n_blank=0, y=[3, 8])
    run(f"{PREDICT} --label y --save-model m")
    run("predict edges.csv --nodes nodes.csv --model m -o out.parquet")
    table = pd.read_parquet("out.parquet")
    assert list(table) == ["id", "prediction", "probability", "probability_3", "probability_8"]
    assert (table["prediction"].tolist(), table["prediction"].dtype) == ([3, 8] * 6, np.int64)


def test_only_the_labelled_type_gets_predictions_also_from_a_saved_model(run):
    write(ends=("user", "item"), id="user", y=[LONG, LONG + 1])
    told = run(f"{PREDICT} --bipartite --label y --save-model m").err
    assert "12 nodes of ['item'] get no prediction" in told
    assert written().iloc[:, :3].to_numpy().tolist() == [
        ["user", "10", str(LONG)],
        ["user", "11", str(LONG + 1)],
    ]
    again = "predict edges.csv --nodes nodes.csv --model m -o out.csv"
    run(again)
    assert written()["type"].tolist() == ["user"] * 12
    assert "no such node" in run(f"{again} --node-type item", status=1).err


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"a": [0.5, 1.5], "b": ["u", "v"]}, "'a' holds amounts and 'b' classes"),
        ({"a": [0.5, 1.5], "b": [0, 1]}, "'a' holds amounts and 'b' classes.*if all are amounts"),
        ({"a": ["<0.5", "~3", 1.25]}, "bounds such as '<0.5'.*--categorical"),
        ({"a": [">10", 1.5, 2.5]}, "'>10' in column 'a', line 2"),
    ],
)
@pytest.mark.parametrize("command", [PREDICT, EVALUATE])
def test_labels_of_no_one_kind_are_refused(run, command, labels, message):
    write(**labels)
    assert re.search(f"error: .*{message}", run(f"{command} --label {','.join(labels)}", 1).err)


def test_declared_classes_may_look_like_bounds(run):
    write(rooms=[3, ">3"])
    told = run(f"{PREDICT} --label rooms --categorical rooms").err
    assert "classes of 'rooms': '3' (5), '>3' (5)" in told
    assert "warning" not in told
    assert written()["prediction"].tolist() == ["3", ">3"]


def test_a_class_of_two_gets_a_score_and_a_class_of_one_an_explanation(run):
    write(42, two=["a"] * 38 + ["b"] * 2, one=["a"] * 39 + ["b"])
    scores, told = run(f"{PREDICT} --label two,one")
    assert "['one'] gets no score" in told
    assert re.search(r"fine-tuned +0\.\d+ +[01]\.\d+", scores)
    assert "nan" not in scores.lower()


def test_evaluate_takes_text_beside_long_integers(run):
    write(42, word=["u", "v"], code=[LONG, LONG + 1])
    scores = run(f"{EVALUATE} --label word,code --train-size 0.5").out
    assert re.search(r"raw features +1\.0000", scores)


def write_molecules(rows):
    pytest.importorskip("rdkit")
    pd.DataFrame(rows, columns=["smiles", "y"]).to_csv("assay.csv", index=False)
    return "assay.csv --smiles smiles --label y --on-invalid placeholder"


def test_invalid_molecules_neither_train_nor_get_a_prediction(run):
    rows = [("C" * size + "O", size + 0.5) for size in range(1, 7)] + [("CCCN", None)]
    run(f"predict {write_molecules(rows)} {QUICK} -o out.csv")
    (expected,) = written()["prediction"]
    flags = write_molecules([("C1C", 1000.5), *rows, ("?", None), ("N(", None)])
    run(f"predict {flags} {QUICK} --save-model m -o out.csv")
    assert written()["prediction"].tolist() == [expected, "", ""]
    run("predict assay.csv --model m -o out.csv")
    assert np.flatnonzero(written()["prediction"] == "").tolist() == [0, 8, 9]


@pytest.mark.parametrize(
    "command", ["predict -o out.csv --save-model m", "evaluate --metric rmse --train-size 0.6"]
)
def test_noise_on_copies_scores_at_chance(run, command):
    ends = [("C" * size, end) for size in range(1, 9) for end in "ONSF"]
    noise = np.resize([-1.5, 1.5], 32)[np.random.default_rng(0).permutation(32)]
    rows = [
        (text, value)
        for (chain, end), value in zip(ends, noise, strict=True)
        for text in (chain + end, end + chain, f"C({end}){chain[1:]}")
    ]
    flags = write_molecules([*rows, *[("C(", 900.5)] * 9])
    scores, told = run(f"{command} {flags} --dimensions 64 --epochs 1")
    errors = [float(each) for each in re.findall(r"(?m)^\D+(\d+\.\d+)", scores)]
    assert len(errors) >= 5
    assert 1.2 < min(errors) < max(errors) < 10
    assert "copies" in told


def test_reasons_are_those_of_explain_for_each_task(run):
    write(pet=["cat", "dog"], n=[0, 1])
    run(f"{PREDICT} --label pet,n --save-model m --reasons 3 --reasons-for 11")
    table = written().set_index("id")
    X = Graph.from_csv("edges.csv", "nodes.csv", label=["pet", "n"]).nodes.loc[[11]]
    for task in ("pet", "n"):
        expected = explain(skgcl.load("m"), X, task=task)
        names = table.filter(regex=f"reason_._{task}")
        assert names.loc["11"].tolist() == [*map(str, expected["node"]), ""]
        assert names.loc["10"].tolist() == [""] * 3
        effect = float(table.loc["11", f"effect_1_{task}"])
        assert effect == pytest.approx(expected["effect"][0], abs=1e-5)
    told = run(f"{PREDICT} --label n --reasons 1 --reasons-for 3", 1)
    assert "--reasons-for names ['3'], for which no row" in told.err
    assert "without --reasons" in run(f"{PREDICT} --label n --reasons-for 11", 1).err


def test_a_reason_is_an_atom_of_the_file_s_molecule(run):
    pytest.importorskip("rdkit")
    texts = [f"{'C' * size}{end}" for size in range(2, 12) for end in ("Cl", "O")]
    table = pd.DataFrame({"smiles": texts, "y": ["yes", "no"] * 10})
    table.loc[20], table.loc[21] = ("O.CC(Cl)CC", None), ("C(", None)
    table.to_csv("m.csv", index=False)
    options = "--strip-salts --on-invalid placeholder --reasons 1"
    run(f"predict m.csv --smiles smiles --label y {QUICK} {options} -o out.csv")
    assert written()["reason_1"].tolist() == ["Cl3", ""]


def test_a_recommendation_s_reasons_are_past_links_and_stay_text(run):
    rows = pd.DataFrame({"user": np.arange(60) % 20, "item": [f"=i{n % 13}" for n in range(60)]})
    rows.to_csv("e.csv", index=False)
    run(f"recommend e.csv --bipartite {QUICK} -k 2 --reasons 3 --reasons-for 4 -o out.csv")
    table = written().set_index("source").filter(like="reason")
    bought = sorted("'" + rows.query("user == 4")["item"])
    assert [sorted(row) for row in table.loc["4"].to_numpy()] == [bought] * 2
    assert (table.drop("4") == "").all(axis=None)
