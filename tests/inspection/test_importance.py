import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL, FeaturePropagation, Graph, Graphs
from skgcl._graph import record_of
from skgcl.inspection import column_importance
from skgcl.inspection._shuffling import with_edges_shuffled, with_nodes_shuffled
from skgcl.preprocessing import KNNGraph, SmilesToGraph
from tests.helpers import quick, small_graphs

SIZE, RANDOM = 600, np.random.default_rng(0)


def rows(count, **columns):
    ends = RANDOM.integers([SIZE, 80], size=(count, 2))
    return pd.DataFrame(ends, columns=["user", "item"]).assign(**columns)


USERS = pd.DataFrame({"user": range(SIZE), "age": RANDOM.normal(size=SIZE)})
USERS["town"] = RANDOM.choice(["Bern", "Oslo"], SIZE)
BUYS = rows(2400, fee=RANDOM.normal(size=2400), size=RANDOM.normal(size=2400))
RETURNS = rows(400)
EDGES = {("user", "buys", "item"): BUYS, ("user", "returns", "item"): RETURNS}
X = Graph.from_tables(EDGES, {"user": USERS}).nodes.of_type("user").loc[range(SIZE)]
FEE = "user buys item: fee"
CAUSES = {
    "user: age": USERS["age"] > 0,
    "user: town": USERS["town"] == "Bern",
    FEE: BUYS.groupby("user")["fee"].mean().reindex(range(SIZE)) > 0,
    "returns": USERS["user"].isin(RETURNS["user"]),
}


def measured(X, y, embedder=None, **options):
    model = make_pipeline(embedder or quick(GCL, n_components=64), LogisticRegression())
    half = len(X) // 2
    model.fit(X[:half], y[:half])
    return column_importance(model, X[half:], y[half:], n_repeats=2, random_state=0, **options)


@pytest.mark.parametrize("cause", CAUSES)
def test_the_planted_cause_stands_out(cause):
    table = measured(X, CAUSES[cause])
    assert list(table) == ["importance", "std"]
    assert {*table.index} == {*CAUSES, "user buys item: size", "buys"}
    assert table["importance"].is_monotonic_decreasing
    others = table.drop([cause, "buys"])["importance"]  # A fee goes with its purchase.
    assert table.loc[cause, "importance"] > 0.3 > 0.06 > others.abs().max()


def test_labels_without_a_cause_have_no_important_column():
    table = measured(X, np.random.default_rng(1).random(SIZE) < 0.5)
    assert table["importance"].abs().max() < 0.12  # Three standard errors of 300 guesses.


def test_a_choice_of_columns_gives_the_same_figures_and_groups_go_together():
    y = CAUSES["user: age"] | CAUSES["user: town"]
    whole = measured(X, y)
    assert_frame_equal(measured(X, y, columns="user: age"), whole.loc[["user: age"]])
    both = measured(X, y, columns={"person": ["user: age", "user: town"]})
    assert both.loc["person", "importance"] > whole["importance"].max()
    with pytest.raises(ValueError, match=r"no column or type of edge 'age'.*'user: age'"):
        measured(X, y, columns=["age"])
    with pytest.raises(ValueError, match="names several scores"):
        measured(X, y, scoring=["accuracy", "roc_auc"])


def test_many_words_count_as_one_column_unless_some_are_named():
    words = sp.random_array((SIZE, 70), density=0.1, random_state=0).toarray() > 0
    nodes, embedder = Graph([[0], [1]], sp.csr_array(1.0 * words)).nodes, FeaturePropagation()
    assert {*measured(nodes, words[:, 5], embedder).index} == {"70 node features", "edges"}
    table = measured(nodes, words[:, 5], embedder, columns=["x4", "x5"], scoring="roc_auc")
    assert table.loc["x5", "importance"] > 0.3 > 0.02 > table.loc["x4", "importance"]


