"""Choosing what may be offered, and the baselines and splits that a shop would ask for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skgcl import FeaturePropagation, Graph, LinkPredictor
from skgcl._cli import main
from skgcl._graph import record_of
from skgcl._tasks import LinkType
from skgcl._tasks.links._signals import LinkSignals
from skgcl.evaluation import link_evaluation, split_edges
from skgcl.evaluation._link_baselines import baselines
from skgcl.exceptions import InputWarning

START, N_USERS, N_ITEMS = pd.Timestamp("2024-01-01"), 30, 20


def orders():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers([N_USERS, N_ITEMS], size=(300, 2)), columns=["user", "item"])
    hours = pd.to_timedelta(rng.permutation(24 * 200)[:300], "h")
    return rows.assign(day=START + hours, verb=rng.choice(["buys", "views"], 300))


def read(rows, **options):
    return Graph.from_pandas(rows, bipartite=True, time="day", edge_attr=None, **options)


def fit(graph):
    return LinkPredictor(FeaturePropagation(), max_epochs=1, random_state=0).fit(graph)


@pytest.fixture(scope="module")
def shop():
    return (graph := read(orders())), fit(graph)


@pytest.mark.parametrize("exclude_known", [True, False])
@pytest.mark.parametrize("relation", [None, "buys"])
@pytest.mark.parametrize("served", ["user", "item"])
def test_candidates_filter_the_whole_lists_exactly(served, relation, exclude_known):
    graph = read(orders(), edge_type=relation and "verb")
    model, some = fit(graph), [17, 3, 8, 3, 11]
    options = {"edge_type": relation, "exclude_known": exclude_known}
    whole = model.recommend(X := graph.nodes.of_type(served), 99, **options)
    expected = whole[whole["target"].isin(some)].groupby("source").head(2).reset_index(drop=True)
    expected["rank"] = expected.groupby("source").cumcount() + 1
    others = read(orders()[::-1]).nodes.of_type("item" if served == "user" else "user")
    for candidates in (some, pd.Series(some), others.loc[some]):
        lists = model.recommend(X, 2, candidates=candidates, **options)
        pd.testing.assert_frame_equal(lists, expected, atol=1e-5)


def test_only_the_candidates_are_scored(shop, monkeypatch):
    (graph, model), end, sizes = shop, LinkSignals.end, []
    monkeypatch.setattr(LinkSignals, "end", lambda *a: sizes.append(len(end(*a).rows)) or end(*a))
    model.recommend(graph.nodes.of_type("user")[:2], candidates=[1, 2, 3])
    assert sizes == [3, 2]


def test_a_dated_sample_is_offered_the_candidates_that_existed():
    graph, rows = read(orders()), orders().sort_values("day")
    model = fit(graph.nodes.as_of("2024-06-01"))
    X = graph.nodes.of_type("user").loc[[0, 0]].as_of(rows["day"].iloc[[0, 3]])
    lists = model.recommend(X, 99, candidates=range(N_ITEMS), exclude_known=False)
    assert {*lists["target"]} == {*rows["item"][:3]}
    assert lists["date"].nunique() == 1


def test_repeats_are_offered_with_their_pairs_scores_but_no_dislike():
    rows = orders().drop_duplicates(["user", "item"])
    rows = rows.assign(weight=np.where(rows["verb"] == "buys", 1, -1))
    model = fit(graph := read(rows))
    lists = model.recommend(graph.nodes.of_type("user"), 99, exclude_known=False)
    offered = {*zip(lists["source"], lists["target"], strict=True)}
    disliked = {*map(tuple, rows.query("weight < 0")[["user", "item"]].to_numpy())}
    assert offered == {*np.ndindex(N_USERS, N_ITEMS)} - disliked
    scores = model.decision_function(graph.pairs(lists["source"], lists["target"]))
    assert_allclose(lists["score"], scores, atol=1e-4)


@pytest.mark.parametrize(
    ("candidates", "message"),
    [
        (
            lambda graph: graph.nodes.of_type("user"),
            r"holds nodes of \['user'\].*lists are of 'item'",
        ),
        (lambda graph: [1, 25], "must be ids of 'item'. No node has the id 25"),
        (lambda graph: orders(), "candidates is a table"),
        (lambda graph: [], "candidates is empty"),
        (lambda graph: np.ones(N_ITEMS, bool), "is a mask"),
    ],
)
def test_faulty_candidates_are_named(shop, candidates, message):
    graph, model = shop
    with pytest.raises(ValueError, match=message):
        model.recommend(graph.nodes.of_type("user"), candidates=candidates(graph))


def test_the_baselines_are_the_plain_formulas():
    rows, now = orders(), START + pd.Timedelta("200D")
    rows = rows.assign(age=(now - rows["day"]) / pd.Timedelta("1D"), date=rows["day"].dt.date)
    pairs = rows.groupby(["user", "item"])
    age, n_days = (
        each.unstack().to_numpy() for each in (pairs["age"].min(), pairs["date"].nunique())
    )
    bought, decayed, recent = 1.0 * (age > 0), np.nan_to_num(0.5 ** (age / 60)), (age <= 14).sum(0)

    def ease(links, penalty):
        """Regress each column on the others."""
        columns = []
        for item in range(N_ITEMS):
            rest = np.delete(links, item, axis=1)
            gram = rest.T @ rest + penalty * np.eye(N_ITEMS - 1)
            columns.append(rest @ np.linalg.solve(gram, rest.T @ links[:, item]))
        return np.column_stack(columns)

    expected = {
        "EASE": ease(bought, 500),
        "recent popularity": np.tile(recent, (N_USERS, 1)),
        "EASE with decay": ease(decayed, 100) * np.sqrt((recent + 1) / (bought.sum(0) + 10)),
    }
    found = baselines(record_of(read(rows).as_of(now)), LinkType(("user", "item")), True)
    for name, scores in expected.items():
        assert_allclose(found[name].of_sources(np.arange(N_USERS)), scores, atol=1e-5)
        of_pairs = found[name].of_pairs(*np.indices(scores.shape).reshape(2, -1))
        assert_allclose(of_pairs, scores.ravel(), atol=1e-5)
    again = found["buy again"].of_sources(np.arange(N_USERS)).numpy()
    for own, weights in zip(again, np.nan_to_num(n_days * decayed), strict=True):
        assert (np.diff(own[np.lexsort([recent, weights])]) >= 0).all()


def test_each_baseline_is_shown_where_it_applies():
    rows, date = orders(), "2024-06-01"
    later = rows[rows["day"] >= date]
    pairs = read(rows).pairs(later["user"], later["item"]).as_of(date)
    extra = ["EASE", "recent popularity", "EASE with decay", "buy again"]
    assert link_evaluation(None, pairs, exclude_known=False).index[4:].tolist() == extra
    with pytest.warns(InputWarning, match="pass exclude_known=False"):
        assert link_evaluation(None, pairs).index[4:].tolist() == extra[:3]
    split = split_edges(Graph.from_pandas(rows[["user", "item"]], bipartite=True))
    assert link_evaluation(None, split).index[4:].tolist() == extra[:1]
    with pytest.raises(ValueError, match="a split holds out only new pairs"):
        link_evaluation(None, split, exclude_known=False)


def test_repeats_count_as_hits_only_if_they_may_be_offered(shop):
    (graph, model), rows = shop, orders()[:40]
    pairs = graph.pairs(rows["user"], rows["item"])
    with pytest.warns(InputWarning, match="100% of the held-out pairs are edges"):
        table = link_evaluation(model, pairs, k=3, exclude_known=False)
    lists = model.recommend(graph.nodes.of_type("user"), 3, exclude_known=False)
    offered = lists.groupby("source")["target"].agg(set)
    truths = rows.groupby("user")["item"].agg(set)
    recall = np.mean([len(own & offered[user]) / len(own) for user, own in truths.items()])
    assert table.loc["LinkPredictor", "recall@3"] == pytest.approx(recall) != 0


def test_each_user_s_latest_new_link_is_held_out():
    rows = pd.concat([orders(), pd.DataFrame({"user": [99], "item": 0, "day": START})])
    firsts = rows.sort_values("day").drop_duplicates(["user", "item"]).query("user < 99")
    split = split_edges(graph := read(rows), by="latest")
    for X, y, place in [(split.X_test, split.y_test, -1), (split.X_valid, split.y_valid, -2)]:
        expected = firsts.groupby("user").nth(place)
        assert {*X[y == 1].ids} == {*zip(expected["user"], expected["item"], strict=True)}
    assert split.graph.n_edges == graph.n_edges - 4 * N_USERS
    assert not len(split_edges(graph, valid_size=0, by="latest").y_valid)
    with pytest.raises(ValueError, match="shares have no effect"):
        split_edges(graph, 0.2, by="latest")
    with pytest.raises(ValueError, match="by='latest' needs the edges' times"):
        split_edges(Graph([[0, 1], [1, 2]]), by="latest")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    orders().drop(columns="verb").to_csv("orders.csv", index=False)
    titles = ["=SUM(A1)", *(f"the item no. {n}" for n in range(1, N_ITEMS))]
    pd.DataFrame({"item": range(N_ITEMS), "title": titles}).to_csv("items.csv", index=False)
    flags = "orders.csv --bipartite --time day --nodes items.csv --method featurepropagation"

    def run(name, more, status=0):
        assert main(f"{name} {flags} {more}".split()) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("text", ["0\n4\n", "item\n4\n0\n", "count;Item\n1;0\n2;4\n3;77\n"])
def test_the_command_offers_what_is_in_stock_with_its_title(command, text, tmp_path):
    (tmp_path / "stock.csv").write_text(text)
    err = command("recommend", "--candidates stock.csv --repeats --show Title -o out.csv").err
    lists = pd.read_csv("out.csv")
    assert len(lists) == 2 * N_USERS
    assert dict(lists[["target", "target_title"]].to_numpy()) == {
        0: "'=SUM(A1)",
        4: "the item no. 4",
    }
    assert ("'77' in column 'Item'" in err) == ("77" in text)


def test_the_commands_name_their_slips(command, tmp_path):
    (tmp_path / "stock.csv").write_text("item\nx\n")
    for name, flags, message in [
        ("recommend", "--candidates stock.csv -o out.csv", "nor is any other"),
        ("recommend", "--candidates stock.csv -o stock.csv", "would overwrite"),
        ("recommend", "--show price -o out.csv", "none of the columns that were read for 'item'"),
        ("evaluate", "--task links --repeats", "--repeats has no effect without --held-out"),
    ]:
        assert message in command(name, flags, 1).err
    assert "EASE with decay" in command("evaluate", "--task links --by latest").out
    assert "--by time tests" in command("evaluate", "--task links").err
    out, err = command("evaluate", "--task links --held-out orders.csv --repeats")
    assert "buy again" in out
    assert "give it only the earlier ones" in err
