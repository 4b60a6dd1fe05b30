"""Default settings on benchmark data, in PyG's layout under SKGCL_DATA."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch_geometric.datasets import Planetoid, TUDataset

from skgcl import GCL, FeaturePropagation, Graph
from tests.design_space import assert_every_cell_differs
from tests.helpers import METHODS

pytestmark = pytest.mark.real_data


def every_method(always):
    """Run for these methods by default, and for the others with -m slow."""
    marks = {cls: () if cls.__name__ in always else pytest.mark.slow for cls in METHODS}
    cases = [pytest.param(cls, id=cls.__name__, marks=mark) for cls, mark in marks.items()]
    return pytest.mark.parametrize("method", cases)


def splits(n_samples):
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(n_samples)
        yield np.split(order, [n_samples // 10, n_samples // 5])


def tuned_accuracy(embedding, y):
    scores = []
    for train, valid, test in splits(len(y)):
        probes = [
            LogisticRegression(C=C, max_iter=2000).fit(embedding[train], y[train])
            for C in (0.1, 1, 10)
        ]
        best = max(probes, key=lambda probe: probe.score(embedding[valid], y[valid]))
        scores.append(best.score(embedding[test], y[test]))
    return np.mean(scores)


@every_method(always=("GCL", "BarlowTwins"))
def test_defaults_on_cora(method, data_home):
    data = Planetoid(data_home / "Planetoid", "Cora")[0]
    X, y = Graph.from_pyg(data).nodes, data.y.numpy()
    pipe = make_pipeline(method(random_state=0), LogisticRegression())
    plain = [
        pipe.fit(X[train], y[train]).score(X[test], y[test]) for train, _, test in splits(len(y))
    ]
    tuned = tuned_accuracy(pipe[0].transform(X), y)
    assert tuned >= 0.80
    assert np.mean(plain) >= tuned - 0.02
    assert tuned > tuned_accuracy(method(max_epochs=0, random_state=0).fit_transform(X), y)


def test_gcl_beats_propagated_features_on_cora(data_home):
    data = Planetoid(data_home / "Planetoid", "Cora")[0]
    models = [GCL(max_steps=30, random_state=0), FeaturePropagation()]
    ours, baseline = (tuned_accuracy(each.fit_transform(data), data.y.numpy()) for each in models)
    assert ours > baseline


@every_method(always=("GraphCL", "InfoGraph"))
def test_training_on_nci1(method, data_home):
    dataset = TUDataset(data_home / "TU", "NCI1")
    model = method(n_components=96, max_epochs=2, random_state=0)
    assert tuned_accuracy(model.fit_transform(dataset), dataset.y.numpy()) > 0.62
    first, second = model.history_[:, "train_loss"]
    assert second < first


@pytest.mark.filterwarnings("ignore:The embedding has collapsed")
@pytest.mark.slow
@pytest.mark.parametrize(("name", "n_cells"), [("MUTAG", 59), ("Cora", 43)])
def test_every_valid_cell_trains_to_an_embedding_of_its_own(data_home, name, n_cells):
    if name == "Cora":
        X = Graph.from_pyg(Planetoid(data_home / "Planetoid", name)[0])
    else:
        X = list(TUDataset(data_home / "TU", name))
    assert_every_cell_differs(X, n_cells)
