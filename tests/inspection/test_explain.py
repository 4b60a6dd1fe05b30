import threading

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from skgcl import GCL, FeaturePropagation, FineTunedRegressor, Graph, Graphs, LinkPredictor
from skgcl.datasets import load_dataset
from skgcl.inspection import _progress, explain
from skgcl.inspection._search import search
from skgcl.preprocessing import KNNGraph, SmilesToGraph
from tests.helpers import quick

RANDOM = np.random.default_rng(0)
EDGES, IS_CROOK = RANDOM.integers(600, size=(2, 1200)), RANDOM.random(600) < 0.08
PEOPLE = pd.DataFrame({"crook": IS_CROOK, "age": RANDOM.normal(size=600)})
X = Graph(EDGES, PEOPLE, node_ids=[f"p{each}" for each in range(600)]).nodes
KNOWS_ONE = X.graph.adjacency @ IS_CROOK > 0


def pipe(*last):
    return make_pipeline(FeaturePropagation(n_hops=1, device="cpu"), *last)


class NeighborSum(BaseEstimator):
    """Adds up the neighbours' feature, or that of a graph's nodes, and counts its calls."""

    def fit(self, X=None, y=None):
        self.n_calls_ = 0
        return self

    def predict(self, X):
        self.n_calls_ += 1
        if isinstance(X, Graphs):
            return np.array([graph.features.sum() for graph in X])
        return (X.graph.adjacency @ X.graph.features)[X.positions, 0]


def star(values):
    return Graph([[0] * len(values), range(1, len(values) + 1)], np.r_[0, values][:, None])


def test_the_planted_neighbour_comes_first():
    model = make_pipeline(quick(GCL, n_components=32), LogisticRegression(C=100)).fit(X, KNOWS_ONE)
    chosen = np.flatnonzero((X.graph.adjacency @ IS_CROOK == 1) & ~IS_CROOK)[:12]
    table = explain(model, X[chosen], 1, label=True)
    assert list(table) == ["sample", "node", "effect"]
    assert table["sample"].tolist() == list(range(12))
    assert IS_CROOK[X.loc[table["node"]].positions].all()


def test_labels_without_a_cause_give_small_effects():
    planted, noise = (
        explain(pipe(LogisticRegression()).fit(X, y), X[KNOWS_ONE][:15], 1)["effect"].mean()
        for y in (KNOWS_ONE, np.random.default_rng(1).permutation(KNOWS_ONE))
    )
    assert planted > 4 * noise


def test_a_regressor_s_effects_go_by_size():
    table = explain(NeighborSum().fit(), star([1, -3, 2, 0.5]).nodes[[0]], 3)
    assert table[["node", "effect"]].to_numpy().tolist() == [[2, -3], [3, 2], [1, 1]]


def test_a_hub_takes_few_trials_and_gives_true_effects():
    values = np.random.default_rng(0).normal(size=5000) / 1000
    values[[70, 4000]] = 5, -3
    table = explain(model := NeighborSum().fit(), star(values).nodes[[0]], 3)
    assert model.n_calls_ <= 1 + 32
    assert table["node"].tolist()[:2] == [71, 4001]
    assert_allclose(table["effect"], values[table["node"] - 1], rtol=1e-3)


@given(
    effects=st.lists(st.integers(-9, 9), min_size=1, max_size=80),
    k=st.integers(1, 10),
    spare=st.integers(1, 30),
)
def test_the_search_keeps_its_bound_and_measures_what_it_names(effects, k, spare):
    trials, run = [], search(tuple(range(len(effects))), k, k + spare, abs)
    try:
        groups = next(run)
        while True:
            trials += groups
            groups = run.send([sum(effects[node] for node in each) for each in groups])
    except StopIteration as end:
        found = end.value
    assert len(trials) <= k + spare
    assert len(found) >= min(k, len(effects))
    assert all((node,) in trials and effects[node] == each for node, each in found.items())


def test_samples_share_their_trials_and_one_without_neighbours_has_no_rows():
    graph = Graph([[1, 2, 3], [0, 0, 0]], np.ones((5, 1)))
    table = explain(model := NeighborSum().fit(), graph.nodes[[4, 1, 2, 3, 1]])
    assert table.to_numpy().tolist() == [[each, 0, 1] for each in (1, 2, 3, 4)]
    assert model.n_calls_ == 2
    assert explain(model, graph.nodes[[4]], None).shape == (0, 3)


def test_a_collection_s_nodes_are_numbered_within_their_graphs():
    graphs = [star([1, 4]), Graph(np.zeros((2, 0), int), [[7.0]]), star([0, 0, 0, 2])]
    table = explain(NeighborSum().fit(), graphs, 1)
    assert table.to_numpy().tolist() == [[0, 2, 4], [2, 4, 2]]


