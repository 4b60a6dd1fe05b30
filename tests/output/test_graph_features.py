"""A row of columns for each whole graph."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import skgcl
from skgcl import GCL, FeaturePropagation, FineTunedRegressor, GraphCL, Graphs
from skgcl.evaluation import linear_evaluation, random_split
from skgcl.preprocessing import SmilesToGraph
from tests.helpers import quick

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.integers(3, 9, 90)
TABLE = pd.DataFrame({"kelvin": RANDOM.normal(300, 20, 90), "solvent": RANDOM.choice([*"ab"], 90)})
Y = (SIZES / 2 + (TABLE["kelvin"] - 300) / 10 + 2 * (TABLE["solvent"] == "a")).to_numpy()


def paths(features=TABLE):
    return Graphs([nx.path_graph(size) for size in SIZES], features=features)


@pytest.mark.parametrize("cls", [GCL, GraphCL])
def test_the_columns_join_the_embedding(cls):
    model = make_pipeline(quick(cls, n_components=16), Ridge(0.1))
    assert cross_val_score(model, paths(), Y, cv=3).mean() > 0.95
    assert cross_val_score(model, paths(None), Y, cv=3).mean() < 0.3


def test_they_follow_every_selection_and_are_stored(tmp_path):
    X = paths()
    some = pickle.loads(pickle.dumps(Graphs(X[10:][[5, 0]])))
    assert some.features["kelvin"].to_dict() == TABLE["kelvin"][[15, 10]].to_dict()
    skgcl.save(model := quick(GCL).fit(X), tmp_path / "model")
    assert_allclose(
        skgcl.load(tmp_path / "model").transform(some), model.transform(X)[[15, 10]], atol=1e-5
    )
    other = Graphs(X[[3, 1]], features=[[1.0], [2.0]])
    assert other.ids.tolist() == [3, 1]
    assert other[::-1].features.tolist() == [[2], [1]]


def test_other_columns_share_the_training_but_not_the_fit(trainings, tmp_path):
    X, model = paths(None), quick(GCL, memory=tmp_path)
    one, other = (
        model.fit_transform(Graphs(X, features=t)) for t in (TABLE, TABLE[["kelvin"]] ** 9)
    )
    assert len(trainings) == 1
    assert not np.allclose(one, other, atol=1e-2)


def test_wide_and_sparse_columns_are_narrowed():
    marks = sp.csr_array((np.ones(90), (range(90), 40 * (np.arange(90) % 3))), (90, 200))
    rows, y = quick(GCL).fit_transform(paths(marks)), np.arange(90) % 3
    assert Ridge(0.1).fit(rows, y).score(rows, y) > 0.95


@pytest.mark.parametrize("share", [0, 1])
def test_fine_tuning_tells_copies_apart_by_their_columns(share):
    X, model = (
        paths(),
        FineTunedRegressor(quick(GCL), max_epochs=60 * share, learning_rate=0.02, random_state=0),
    )
    model.fit(X[:70], Y[:70])._tuned.share = share
    assert model.score(X[70:], Y[70:]) > 0.7


@pytest.mark.parametrize("is_in_a_pipeline", [False, True])
def test_the_baselines_get_them_too(is_in_a_pipeline):
    splits, model = random_split(90, 1, train_size=0.7, test_size=0.2), quick(GCL)
    model = make_pipeline(model, "passthrough") if is_in_a_pipeline else model
    errors = linear_evaluation(model, paths(), Y, splits=splits)["mae_mean"]
    assert {"raw features", "WeisfeilerLehman", "trees on plain features"} < {*errors.index}
    assert errors.drop("constant guess").max() < errors["constant guess"] / 2


def test_columns_are_never_dropped_in_silence():
    model = quick(GCL).fit(paths())
    with pytest.raises(ValueError, match=r"\['kelvin', 'solvent'\], and X has none"):
        model.transform(list(paths()))
    with pytest.raises(ValueError, match=r"lacks the features of whole graphs \['solvent'\]"):
        model.transform(paths(TABLE[["kelvin"]]))
    with pytest.warns(UserWarning, match="whole graphs are not used"):
        quick(GCL).fit(paths(None)).transform(paths())
    for other in (FeaturePropagation(), quick(GCL, scale_output=False)):
        with pytest.warns(UserWarning, match="whole graphs are not used"):
            other.fit(paths())


def test_constant_columns_and_labels_among_them_are_named():
    with pytest.warns(UserWarning, match=r"\['bar'\] are the same for all graphs"):
        quick(GCL).fit(paths(TABLE.assign(bar=1.0)))
    for model in (quick(GCL), FineTunedRegressor(quick(GCL), max_epochs=0)):
        with pytest.warns(UserWarning, match="'answer' of the graphs equals y"):
            model.fit(paths(TABLE.assign(answer=Y)), Y)


def test_rows_that_do_not_fit_the_graphs_are_named():
    with pytest.raises(ValueError, match=r"shape \(89, 2\), but there are 90 graphs"):
        paths(TABLE[1:])
    with pytest.raises(ValueError, match="Pass a DataFrame"):
        paths(TABLE["solvent"].tolist())
    with pytest.warns(UserWarning, match="ids in another order"):
        paths(TABLE.sample(frac=1, random_state=0))


def test_a_table_of_molecules_and_conditions_goes_through_a_pipeline():
    pytest.importorskip("rdkit")
    table = TABLE.assign(smiles=["".join(RANDOM.choice([*"CN"], size)) for size in SIZES])
    model = make_pipeline(SmilesToGraph(column="SMILES"), quick(GCL, n_components=16), Ridge(0.1))
    assert model.fit(table[:60], Y[:60]).score(table[60:].iloc[:, ::-1], Y[60:]) > 0.95
    with pytest.raises(ValueError, match=r"column='SMILES', but X has \['kelvin'"):
        model.predict(TABLE)


def test_the_trees_find_a_column_among_the_fingerprints():
    pytest.importorskip("rdkit")
    smiles = [
        f"{a}{'C' * n}{b}"
        for a in ("O", "N", "c1ccccc1")
        for b in ("F", "Cl", "Br", "S")
        for n in range(1, 9)
    ]
    table = pd.DataFrame({"smiles": smiles, "x": np.random.default_rng(0).normal(size=96)})
    X, splits = (
        SmilesToGraph(column="smiles").fit_transform(table),
        random_split(96, 1, train_size=0.4, test_size=0.5),
    )
    scores = linear_evaluation(quick(GCL), X, table["x"] > 0, splits=splits)
    assert scores.loc["trees on plain features", "accuracy_mean"] > 0.85
