import copy
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from skorch.callbacks import Callback

from skgcl import GCL, GRACE, Graph
from skgcl._graph import record_of
from skgcl.augment import Compose, EdgeRemoving, Identity
from tests.helpers import communities, quick, small_graphs, using_threads


def search_scores(X, y, n_jobs=None, **params):
    pipe = make_pipeline(quick(GRACE, **params), LogisticRegression())
    grid = {"grace__tau": [0.2, 0.9], "logisticregression__C": [0.1, 1, 10]}
    search = GridSearchCV(pipe, grid, cv=5, scoring="neg_log_loss", n_jobs=n_jobs)
    return search.fit(X, y).cv_results_["mean_test_score"]


def test_a_search_trains_once_per_encoder_with_unchanged_scores(graph, labels, trainings):
    reused = search_scores(graph.nodes, labels)
    assert len(trainings) == 2
    fresh = search_scores(graph.nodes, labels, callbacks=[Callback()])
    assert len(trainings) == 2 + 31
    assert_array_equal(reused, fresh)


@pytest.mark.integration
def test_memory_is_shared_with_worker_processes(graph, labels, trainings, tmp_path):
    parallel = search_scores(graph.nodes, labels, n_jobs=2, memory=tmp_path)
    assert_array_equal(parallel, search_scores(graph.nodes, labels, memory=tmp_path))
    assert not trainings


def test_a_reused_fit_is_equal_and_shares_nothing(method, graph, trainings):
    first = quick(method).fit(graph)
    expected, losses = first.transform(graph), first.history_[:, "train_loss"]
    with torch.no_grad():
        next(first.encoder_.parameters()).zero_()
    first.history_.clear()
    second = quick(method, n_components=np.int64(8)).fit(graph.nodes[:5])
    assert len(trainings) == 1
    assert_array_equal(second.transform(graph), expected)
    assert second.history_[:, "train_loss"] == losses


class Own(Identity):
    pass


@pytest.mark.parametrize(
    "params",
    [
        {"random_state": None},
        {"random_state": np.random.RandomState(0)},
        {"callbacks": [Callback()]},
        {"transductive": False},
        {"augmentation": Compose([Own()])},
    ],
)
def test_reuse_is_skipped_where_it_could_differ(graph, trainings, params, tmp_path):
    for _ in range(2):
        with pytest.warns(UserWarning, match="memory=.* has no effect"):
            quick(GRACE, memory=tmp_path, **params).fit(graph)
    assert len(trainings) == 2


def test_a_changed_part_is_a_new_fit(graph, trainings):
    model = quick(GRACE, augmentation=EdgeRemoving(0.1)).fit(graph)
    model.set_params(augmentation__p=0.2).fit(graph)
    assert len(trainings) == 2


def test_memory_tells_data_apart_by_content(trainings, tmp_path):
    weighted = communities()
    weighted.edge_weight = torch.full((weighted.num_edges,), 2.0)
    for X in (communities(), communities(seed=1), weighted, small_graphs()[0]):
        before = len(trainings)
        first, again = (
            quick(GRACE, memory=str(tmp_path)).fit_transform(copy.deepcopy(X)) for _ in range(2)
        )
        assert len(trainings) == before + 1
        assert_array_equal(first, again)


def test_the_cache_dies_with_its_graph():
    graph = Graph.from_pyg(communities())
    model, cache = quick(GRACE).fit(graph), weakref.ref(record_of(graph).cache)
    del graph
    gc.collect()
    assert cache() is None
    assert model.n_iter_ == 3


def test_a_seed_fixes_every_bit_on_equal_threads(samples, n_threads):
    first, second = (quick(GCL).fit_transform(copy.deepcopy(samples[0])) for _ in range(2))
    assert_array_equal(first, second)


def test_other_numbers_of_threads_change_only_rounding(samples):
    losses = []
    for count in (1, 2):
        with using_threads(count):
            losses.append(quick(GRACE).fit(copy.deepcopy(samples[0])).history_[0, "train_loss"])
    assert losses[0] == pytest.approx(losses[1], rel=1e-4, abs=1e-6)


def test_fits_in_threads_keep_their_seeds_apart():
    def fit(seed):
        return quick(GRACE, random_state=seed, max_epochs=10).fit_transform(communities())

    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(fit, range(3))), [fit(seed) for seed in range(3)])
