"""Pairs as samples, and edges that are held out."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL, GRACE, Graph
from skgcl.evaluation import split_edges
from tests.helpers import ALL_ESTIMATORS, BUYS, SOLD_BY, graphs, payments, quick, shop_tables


def linked(graph):
    return {frozenset(each) for each in graph.edge_index.T.tolist() if each[0] != each[1]}


def as_sets(pairs):
    return [frozenset(each) for each in pairs.positions.tolist()]


@pytest.mark.parametrize("cls", ALL_ESTIMATORS, ids=lambda cls: cls.__name__)
@pytest.mark.filterwarnings("ignore:The features are not used")
def test_a_pair_s_row_is_symmetric_and_its_own(cls, graph):
    X = graph.pairs([0, 5, 9, 9], [3, 2, 1, 4])
    model = quick(cls).set_output(transform="pandas").fit(X)
    rows = model.transform(X)
    assert (rows.shape, rows.index[1]) == ((4, 8), (5, 2))
    assert_allclose(model.transform(graph.pairs([2], [5])), rows.iloc[[1]], atol=1e-5)


def test_a_directed_pair_keeps_its_order():
    graph = Graph.from_pandas(payments(30), directed=True)
    forth, back = quick(GCL, n_components=32).fit_transform(graph.pairs([1, 7], [7, 1]))
    assert np.abs(forth - back).max() > 0.1


@pytest.mark.parametrize("change", ["gone", "negative"])
def test_a_row_shows_nothing_of_its_own_edge(change):
    table = payments(30)
    is_own = (table["sender"] == table["sender"][9]) & (table["receiver"] == table["receiver"][9])
    other = (
        table[~is_own]
        if change == "gone"
        else table.assign(amount=table["amount"].mask(is_own, -9e3))
    )
    first, second = (
        Graph.from_pandas(each, directed=True, weight="amount", time="when")
        for each in (table, other)
    )
    model, ends = (
        quick(GCL, n_components=64).fit(first),
        ([table["sender"][9]], [table["receiver"][9]]),
    )
    assert_allclose(
        model.transform(first.pairs(*ends)), model.transform(second.pairs(*ends)), atol=1e-4
    )


def test_a_classifier_cannot_tell_known_edges_from_held_out_ones():
    network = nx.Graph(nx.planted_partition_graph(4, 100, 0.12, 0.004, seed=0).edges)
    split = split_edges(network, 0.3, 0)
    model = quick(GCL, n_components=32, max_epochs=10).fit(split.graph)
    probe = LogisticRegression(max_iter=500).fit(model.transform(split.X_train), split.y_train)
    on_known, on_new = (
        probe.score(model.transform(X), y)
        for X, y in [(split.X_train, split.y_train), (split.X_test, split.y_test)]
    )
    assert on_new > max(on_known - 0.05, 0.72)


def test_a_search_over_pairs_trains_once(graph, trainings):
    split = split_edges(graph, valid_size=0.2)
    pipe = make_pipeline(quick(GRACE), LogisticRegression())
    GridSearchCV(pipe, {"logisticregression__C": [1, 10]}, cv=2).fit(split.X_valid, split.y_valid)
    assert len(trainings) == 1


@given(graphs(min_nodes=9, max_nodes=14), st.sampled_from(["random", "hard"]))
def test_a_split_holds_out_edges_whole_and_draws_true_non_edges(graph, negatives):
    assume(5 <= len(edges := linked(graph)) <= 17)
    split = split_edges(graph, 0.3, 0.2, negatives=negatives)
    parts = [
        (split.X_train, split.y_train),
        (split.X_valid, split.y_valid),
        (split.X_test, split.y_test),
    ]
    true, false = ([p for X, y in parts for p in as_sets(X[y == kind])] for kind in (1, 0))
    assert (len(true), set(true)) == (len(edges), edges)
    assert linked(split.graph) == set(as_sets(split.X_train[split.y_train == 1]))
    assert len(set(false) - edges) == len(false) == len(true)
    assert min(map(len, false)) == 2
    assert split.graph.adjacency[*split.X_train.positions[split.y_train == 1].T].all()
    assert len(split.graph.edge_attr) == split.graph.n_edges


def test_hard_non_edges_are_near():
    network = nx.watts_strogatz_graph(200, 6, 0.1, seed=0)
    split = split_edges(network, negatives="hard")
    assert {
        nx.shortest_path_length(network, *ends) for ends in split.X_test[split.y_test == 0].ids
    } == {2}


@pytest.mark.parametrize("negatives", ["random", "hard"])
def test_non_edges_have_the_types_of_the_edges(negatives):
    graph = Graph.from_tables(*shop_tables(40))
    split = split_edges(graph, 0.3, edge_type="buys", negatives=negatives)
    ends = split.X_test.sources, split.X_test.targets
    assert [set(each.ids.get_level_values("type")) for each in ends] == [{"user"}, {"item"}]
    again = split.graph.pairs(*map(split.X_test.ids.get_level_values, (0, 1)), edge_type=BUYS)
    assert_array_equal(again.positions, split.X_test.positions)
    with pytest.raises(ValueError, match="edge_type="):
        graph.pairs([1], ["b0"])
    with pytest.raises(KeyError, match="'b9'"):
        graph.pairs([1], ["b9"], edge_type=SOLD_BY)


def test_a_split_by_time_knows_nothing_of_the_future():
    table = payments(30)
    split = split_edges(Graph.from_pandas(table, directed=True, time="when"), 0.2, 0.1, by="time")
    pairs = table[["sender", "receiver"]].apply(frozenset, axis=1)
    first = table.groupby(pairs, sort=False)["when"].min()
    valid, test = (
        first[[*map(frozenset, X[y == 1].ids)]]
        for X, y in [(split.X_valid, split.y_valid), (split.X_test, split.y_test)]
    )
    assert valid.max() < test.min()
    assert split.graph.edge_weight.sum() == (table["when"] < valid.min()).sum()


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        (nx.complete_graph(20), {}, "too dense"),
        (nx.path_graph(4), {}, "0 to test"),
        (nx.path_graph(40), {"test_size": 0.6, "valid_size": 0.5}, "0 to train on"),
        (nx.path_graph(40), {"by": "time"}, "time="),
        (nx.path_graph(40), {"edge_type": "likes"}, "No edge has the type 'likes'"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(network, options, message):
    with pytest.raises(ValueError, match=message):
        split_edges(network, **options)


def test_a_fit_on_the_graph_from_before_the_split_draws_a_warning(graph):
    model = quick(GRACE).fit(graph)
    with pytest.warns(UserWarning, match=r"before split_edges.*split\.graph"):
        model.transform(split_edges(graph).X_test)
    with pytest.raises(ValueError, match="2 sources and 1 targets"):
        graph.pairs(pd.Series([1, 2]), [3])
