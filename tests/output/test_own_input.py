"""A node's own columns outlast training, and the score does not reward copying them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

from skgcl import GCL, Graph
from skgcl._features import measure_agreement
from skgcl._graph import record_of
from skgcl._output._rating import shared_directions
from tests.estimators.test_resolve import nodes, settings_of


def test_training_does_not_lose_what_neighbours_do_not_share():
    random = np.random.default_rng(0)
    edges = np.array(nx.planted_partition_graph(20, 40, 0.2, 0.005, seed=0).edges).T
    X = Graph(np.hstack([edges, edges[::-1]]), features := random.normal(size=(800, 3)))
    y = np.abs(features[:, 0]) + features[:, 1]

    def r2(**params):
        rows = GCL(n_components=256, random_state=0, **params).fit_transform(X)
        return cross_val_score(Ridge(), rows, y, cv=KFold(3, shuffle=True, random_state=0)).mean()

    trained, unguarded = r2(max_epochs=40), r2(max_epochs=40, kernel_weight=0)
    untrained = r2(max_epochs=0, kernel_weight=0)
    assert unguarded + 0.03 < untrained < trained


@pytest.mark.parametrize(
    ("params", "facts", "weights"),
    [
        ({}, {"width": 128}, (2.5, 0)),
        ({"input_weight": 1}, {"width": 5}, (0, 1)),
        ({"own_weight": 0}, {"width": 5}, (0, 0)),
        ({}, {"width": 0}, (0, 0)),
        ({}, {"width": 500, "r": 0.5}, (0, 0)),
        ({}, {"width": 500, "r": 0.05}, (0, 0.35)),
    ],
)
def test_the_kernel_is_for_tables_and_the_own_row_stands_beside_communities(params, facts, weights):
    settings = settings_of(GCL(**params), nodes(**facts))
    assert (settings.kernel_weight, settings.input_weight) == weights


def test_the_score_s_tasks_follow_what_two_views_share_and_not_what_is_large():
    shared, one, other = np.random.default_rng(0).normal(size=(3, 2000))
    views = np.column_stack([shared, 3 * one]), np.column_stack([3 * other, shared])
    found = shared_directions(*views)
    assert abs(np.corrcoef(found[:, 0], shared)[0, 1]) > 0.95
    assert_allclose(found[:, 1].std() / found[:, 0].std(), 0, atol=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_a_constant_column_does_not_agree_with_the_edges_by_rounding(seed):
    edges = np.random.default_rng(seed).integers(300, size=(2, 900))
    graph = record_of(Graph(edges, pd.DataFrame({"c": np.ones(300)})))
    assert measure_agreement(graph, True) == (0, False)