def test_later_events_change_no_figure():
    events = BUYS.assign(day=np.arange(2400))
    tables = [
        measured(graph.nodes.of_type("user").as_of(1500), CAUSES[FEE])
        for graph in (
            Graph.from_pandas(each, USERS, bipartite=True, time="day")
            for each in (events, events.assign(fee=events["fee"].where(events["day"] < 1500, 99)))
        )
    ]
    assert_frame_equal(*tables, atol=1e-6)


def test_a_table_s_other_columns_and_a_search_s_own_score():
    table = pd.DataFrame({"node": X, "buys": np.arange(SIZE) % 2})
    columns = make_column_transformer((quick(GCL), "node"), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression())
    model = GridSearchCV(model, {}, scoring="neg_log_loss", cv=2).fit(table, y := table["buys"])
    found = column_importance(model, table, y, n_repeats=1)["importance"]
    assert (found.index[0], "buys (edge type)" in found) == ("buys (table)", True)
    assert found.iloc[0] > 1  # No accuracy can fall so far.


def test_the_columns_of_whole_graphs_and_of_a_plain_table():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["heat", "size"])
    graphs, y = Graphs(small_graphs(80)[0], features=table), table["heat"] > 0
    assert measured(graphs, y).index[0] == "heat"
    found = measured(table, y, make_pipeline(KNNGraph(), FeaturePropagation()))
    assert found.index.tolist() == ["heat", "size"]


def test_a_molecule_s_columns_have_names():
    pytest.importorskip("rdkit")
    texts = ["".join(RANDOM.choice([*"CCCCCCS"], 5)) for _ in range(80)]
    embedder = make_pipeline(SmilesToGraph(), quick(GCL))
    table = measured(texts, ["S" in each for each in texts], embedder)
    assert table.loc["atomic_number", "importance"] > table.loc["bond_type", "importance"] == 0


@given(seed=st.integers(0, 99), directed=st.booleans())
def test_a_shuffle_moves_one_column_and_keeps_both_directions_alike(seed, directed):
    random = np.random.default_rng(seed)
    ends = np.unique(np.sort(random.integers(12, size=(2, 30)), axis=0), axis=1)
    values = {"edge_attr": random.random((ends.shape[1], 2)), "edge_weight": ends.sum(axis=0) + 1}
    graph = record_of(Graph(ends, random.random((12, 2)), directed=directed, **values))
    other = with_nodes_shuffled(with_edges_shuffled(graph, [1], True, random), {"": [1]}, random)
    for name in ("node_columns", "edge_columns"):
        old, new = (getattr(each, name).values for each in (graph, other))
        assert_array_equal(old[:, 0], new[:, 0])
        assert {*old[:, 1]} == {*new[:, 1]}
        assert (old[:, 1] != new[:, 1]).any()
    assert other.is_directed == directed
    cells = sp.csr_array((other.edge_columns.values[:, 1], tuple(other.edge_index)), (12, 12))
    assert directed or not (cells != cells.T).nnz


@pytest.mark.parametrize("n_dates", [2, 300])
def test_no_shuffle_brings_a_later_value_into_an_earlier_sample_s_past(n_dates):
    events = BUYS.assign(day=np.arange(2400), fee=np.arange(2400.0))
    graph = Graph.from_pandas(events, bipartite=True, time="day")
    dates = np.linspace(800, 2400, n_dates).round()
    X = graph.nodes[:n_dates].as_of(dates)

    def moved(model, X, y):
        pasts = [record_of(X.graph.as_of(each)).edge_rows for each in dates[[0, n_dates // 2]]]
        fees = [past.attributes.frame["fee"] for past in pasts]
        assert all(own.max() < day for own, day in zip(fees, dates[[0, n_dates // 2]], strict=True))
        return np.mean(fees[1] == pasts[1].times)

    model = FeaturePropagation().fit(X)
    assert column_importance(model, X, None, moved, 1, 0, columns="fee")["importance"].item() > 0.95
