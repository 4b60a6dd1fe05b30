"""What is held out as a link, and the non-edges that it is compared with."""

import numpy as np
import pandas as pd
import pytest

from skgcl import FeaturePropagation, Graph, LinkPredictor
from skgcl.evaluation import link_evaluation, split_edges

SHOWN = pd.DataFrame({"user": np.arange(300) % 50, "item": np.arange(300) % 47})
IS_WANTED = SHOWN["item"] < 30


def true_ids(split):
    parts = [(split.X_train, split.y_train), (split.X_test, split.y_test)]
    return {pair for X, y in parts for pair in X[y == 1].ids}


@pytest.mark.filterwarnings("ignore:The 102 edges whose label")
@pytest.mark.parametrize("by", ["random", "time"])
@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("weight", 2, 0),
        ("weight", 1, -1),
        ("label", 1, 0),
        ("Clicked", True, False),
        ("y", "yes", "no"),
    ],
)
def test_dislikes_and_rows_of_0_are_neither_links_nor_non_edges(column, yes, no, by):
    table = SHOWN.assign(**{column: np.where(IS_WANTED, yes, no)}, day=SHOWN.index)
    split = split_edges(Graph.from_pandas(table, bipartite=True, time="day"), 0.3, 0, by=by)
    assert true_ids(split) == {*SHOWN[IS_WANTED].itertuples(index=False, name=None)}
    assert not split.X_test.ids.isin(pd.MultiIndex.from_frame(SHOWN[~IS_WANTED])).any()


def test_rows_labelled_0_are_named_and_are_not_learnt_as_links():
    graph = Graph.from_pandas(SHOWN.assign(label=IS_WANTED * 1), bipartite=True)
    model = LinkPredictor(FeaturePropagation(n_components=8), max_epochs=3, random_state=0)
    with pytest.warns(UserWarning, match="102 edges whose label 'label' is 0"):
        offers = model.fit(graph).recommend(graph.nodes.of_type("user"), 3)
    assert offers["target"].max() < 30
    assert true_ids(
        split_edges(Graph.from_pandas(SHOWN.assign(label=SHOWN.index % 3), bipartite=True), 0.3, 0)
    ) == {*SHOWN.itertuples(index=False, name=None)}


def sparse_events():
    ends = np.random.default_rng(1).integers(1500, size=(1500, 2))
    table = pd.DataFrame(ends, columns=["user", "item"]).assign(day=range(1500))
    return Graph.from_pandas(table, bipartite=True, time="day")


@pytest.mark.parametrize("negatives", ["random", "hard"])
@pytest.mark.parametrize("by", ["random", "time"])
def test_non_edges_have_newcomers_where_the_edges_do(by, negatives):
    split = split_edges(sparse_events(), 0.2, 0.1, by=by, negatives=negatives)
    is_new = np.bincount(split.graph.edge_index[0], minlength=split.graph.n_nodes) == 0
    for X, y in [(split.X_valid, split.y_valid), (split.X_test, split.y_test)]:
        true, false = (sorted(is_new[X[y == kind].positions].tolist()) for kind in (1, 0))
        assert true == false
        assert np.mean(true) > 0.3


def test_uniform_non_edges_give_newcomers_away():
    split = split_edges(sparse_events(), 0.2, 0, by="time", negatives="uniform")
    assert link_evaluation(None, split).loc["popularity", "roc_auc"] < 0.35


def test_newcomers_are_reported_apart():
    graph = sparse_events()
    split = split_edges(graph, 0.2, 0, by="time")
    row = link_evaluation(None, split, k=50).loc["popularity"]
    assert row.index[5:].tolist() == [
        f"{metric}_{part}" for part in ("known", "newcomers") for metric in ("roc_auc", "recall@50")
    ]
    assert row.filter(like="roc_auc").between(0.4, 0.6).all()
    is_new = np.bincount(split.graph.edge_index[0], minlength=graph.n_nodes) == 0
    known = split.X_test[(split.y_test == 1) & ~is_new[split.X_test.positions].any(axis=1)]
    alone = link_evaluation(None, known, k=50).loc["popularity"]
    assert (len(alone), alone["recall@50"]) == (5, pytest.approx(row["recall@50_known"]))
    assert link_evaluation(None, split_edges(graph)).shape[1] == 5


def test_a_split_by_time_keeps_what_came_before_a_link():
    views = SHOWN.assign(verb="views", day=0)
    table = pd.concat(
        [views, SHOWN[IS_WANTED].assign(verb="buys", day=lambda rows: rows.index + 1)]
    )
    graph = Graph.from_pandas(table, bipartite=True, edge_type="verb", time="day")
    split = split_edges(graph, 0.3, 0, by="time", edge_type="buys")
    true = split.X_test[split.y_test == 1].positions
    assert (split.graph.adjacency[*true.T] == 1).all()


def test_being_left_without_an_edge_puts_no_item_on_the_lists():
    split = split_edges(sparse_events(), 0.1, 0)
    model = LinkPredictor(FeaturePropagation(n_components=8), max_epochs=5, random_state=0)
    users, items = (split.graph.nodes.of_type(name) for name in ("user", "item"))
    offers = model.fit(split.graph).recommend(users, 200)
    is_bare = np.bincount(split.graph.edge_index[0], minlength=split.graph.n_nodes) == 0
    assert offers["target"].isin(items.ids[is_bare[items.positions]]).mean() < 0.15