def test_a_dated_sample_has_only_earlier_neighbours_and_sees_no_later_event():
    rows = pd.DataFrame({"source": EDGES[0] % 60, "target": EDGES[1] % 60, "day": np.arange(1200)})
    whole, past = (
        Graph.from_pandas(each, time="day", directed=True).nodes for each in (rows, rows[:200])
    )
    model = make_pipeline(quick(GCL), Ridge()).fit(whole.as_of(200), np.arange(60))
    tables = [explain(model, each.loc[[3, 3]].as_of([90, 200]), None) for each in (whole, past)]
    assert_frame_equal(*tables, atol=1e-4)
    for sample, day in enumerate([90, 200]):
        met = rows[:day].query("source == 3 or target == 3")[["source", "target"]]
        assert {*tables[0].query(f"sample == {sample}")["node"]} == {*met.to_numpy().ravel()} - {3}


def test_a_recommendation_names_the_purchase_behind_it():
    random = np.random.default_rng(0)
    owners = np.repeat(np.arange(300), 3)
    kinds = random.integers(40, size=900)
    rows = pd.DataFrame(
        {"user": np.tile(owners, 2), "item": [f"{e}{k}" for e in "ab" for k in kinds]}
    )
    rows.loc[len(rows)], rows.loc[len(rows)] = (999, "a7"), (999, "a20")
    graph = Graph.from_pandas(rows.drop_duplicates(), bipartite=True)
    model = LinkPredictor(quick(GCL), max_epochs=3, random_state=0).fit(graph)
    table = explain(model, graph.pairs([999, 999], ["b7", "b20"]))
    assert table["node"].tolist() == ["a7", "a20", "a20", "a7"]


def test_other_answers_than_probabilities():
    node = X[KNOWS_ONE][:1]
    for last, measure in [
        ([LinearSVC()], lambda model, X: model.decision_function(X)[0]),
        ([KMeans(1, random_state=0)], lambda model, X: -model.transform(X)[0, 0]),
        ([StandardScaler()], lambda model, X: model.transform(X)[0]),
    ]:
        model = pipe(*last).fit(X, KNOWS_ONE)
        options = {"label": True} if isinstance(last[0], LinearSVC) else {}
        ((_, name, effect),) = explain(model, node, 1, **options).itertuples(index=False)
        kept = EDGES[:, (int(name[1:]) != EDGES).all(axis=0)]
        change = measure(model, node) - measure(model, Graph(kept, PEOPLE).nodes[node.positions])
        assert effect == pytest.approx(np.linalg.norm(change) if change.ndim else change, rel=1e-3)


def test_an_embedding_in_a_table_is_explained_as_the_array_is():
    model = pipe(StandardScaler()).fit(X)
    expected = explain(model, X[:3])
    assert len(expected) > 0
    assert_frame_equal(explain(model.set_output(transform="pandas").fit(X), X[:3]), expected)


def test_a_search_around_a_table_with_a_column_of_nodes():
    table = pd.DataFrame({"node": X, "fee": PEOPLE["age"]}).set_axis(range(1000, 1600))
    columns = make_column_transformer((pipe()[0], "node"), remainder="passthrough")
    grid = {"logisticregression__C": [1]}
    model = GridSearchCV(make_pipeline(columns, LogisticRegression()), grid, cv=2)
    found = explain(model.fit(table, KNOWS_ONE), table[KNOWS_ONE & ~IS_CROOK][:5], 1, label=True)
    assert IS_CROOK[X.loc[found["node"]].positions].all()


def test_the_class_that_a_low_threshold_flags_is_the_one_explained():
    model = pipe(FixedThresholdClassifier(LogisticRegression(), threshold=0.2)).fit(X, KNOWS_ONE)
    flagged = X[model.predict(X) & (model.predict_proba(X)[:, 1] < 0.5)][:3]
    assert_frame_equal(explain(model, flagged), explain(model, flagged, label=True))


def test_tasks_are_chosen_by_name_or_position():
    y = pd.DataFrame({"up": KNOWS_ONE * 1.0, "down": KNOWS_ONE * -2.0})
    model = FineTunedRegressor(quick(GCL), max_epochs=0, random_state=0).fit(X, y)
    up, down = (explain(model, X[:3], task=each) for each in (0, "down"))
    assert_allclose(down["effect"], -2 * up["effect"], atol=1e-4)
    with pytest.raises(ValueError, match=r"predicts 2 labels. Choose one of \['up', 'down'\]"):
        explain(model, X[:1])
    with pytest.raises(ValueError, match="label=1 chooses a class"):
        explain(model, X[:1], task=0, label=1)


