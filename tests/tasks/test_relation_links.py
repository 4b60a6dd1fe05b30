"""Scores belong to a relation, to which the other relations are evidence."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

import skgcl
from skgcl import FeaturePropagation, Graph, LinkPredictor
from skgcl._cli import _recommend, main
from skgcl._graph import record_of
from skgcl._tasks import LinkType, Paths
from skgcl._tasks.links import _predictor
from skgcl._tasks.links._evidence import _PRIOR, Evidence
from skgcl.evaluation import link_evaluation, split_edges


def predictor(max_epochs=3):
    return LinkPredictor(FeaturePropagation(n_components=8), max_epochs=max_epochs, random_state=0)


def verdicts(shifts=(("likes", 0), ("hates", 1)), per_user=5):
    """Users of three tastes. Each relation goes to the items that are so many tastes further."""
    rng, users = np.random.default_rng(0), np.arange(60).repeat(per_user)
    items = ((users + shift) % 3 + 3 * rng.integers(15, size=len(users)) for _, shift in shifts)
    tables = [
        pd.DataFrame({"user": users, "item": own, "verb": verb})
        for (verb, _), own in zip(shifts, items, strict=True)
    ]
    return pd.concat(tables, ignore_index=True).drop_duplicates()


def shop(table, **options):
    return Graph.from_pandas(table, bipartite=True, edge_type="verb", **options)


def facts(seed=0):
    """People who know their neighbours, in towns that lie in lands, all of one type of node."""
    rng, people = np.random.default_rng(seed), np.arange(60)
    friends = (people.repeat(2) + 6 * rng.integers(1, 10, size=120)) % 60
    rows = [(f"p{a}", "knows", f"p{b}") for a, b in zip(people.repeat(2), friends, strict=True)]
    rows += [(f"p{each}", "lives in", f"t{each % 6}") for each in people[1:]]
    rows += [(f"t{each}", "lies in", f"l{each % 2}") for each in range(6)]
    return pd.DataFrame(rows, columns=["head", "verb", "tail"]).drop_duplicates()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("own_type", ["user", "item"])
def test_each_relation_has_its_own_lists_which_are_its_best_pairs(directed, own_type, tmp_path):
    graph = shop(verdicts(), directed=directed)
    predictor().fit(graph).save(tmp_path / "model")
    model, nodes = skgcl.load(tmp_path / "model"), graph.nodes.of_type(own_type)
    for verb, shift in [("likes", 0), ("hates", 1)]:
        offers = model.recommend(nodes, k=3, edge_type=verb)
        users, items = offers["source"], offers["target"]
        users, items = (users, items) if own_type == "user" else (items, users)
        assert ((users + shift - items) % 3 == 0).mean() > 0.95
        scores = model.decision_function(graph.pairs(users, items, edge_type=verb))
        assert_allclose(offers["score"], scores, atol=1e-4)
    with pytest.warns(UserWarning, match=r"\['hates', 'likes'\], and the lists mix them"):
        model.recommend(nodes, k=3)


def test_a_hated_item_comes_last_though_it_is_to_the_user_s_taste():
    table = verdicts([("likes", 0), ("hates", 0)]).drop_duplicates(["user", "item"])
    graph = shop(table)
    offers = predictor().fit(graph).recommend(graph.nodes.of_type("user"), 45, edge_type="likes")
    hated = offers.merge(table, left_on=["source", "target"], right_on=["user", "item"])
    assert (set(hated["verb"]), len(hated)) == ({"hates"}, (table["verb"] == "hates").sum())
    assert hated["rank"].min() > 30


def test_views_tell_a_taste_and_lead_to_purchases():
    views = verdicts([("views", 0)], per_user=6)
    buys = views.iloc[::2].assign(verb="buys").query("user >= 9")
    graph = shop(pd.concat([views, buys]))
    newcomers = graph.nodes.of_type("user").loc[range(9)]
    offers = predictor().fit(graph).recommend(newcomers, 10, edge_type="buys")
    assert ((offers["source"] - offers["target"]) % 3 == 0).mean() > 0.95
    first = offers.query("rank <= 3").set_index(["source", "target"]).index
    assert first.isin(views.set_index(["user", "item"]).index).mean() > 0.9


@pytest.mark.parametrize("directed", [False, True])
def test_the_candidates_suit_the_relation(directed):
    graph = Graph.from_pandas(facts(), edge_type="verb", directed=directed)
    model, people = predictor().fit(graph), graph.nodes.loc[[f"p{n}" for n in range(60)]]
    assert set(model.recommend(people, 100, edge_type="knows")["target"].str[0]) == {"p"}
    towns = model.recommend(people[:1], 100, edge_type="lives in")["target"].tolist()
    assert (towns[0], sorted(towns)) == ("t0", [f"t{n}" for n in range(6)])
    with pytest.warns(UserWarning, match="8 nodes, such as 'l0', .* get no list"):
        assert len(model.recommend(graph, 2, edge_type="knows")) == 120
    split = split_edges(graph, 0.3, 0, edge_type="knows")
    assert {each[0] for pair in split.X_test.ids for each in pair} == {"p"}


def test_a_few_slips_do_not_make_towns_acquaintances():
    slips = pd.DataFrame([("p1", "lives in", "p2"), ("p3", "knows", "t1")], columns=[*facts()])
    graph = Graph.from_pandas(pd.concat([facts(), slips]), edge_type="verb", directed=True)
    people = graph.nodes.loc[[f"p{n}" for n in range(60)]]
    offers = predictor(8).fit(graph).recommend(people, 5, edge_type="knows")
    assert (offers["target"].str[0] == "p").mean() > 0.97


@pytest.mark.parametrize("by", ["random", "time", "given"])
def test_the_evaluation_scores_the_lists_that_recommend_gives(by):
    table = verdicts([("likes", 0), ("views", 0), ("hates", 1)]).sample(frac=1, random_state=0)
    graph = shop(table.assign(day=range(len(table))), time="day")
    split = split_edges(graph, 0.2, 0, by="time" if by == "time" else "random", edge_type="likes")
    true, held_out = split.X_test[split.y_test == 1], split
    if by == "given":
        is_held = table.set_index(["user", "item"]).index.isin(true.ids) & (
            table["verb"] == "likes"
        )
        held_out = shop(table[~is_held]).pairs(*map(true.ids.get_level_values, (0, 1)))
    seen = held_out.graph
    model = predictor().fit(seen)
    found = link_evaluation(model, held_out, k=4, edge_type="likes").loc["LinkPredictor"]
    offers = model.recommend(seen.nodes.of_type("user"), 4, edge_type="likes")
    hits = true.ids.isin(offers.set_index(["source", "target"]).index)
    recall = pd.Series(hits).groupby(true.ids.get_level_values(0)).mean().mean()
    assert found["recall@4"] == pytest.approx(recall)
    assert recall > 0.25
    with pytest.raises(ValueError, match="held-out edges are of 'likes'"):
        link_evaluation(model, split, edge_type="hates")


@given(st.integers(0, 999))
def test_the_evidence_follows_its_formulas(seed):
    rng, size = np.random.default_rng(seed), 8
    edges = (rng.random((3, size, size)) < 0.25) & ~np.eye(size, dtype=bool)
    edges[:, 0, 1] = True
    rows = pd.DataFrame(np.argwhere(edges), columns=["verb", "from", "to"])
    nodes = pd.DataFrame({"id": range(size)})
    graph = record_of(Graph.from_pandas(rows, nodes, edge_type="verb", directed=True))
    link = LinkType(("node", "node"), (("node", "0", "node"),))
    evidence = Evidence.of(graph, link, Paths.of(graph, link))
    own, *ties = (each * 1.0 for matrix in edges for each in (matrix, matrix.T))

    def normalized(matrix):
        return matrix / np.sqrt(np.outer(matrix.sum(1).clip(1), matrix.sum(0).clip(1)))

    shares = [(each * own).sum() / (each.sum() + _PRIOR) for each in ties]
    blended = normalized(own + np.tensordot(shares, ties, 1))
    groups = np.hstack(ties[1:])
    likeness = normalized(groups * (groups.sum(axis=0) > 1))
    paths = [one @ other.T for one in (own, *ties) for other in (own, *ties)]
    rules = sum(each * (each * own).sum() / (each.sum() + _PRIOR) for each in paths)
    expected = [likeness @ likeness.T @ blended, blended @ likeness @ likeness.T, rules]
    everyone, pairs = np.arange(size), np.indices((size, size)).reshape(2, -1)
    for walk, matrix in zip(evidence.walks, expected, strict=True):
        assert_allclose(walk.between(everyone, None).T, matrix, atol=1e-5)
        assert_allclose(walk.turned().between(everyone, None), matrix, atol=1e-5)
        assert_allclose(walk.of_pairs(*pairs), matrix.ravel(), atol=1e-5)
    n_pairs = (edges.any(axis=(0, 1)) | edges.any(axis=(0, 2))).sum() ** 2
    odds = [(e * own).sum() / own.sum() / ((e * (1 - own)).sum() + 1) * n_pairs for e in ties]
    direct = np.tensordot(np.log(np.maximum(odds, np.exp(-20))), ties, 1)
    assert_allclose(evidence.direct.toarray(), direct, atol=1e-4)


def test_the_work_does_not_grow_with_the_number_of_relations(monkeypatch):
    rng, counted, count = np.random.default_rng(0), [], Evidence.of
    monkeypatch.setattr(Evidence, "of", lambda *given: counted.append(0) or count(*given))
    rows = pd.DataFrame(rng.integers(100, size=(2000, 2)), columns=["head", "tail"])
    graph = Graph.from_pandas(rows.assign(verb=rows.index % 1000), edge_type="verb", directed=True)
    model = predictor(1).fit(graph)
    assert (len(counted) <= 16, len(model._by_relation)) == (True, 1)
    assert len(model.recommend(graph.nodes[:2], 3, edge_type=999)) == 6


def test_what_is_too_large_for_a_graph_s_cache_is_still_computed_once(graph, monkeypatch):
    model, counted, count = predictor(0).fit(graph), [], Paths.of
    monkeypatch.setattr(record_of(graph).cache, "_max_bytes", 0)
    monkeypatch.setattr(Paths, "of", lambda *a, **k: counted.append("paths") or count(*a, **k))
    fitted = _predictor.link_model_of(model).embedder.model
    embed = fitted.embed
    monkeypatch.setattr(type(fitted), "embed", lambda _, *a: counted.append("rows") or embed(*a))
    for node in range(3):
        model.recommend(graph.nodes[[node]])
    assert counted == ["rows", "paths"]


def test_an_earlier_model_says_that_it_mixes_the_relations():
    graph = shop(verdicts())
    model = predictor(0).fit(graph)
    del model._by_relation, model._n_edges
    with pytest.warns(UserWarning, match="not learnt to tell 'likes'"):
        model.recommend(graph.nodes.of_type("user"), edge_type="likes")


def test_a_scrap_of_the_graph_draws_a_warning():
    table = verdicts()
    model = predictor(0).fit(shop(table))
    with pytest.warns(UserWarning, match="only 10.* as many edges.* earlier rows too"):
        model.recommend(shop(table.iloc[::10]).nodes.of_type("user"), edge_type="likes")


def test_the_commands_take_a_relation(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_recommend, "LinkPredictor", partial(LinkPredictor, max_epochs=2))
    table = verdicts()
    table.drop(table.index[::5]).to_csv("seen.csv", index=False)
    table.iloc[::5].to_csv("all.csv", index=False)
    likes = table.iloc[::5].query("verb == 'likes'").drop(columns="verb")
    denied = likes.assign(item=(likes["item"] + 2) % 45, label=0)
    pd.concat([likes.assign(label=1), denied]).to_csv("likes.csv", index=False)
    small = "--bipartite --edge-type verb --relation likes --method featurepropagation -k 3"
    assert main(f"recommend seen.csv {small} -o out.csv".split()) == 0
    assert pd.read_csv("out.csv").eval("(source - target) % 3 == 0").mean() > 0.9
    reports = []
    for name in ("all", "likes"):
        assert main(f"evaluate seen.csv --task links {small} --held-out {name}.csv".split()) == 0
        reports.append(capsys.readouterr().out)
    assert reports[0] == reports[1]
    assert float(reports[0].splitlines()[-1].split()[1]) > 0.8


def test_a_relation_without_links_says_so():
    table = verdicts()
    graph = shop(table.assign(weight=np.where(table["verb"] == "hates", -1, 1)))
    with pytest.raises(ValueError, match="No edge of 'hates' has a positive weight"):
        predictor(0).fit(graph).recommend(graph.nodes.of_type("user"), edge_type="hates")


def test_a_held_out_file_names_its_relations_beside_listed_tables(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_recommend, "LinkPredictor", partial(LinkPredictor, max_epochs=0))
    table, listing, reports = verdicts(), "", []
    for verb, rows in table.drop(table.index[::5]).groupby("verb"):
        rows.drop(columns="verb").to_csv(f"{verb}.csv", index=False)
        listing += f'[[edges]]\ntype = ["user", "{verb}", "item"]\nfile = "{verb}.csv"\n'
    (tmp_path / "shop.toml").write_text(listing)
    for rows in (table.iloc[::5], table.iloc[::5].query("verb == 'likes'")[["user", "item"]]):
        rows.to_csv("later.csv", index=False)
        flags = "--task links --relation likes --held-out later.csv --method featurepropagation"
        assert main(f"evaluate shop.toml {flags}".split()) == 0
        reports.append(capsys.readouterr().out)
    assert reports[0] == reports[1]
