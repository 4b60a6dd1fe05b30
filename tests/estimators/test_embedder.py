"""The interface of a fitted estimator."""

import pickle

import joblib
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from skgcl import GCL, Graph
from skgcl._estimators import embedder_of
from skgcl._graph import record_of
from tests.helpers import quick, small_graphs


def test_it_gives_the_estimator_s_rows_for_every_kind(graph):
    model = quick(GCL, structure="roles").fit(graph)
    embedder, collection = embedder_of(model), small_graphs(5, graph.n_features)[0]
    for X in (graph.nodes[[7, 3]], graph.pairs([1, 2], [3, 4]), collection):
        assert_allclose(embedder.embed(embedder.samples(X)), model.transform(X), atol=1e-5)
    assert_allclose(embedder.all_rows(record_of(graph)), model.transform(graph), atol=1e-5)


def test_it_checks_input_in_the_estimator_s_name(graph):
    embedder, other = embedder_of(quick(GCL).fit(graph)), Graph(graph.edge_index, np.ones((60, 2)))
    for call in (embedder.samples, embedder.transform, lambda X: embedder.all_rows(record_of(X))):
        with pytest.raises(ValueError, match="GCL is expecting 12 features"):
            call(other)
    with pytest.raises(ValueError, match="GCL was fitted on graphs"):
        embedder.samples(graph.features)
    with pytest.raises(NotFittedError):
        embedder_of(GCL())


def test_a_table_s_rows_are_computed_in_float64(graph):
    with pytest.warns(UserWarning, match="X is a table"):
        embedder = embedder_of(quick(GCL).fit(graph.features))
    assert embedder.placement.dtype == torch.float64
    assert len(embedder.samples(graph.features[:4] + 1)) == 4


def test_reading_a_fitted_estimator_changes_nothing(graph):
    model = quick(GCL).fit(graph)
    before = joblib.hash(vars(model._fitted.encoder)["_carried"]), sorted(vars(model))
    fingerprint = embedder_of(model).model.fingerprint()
    model.encoder_(graph), model.transform(graph), model.score(graph)
    assert (joblib.hash(model.encoder_._carried), sorted(vars(model))) == before
    assert embedder_of(model).model.fingerprint() == fingerprint
    assert pickle.loads(pickle.dumps(model)).encoder_(graph).shape == (60, 8)


def test_the_fingerprint_follows_all_that_rows_depend_on(graph):
    def fingerprint(**params):
        return embedder_of(quick(GCL, **params).fit(graph)).model.fingerprint()

    changes = [{}, {"random_state": 1}, {"n_hops": 1}, {"own_weight": 2}, {"edge_scaling": None}]
    assert len({fingerprint(**each) for each in changes}) == len(changes)
    assert fingerprint() == fingerprint(verbose=0)