def test_bad_requests_are_named():
    model = pipe(LogisticRegression())
    with pytest.raises(NotFittedError):
        explain(model, X)
    for options, message in [
        ({"k": 0}, "k must be"),
        ({"k": 5, "max_trials": 3}, "max_trials=3 .* k=5"),
        ({"label": "yes"}, r"no class 'yes'. Choose from \[False, True\]"),
        ({"task": "size"}, "no task 'size'"),
    ]:
        with pytest.raises(ValueError, match=message):
            explain(model.fit(X, KNOWS_ONE), X[:1], **options)
    with pytest.raises(ValueError, match="DataFrame without nodes or graphs"):
        explain(model, PEOPLE)
    with pytest.raises(ValueError, match="'ovo' scores pairs of classes"):
        explain(pipe(SVC(decision_function_shape="ovo")).fit(X, np.arange(600) % 3), X[:1])
    with pytest.raises(ValueError, match="different graphs"):
        explain(model, pd.DataFrame({"a": X[:2], "b": star([1]).nodes}))


def test_a_table_s_row_is_explained_by_training_rows():
    rows = np.arange(40.0)[:, None] ** 1.1
    model = make_pipeline(KNNGraph(n_neighbors=2), pipe(Ridge())).fit(rows[::-1], rows[::-1, 0])
    assert sorted(explain(model, [[rows[10, 0] + 0.5]])["node"]) == [28, 29]


def test_long_work_shows_a_bar_unless_told_not_to(monkeypatch, capsys):
    n_threads = threading.active_count()
    for delay, progress, is_shown in [(60, True, False), (0, False, False), (0, True, True)]:
        monkeypatch.setattr(_progress, "_DELAY", delay)
        explain(NeighborSum().fit(), star([1, 2]).nodes, progress=progress)
        assert ("explaining" in capsys.readouterr().err) == is_shown
    assert threading.active_count() == n_threads


@pytest.fixture(scope="module")
def chlorine():
    pytest.importorskip("rdkit")
    random = np.random.default_rng(0)
    texts = [
        f"{''.join(random.choice([*'CCNO'], 3))}c1ccc({end})cc1"
        for end in random.choice(["Cl", "C", "O", "F"], 80)
    ]
    steps = SmilesToGraph(strip_salts=True), quick(GCL, n_components=32), LogisticRegression()
    return make_pipeline(*steps).fit(texts, ["Cl" in each for each in texts])


def test_an_atom_has_the_number_that_it_had_in_the_input(chlorine):
    from rdkit import Chem

    plain = Chem.MolFromSmiles("Clc1ccc(CCN)cc1")
    turned = Chem.RenumberAtoms(plain, [1, 2, 3, 4, 0, 5, 6, 7, 8, 9])
    given = ["Clc1ccc(CCN)cc1", "O.[Br-].c1cc(Cl)ccc1CC[NH3+]", turned]
    table = explain(chlorine, given, 1, label=True)
    assert table["node"].tolist() == [0, 5, 4]
    assert_allclose(table["effect"], table["effect"][0], rtol=1e-3)


def test_the_two_nitrogens_of_an_imidazole_are_told_apart(chlorine):
    from rdkit import Chem

    effects = []
    for text in ("Cc1[nH]ccn1", "Cc1ncc[nH]1"):
        found = explain(chlorine, [molecule := Chem.MolFromSmiles(text)], None).set_index("node")
        ((place,),) = molecule.GetSubstructMatches(Chem.MolFromSmarts("[nH]"))
        effects.append(found["effect"][place])
    assert effects[0] == pytest.approx(effects[1], rel=1e-4)


def test_a_hidden_ring_atom_leaves_a_molecule_with_descriptors():
    pytest.importorskip("rdkit")
    from skgcl._graph import pack
    from skgcl.preprocessing._internal import descriptors, with_atoms_masked

    rings = pack(SmilesToGraph().transform(["c1ccc2[nH]ccc2c1"] * 9))
    weights = descriptors(with_atoms_masked(rings, 10 * np.arange(9)), ("MolWt",))
    assert_allclose(117.15 - weights.ravel(), [12] * 4 + [14] + [12] * 4, atol=0.1)


@pytest.mark.real_data
def test_on_cora_the_top_neighbours_matter_more_than_random_ones():
    data, random = load_dataset("Cora"), np.random.default_rng(0)
    graph = (nodes := data.X).graph
    model = make_pipeline(quick(GCL, n_components=32), LogisticRegression())
    model.fit(nodes[:500], data.y[:500])
    links = nx.from_scipy_sparse_array(graph.adjacency)
    falls = []
    for node in [each for each in range(500, 2708) if 5 <= links.degree[each] <= 7][:12]:
        before, ranked = (
            model.predict_proba(nodes[[node]])[0],
            explain(model, nodes[[node]])["node"],
        )
        for gone in (ranked[:2], random.permutation(ranked)[:2]):
            kept = graph.edge_index[:, ~np.isin(graph.edge_index, gone).any(axis=0)]
            after = model.predict_proba(Graph(kept, graph.features).nodes[[node]])[0]
            falls.append((before - after)[before.argmax()])
    assert np.mean(falls[::2]) > max(3 * np.mean(falls[1::2]), 0.02)
