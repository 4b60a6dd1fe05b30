"""Predicted links, recommendations and their scores."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import ndcg_score
from sklearn.model_selection import GridSearchCV

import skgcl
from skgcl import GCL, FeaturePropagation, Graph, LinkPredictor
from skgcl._cli import main
from skgcl._graph import record_of
from skgcl._tasks import Candidates, LinkType
from skgcl.evaluation import link_evaluation, split_edges
from skgcl.evaluation._link_baselines import baselines
from skgcl.evaluation._ranking import ranking_metrics
from tests.helpers import communities, payments, quick, shop_tables


def predictor(**params):
    return LinkPredictor(quick(GCL), **{"max_epochs": 2, "random_state": 0} | params)


def orders(n_users=60):
    """Users of three tastes, who buy within them."""
    users = np.arange(n_users).repeat(6)
    items = users % 3 + 3 * np.random.default_rng(0).integers(12, size=len(users))
    return pd.DataFrame({"user": users, "item": items}).drop_duplicates()


GRAPHS = {
    "undirected": lambda: (Graph.from_pyg(communities(30)).nodes, None),
    "directed": lambda: (
        Graph.from_pandas(payments(30), directed=True, edge_attr=None).nodes,
        None,
    ),
    "users": lambda: (Graph.from_pandas(orders(), bipartite=True).nodes.of_type("user"), None),
    "items": lambda: (Graph.from_pandas(orders(), bipartite=True).nodes.of_type("item"), None),
    "three types": lambda: (Graph.from_tables(*shop_tables(24)).nodes.of_type("item"), "buys"),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_recommendations_are_the_best_unlinked_pairs(name, tmp_path):
    nodes, edge_type = GRAPHS[name]()
    predictor().fit(nodes).save(tmp_path / "model")
    model, graph, node = skgcl.load(tmp_path / "model"), nodes.graph, nodes[[3]]
    offered = model.recommend(node, k=1000, edge_type=edge_type)
    others = {"users": "item", "items": "user", "three types": "user"}.get(name, "node")
    targets = graph.nodes.of_type(others)
    is_free = graph.adjacency[node.positions][:, targets.positions].toarray()[0] == 0
    targets = targets[is_free & (targets.positions != node.positions)]
    scores = model.decision_function(graph.pairs(node[[0] * len(targets)], targets))
    expected = pd.Series(scores, targets.ids)
    assert_allclose(offered["score"], expected[offered["target"]], atol=1e-4)
    assert_allclose(offered["score"], np.sort(scores)[::-1], atol=1e-4)
    assert offered["rank"].tolist() == list(range(1, len(targets) + 1))
    assert len(model.recommend(nodes, k=2, edge_type=edge_type)) == 2 * len(nodes)


def test_it_learns_and_serves_a_new_user():
    split = split_edges(Graph.from_pandas(orders(), bipartite=True), 0.2, 0)
    model = predictor(max_epochs=10).fit(split.graph)
    scores = link_evaluation(model, split, k=5)
    assert scores.loc["LinkPredictor", "roc_auc"] == model.score(split.X_test, split.y_test) > 0.8
    assert scores.loc["LinkPredictor", "recall@5"] > 2 * scores.loc["popularity", "recall@5"]
    later = pd.concat([orders(), pd.DataFrame({"user": 99, "item": [1, 4]})])
    newcomer = Graph.from_pandas(later, bipartite=True).nodes.of_type("user").loc[[99]]
    assert set(model.recommend(newcomer, k=4)["target"] % 3) == {1}


def test_a_search_on_the_validation_pairs_trains_once(graph, trainings):
    split = split_edges(graph, valid_size=0.2)
    search = GridSearchCV(predictor(), {"max_epochs": [1, 2]}, cv=2).fit(
        split.X_valid, split.y_valid
    )
    assert len(trainings) == 1
    area = link_evaluation(search, split).loc["LinkPredictor", "roc_auc"]
    assert area == search.score(split.X_test, split.y_test)
    with pytest.raises(ValueError, match="GCL, which ranks no targets"):
        link_evaluation(GCL(), split)
    chances = search.predict_proba(split.X_test)
    assert_allclose(chances.sum(axis=1), 1)
    assert_array_equal(search.predict(split.X_test), chances.argmax(axis=1))
    turned = split.graph.pairs(split.X_test.targets, split.X_test.sources)
    assert_array_equal(search.predict_proba(turned), chances)


def test_scoring_edges_that_the_graph_holds_draws_a_warning(graph):
    split = split_edges(graph)
    X = graph.pairs(split.X_test.sources, split.X_test.targets)
    model = LinkPredictor(FeaturePropagation(), max_epochs=1).fit(graph)
    for call in (lambda: model.score(X, split.y_test), lambda: model.decision_function(X)):
        with pytest.warns(UserWarning, match="score falsely well"):
            call()
    with pytest.warns(UserWarning, match="before split_edges"):
        model.score(split.X_test, split.y_test)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, graph: model.recommend(graph), "of_type"),
        (lambda model, graph: model.recommend(graph.nodes.of_type("item")), "edge_type="),
        (lambda model, graph: model.recommend(graph.nodes.of_type("user"), k=0), "k must"),
        (lambda model, graph: model.decision_function(graph.nodes), r"graph\.pairs"),
        (
            lambda model, graph: model.decision_function(
                graph.pairs(graph.nodes[:1], graph.nodes[1:2])
            ),
            "joins the types",
        ),
        (lambda model, graph: model.fit([graph, graph]), "one graph"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    graph = Graph.from_tables(*shop_tables(24))
    with pytest.raises(ValueError, match=message):
        call(predictor(max_epochs=0).fit(graph), graph)


def test_the_baselines_follow_their_formulas(graph):
    A, everyone = graph.adjacency.toarray().astype(float), np.arange(60)
    degrees = A.sum(axis=1)
    N = A / np.sqrt(np.outer(degrees, degrees).clip(1))
    expected = {
        "popularity": np.outer(degrees + 1, degrees + 1),
        "Adamic-Adar": A / np.log(degrees.clip(2)) @ A,
        "SVD": A,  # The rank is above its own.
        "item-item": A @ N.T @ N,
    }
    found = baselines(record_of(graph), LinkType(("node", "node")), with_repeats=False)
    assert found.keys() == expected.keys()
    for name, baseline in found.items():
        atol = 0.15 if name == "SVD" else 1e-4  # Its weakest direction is below the rounding.
        assert_allclose(baseline.of_sources(everyone), expected[name], atol=atol)
        pairs = everyone, everyone[::-1].copy()
        assert_allclose(baseline.of_pairs(*pairs), expected[name][pairs], atol=atol)


@pytest.mark.parametrize("n_levels", [3, 10**6])
def test_the_ranking_metrics_follow_their_formulas(n_levels):
    rng = np.random.default_rng(0)
    scores, true = rng.integers(n_levels, size=(9, 12)).astype("float32"), rng.random((9, 12)) < 0.3
    true[:, 0] = True
    candidates = Candidates(
        LinkType(("a", "b")), np.arange(9), np.arange(12), sp.csr_array((9, 12))
    )
    found = ranking_metrics(
        candidates, lambda rows: torch.tensor(scores[rows]), [sp.csr_array(true)], 4
    )
    recall, ndcg, reciprocal = np.vstack(found).T
    assert ndcg.mean() == pytest.approx(ndcg_score(true, scores, k=4))
    hits = [
        np.take_along_axis(true, np.argsort(rng.random(true.shape) / 2 - scores), 1)
        for _ in range(500)
    ]
    assert_allclose(recall, np.mean(hits, axis=0)[:, :4].sum(axis=1) / true.sum(axis=1), atol=0.04)
    if n_levels > 3:
        assert_allclose(reciprocal, 1 / (hits[0].argmax(axis=1) + 1))


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    orders()[:300:2].to_csv("orders.csv", index=False)
    orders()[1:300:2].to_csv("later.csv", index=False)
    small = "orders.csv --bipartite --method featurepropagation --dimensions 8"
    assert main(f"recommend {small} -k 3 --save-model m -o a.csv".split()) == 0
    assert main(["recommend", "orders.csv", "--model", "m", "-k", "3", "-o", "b.csv"]) == 0
    pd.testing.assert_frame_equal(offered := pd.read_csv("a.csv"), pd.read_csv("b.csv"))
    assert list(offered) == ["source", "target", "score", "rank"]
    assert main(f"evaluate {small} --task links --held-out later.csv -k 5".split()) == 0
    header, *rows = capsys.readouterr().out.splitlines()
    assert ("recall@5" in header, rows[-1].split()[0], len(rows)) == (True, "LinkPredictor", 6)
    assert main(f"evaluate {small} --task links --by time".split()) == 1
    assert "Read it with --time" in capsys.readouterr().err


def test_equal_scores_are_ranked_alike_in_any_order_of_the_nodes():
    items = pd.DataFrame({"item": range(300)})  # Most have no edge, and nothing tells them apart.
    graph, other = (
        Graph.from_pandas(orders(), each, bipartite=True) for each in (items, items[::-1])
    )
    model = LinkPredictor(FeaturePropagation(n_components=1), max_epochs=1, random_state=0).fit(
        graph
    )
    first, second = (model.recommend(each.nodes.of_type("user")[:5], 50) for each in (graph, other))
    assert first["score"].duplicated().any()
    assert first["target"].tolist() == second["target"].tolist()
