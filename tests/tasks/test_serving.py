"""Lists for a visitor's basket, and of similar nodes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

import skgcl
from skgcl import Graph
from skgcl._tasks.links import _model
from tests.tasks.test_forecasting import (
    N_ITEMS,
    SHELF,
    before_and_after,
    catalog,
    orders,
    predictor,
    read,
    shop,
)

both_recipes = pytest.mark.parametrize("horizon", ["auto", None])


@both_recipes
@pytest.mark.parametrize("kind", ["item", "user"])
def test_a_visitor_is_scored_much_like_a_new_node_with_that_basket(kind, horizon):
    (graph, model), past, basket = shop(horizon), before_and_after()[0], [41, 45, 47, 52]
    other = "user" if kind == "item" else "item"
    joined = pd.DataFrame({other: 999, kind: basket, "day": past["day"].max()})
    later = graph.extend(joined[past.columns], {"item": pd.DataFrame({"item": [999], "title": ""})})
    own = model.recommend(later.nodes.of_type(other).loc[[999]], 999).set_index("target")["score"]
    found = model.recommend_for(graph.nodes.of_type(kind).loc[basket], 999)
    assert found.columns.tolist() == ["target", "score", "rank"]
    assert {*found["target"]} == {*own.index} - {999}
    least = 0.75 if horizon else 0.9  # With a horizon, baskets have weights of their own.
    assert np.corrcoef(found["score"], own[found["target"]])[0, 1] > least


@both_recipes
def test_a_basket_s_list_keeps_to_its_shelf_and_to_the_candidates(horizon):
    graph, model = shop(horizon)
    items = graph.nodes.of_type("item")
    whole = model.recommend_for(items.loc[[41, 45, 47]], 999)
    assert whole["target"][:10].isin([*range(40, 60), N_ITEMS + 2]).all()
    pd.testing.assert_frame_equal(model.recommend_for(items.loc[[47, 41, 45, 41]], 999), whole)
    some = model.recommend_for(items.loc[[41, 45, 47]], candidates=[3, 41, 50, 99])
    assert_allclose(
        some.iloc[:, :2], whole[whole["target"].isin([3, 50, 99])].iloc[:, :2], atol=1e-4
    )
    assert 41 in model.recommend_for(items.loc[[41]], 999, exclude_known=False)["target"].to_numpy()


def test_a_stored_model_and_graph_prepare_once(tmp_path, monkeypatch):
    (graph, model), calls, of = shop(), [], _model.LinkHistory.of
    expected = model.recommend_for(graph.nodes.of_type("item")[:2])
    for name, each in [("model", model), ("graph", graph)]:
        skgcl.save(each, tmp_path / name)
    model, graph = (skgcl.load(tmp_path / name) for name in ("model", "graph"))
    monkeypatch.setattr(_model.LinkHistory, "of", lambda *a: calls.append(a) or of(*a))
    for _ in range(2):
        pd.testing.assert_frame_equal(
            model.recommend_for(graph.nodes.of_type("item")[:2]), expected
        )
    assert len(calls) == 1


def test_a_basket_of_one_relation_suits_it():
    rows = orders(900)[["user", "item"]].assign(verb="likes")
    rows["item"] += 1000
    towns = pd.DataFrame({"user": range(99), "item": 5000 + np.arange(99) % 3, "verb": "lives in"})
    graph = Graph.from_pandas(pd.concat([rows, towns]), edge_type="verb", directed=True)
    model = predictor(max_epochs=0).fit(graph)
    found = model.recommend_for(graph.nodes.loc[[1041]], 999, edge_type="likes")
    assert {*found["target"]} == {*rows["item"]} - {1041}
    with pytest.raises(ValueError, match="The basket holds 5001, which has no role"):
        model.recommend_for(graph.nodes.loc[[5001]], edge_type="likes")


def test_similar_is_the_mean_of_three_cosines():
    (graph, model), past = shop(), before_and_after()[0]
    items, titles = graph.nodes.of_type("item"), catalog()["item"]["title"]
    links = pd.crosstab(past["item"], past["user"]).clip(upper=1).reindex(items.ids, fill_value=0)
    words = TfidfVectorizer(min_df=2).fit_transform(titles)[items.ids]
    parts = model.transform(items), links / links.sum() ** 0.25, words
    expected = pd.DataFrame(np.mean([*map(cosine_similarity, parts)], axis=0), items.ids, items.ids)
    lists = model.similar(items.loc[[7, N_ITEMS + 3]], 5)
    for source, own in lists.groupby("source"):
        assert_allclose(own["score"], expected[source].drop(source).nlargest(5), atol=1e-4)
        assert_allclose(own["score"], expected[source][own["target"]], atol=1e-4)
    assert (lists["target"] // SHELF).tolist() == [0] * 5 + [3] * 5
    assert model.similar(items.loc[[7]], candidates=[99, 7, 8])["target"].tolist() == [8, 99]


def test_a_dated_basket_and_dated_peers_see_only_their_past():
    (graph, model), past = shop(), before_and_after()[0]
    cut = read(past[past["day"] < "2024-06-01"], nodes=catalog(), text=["title"])
    for method in (model.recommend_for, model.similar):
        one, other = (g.nodes.of_type("item").loc[[3, 4]].as_of("2024-06-01") for g in (graph, cut))
        pd.testing.assert_frame_equal(method(one), method(other), atol=1e-4)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m, nodes: m.recommend_for(nodes[:0]), "The basket is empty"),
        (lambda m, nodes: m.recommend_for([1, 2]), "basket is a list.*Pass nodes"),
        (lambda m, nodes: m.recommend_for(nodes), "The basket has nodes of the types"),
        (
            lambda m, nodes: m.recommend_for(nodes[:2].as_of(["2024-03-01", "2024-04-01"])),
            "2 dates",
        ),
        (lambda m, nodes: m.recommend_for(nodes[:1], 0), "k must"),
        (lambda m, nodes: m.similar(["10125"]), "X is a list.*Pass nodes"),
        (lambda m, nodes: m.recommend([1]), "X is a list.*Pass nodes"),
        (lambda m, nodes: m.similar(nodes), "X has nodes of the types"),
        (lambda m, nodes: m.similar(nodes[:0]), "X "),
        (
            lambda m, nodes: m.similar(nodes.of_type("item"), candidates=nodes.of_type("user")),
            r"candidates holds nodes of \['user'\]",
        ),
    ],
)
def test_faulty_requests_are_named(ask, message):
    graph, model = shop()
    with pytest.raises(ValueError, match=message):
        ask(model, graph.nodes)
