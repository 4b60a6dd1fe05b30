"""On random edges or labels, every score is at chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_val_score

import skgcl
from skgcl._cli import main
from skgcl.evaluation import (
    ForwardSplit,
    linear_evaluation,
    link_evaluation,
    random_split,
    split_edges,
)
from tests.invariants import catalog

pytestmark = pytest.mark.filterwarnings(
    "ignore:X is a table|The (features|edge attributes) .*are not used"
)
ONE_GRAPH = [name for name in catalog.GRAPHS if isinstance(catalog.make(name), catalog.Tables)]


def assert_at_chance(areas, n_samples):
    """Allow 3.5 standard errors of a ROC-AUC on equally many of each class."""
    assert np.abs(np.asarray(areas) - 0.5).max() < 3.5 / np.sqrt(3 * n_samples), areas


def coin_flips(name, count):
    flips = np.random.default_rng(2).integers(2, size=count)
    return np.resize(flips[: count // 4], count) if name == "molecules" else flips  # Copies agree.


@pytest.mark.parametrize("name", ONE_GRAPH)
def test_links(name):
    tables = catalog.make(name)
    by = "time" if "time" in tables.options else "random"
    split = split_edges(tables.graph, 0.3, 0, by=by, edge_type=tables.edge_type)
    model = clone(catalog.ESTIMATORS[skgcl.LinkPredictor][0])
    scores = link_evaluation(model, split, k=catalog.SIZE // 4)
    assert_at_chance(scores["roc_auc"], len(split.y_test))
    assert_at_chance(scores["average_precision"], len(split.y_test))
    assert_at_chance(scores[f"recall@{catalog.SIZE // 4}"] + 0.25, len(split.y_test) / 2)


@pytest.mark.parametrize("name", ONE_GRAPH)
def test_a_pair_s_row_is_the_same_without_its_edges(name):
    tables = catalog.make(name)
    source, target = next(iter(tables.edges.values())).iloc[0, :2]
    edges = {
        key: rows[~rows.iloc[:, :2].isin([source, target]).all(axis=1)]
        for key, rows in tables.edges.items()
    }
    graphs = tables.graph, replace(tables, edges=edges).graph
    model = catalog.embedder().set_params(n_components=64).fit(graphs[0])
    linked, unlinked = (
        model.transform(each.pairs([source], [target], edge_type=tables.edge_type))
        for each in graphs
    )
    assert graphs[0].n_edges > graphs[1].n_edges
    assert_allclose(linked, unlinked, atol=1e-5)


def test_a_classifier_finds_no_edges_in_the_communities():
    split = split_edges(catalog.make("bare").graph, 0.01, 0)
    rows = skgcl.SpectralFeatures().fit_transform(split.X_train)
    folds, probe = StratifiedKFold(3, shuffle=True, random_state=0), catalog.classifier()
    # A little above chance, since the other folds' rows have seen a fold's edges.
    assert cross_val_score(probe, rows, split.y_train, cv=folds, scoring="roc_auc").mean() < 0.58


@pytest.mark.parametrize(
    ("name", "samples"), [(n, s) for n in catalog.GRAPHS for s in catalog.make(n).samples]
)
def test_labels(name, samples):
    X = catalog.make(name).X(samples)
    splits = (
        ForwardSplit(2)
        if samples in catalog.DATED
        else random_split(X, 1, train_size=0.4, test_size=0.5)
    )
    y, model = coin_flips(name, len(X)), catalog.embedder()
    scores = linear_evaluation(model, X, y, splits=splits, metrics=["roc_auc"])
    assert_at_chance(scores["roc_auc_mean"], len(X) / (8 if name == "molecules" else 2))


@pytest.mark.parametrize(
    "command", ["predict -o out.csv", "evaluate --train-size 0.4 --splits 1 --metric roc_auc"]
)
def test_the_commands_on_copies_of_molecules(command, tmp_path, monkeypatch, capsys):
    pytest.importorskip("rdkit")
    monkeypatch.chdir(tmp_path)
    texts = catalog.make("molecules").shuffled(np.random.default_rng(0)).texts
    labels = pd.array([*coin_flips("molecules", len(texts)), None], "Int64")
    pd.DataFrame({"smiles": [*texts, "CCBr"], "active": labels}).to_csv("in.csv", index=False)
    flags = "in.csv --smiles smiles --label active --dimensions 64 --epochs 1"
    assert main(f"{command} {flags}".split()) == 0
    areas = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert max(areas) < 0.8
