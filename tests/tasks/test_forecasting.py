"""Learning links from what happened next."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import skgcl
from skgcl import GCL, FeaturePropagation, Graph, LinkPredictor
from skgcl._cli import main
from skgcl._graph import record_of
from skgcl._tasks import LinkType, Paths
from skgcl._tasks.links import _training, _window_batches
from skgcl._tasks.links._activity import IS_NEW, N_FACTS, N_TRAITS, Activity
from skgcl._tasks.links._forecaster import Cells, Forecaster
from skgcl._tasks.links._windows import Schedule
from skgcl.evaluation import link_evaluation, split_edges

START, N_USERS, N_ITEMS, SHELF = pd.Timestamp("2024-01-01"), 120, 160, 20
LINK, NEW = LinkType(("user", "item")), np.arange(N_ITEMS, N_ITEMS + 8)
WORDS = ["garden", "kitchen", "office", "nursery", "bathroom", "cellar", "attic", "porch"]


def orders(size=5000):
    """Every 40 days a user moves on to another shelf, and all along they buy one staple."""
    rng = np.random.default_rng(0)
    users, days = rng.integers(N_USERS, size=size), rng.integers(200, size=size)
    shelves = rng.integers(8, size=(N_USERS, 7))[users, (days + users % 40) // 40]
    items = np.where(
        rng.random(size) < 0.15, users, SHELF * shelves + rng.integers(SHELF, size=size)
    )
    return pd.DataFrame({"user": users, "item": items, "day": START + pd.to_timedelta(days, "D")})


def read(rows, **options):
    return Graph.from_pandas(rows, **{"bipartite": True, "time": "day"} | options)


def catalog():
    shelves = np.append(np.arange(N_ITEMS) // SHELF, range(8))
    titles = [f"a fine {WORDS[shelf]} thing no{item}" for item, shelf in enumerate(shelves)]
    return {"item": pd.DataFrame({"item": range(len(shelves)), "title": titles})}


def predictor(**params):
    return LinkPredictor(FeaturePropagation(), **{"max_epochs": 2, "random_state": 0} | params)


def before_and_after(date="2024-07-05"):
    rows = orders()
    return rows[rows["day"] < date], rows[rows["day"] >= date].drop_duplicates(["user", "item"])


@cache
def shop(horizon="auto"):
    graph = read(before_and_after()[0], nodes=catalog(), text=["title"])
    return graph, predictor(horizon=horizon).fit(graph)


@pytest.mark.parametrize("columns", [["user", "item"], ["item", "user"]])
def test_recency_and_repeats_are_learnt_whichever_end_is_listed_first(columns):
    past, later = before_and_after()
    graph = read(past[[*columns, "day"]])
    users, items = (graph.nodes.of_type(end).loc[later[end]] for end in ("user", "item"))
    true, recalls = skgcl.Pairs(users, items), []
    for horizon in ("auto", None):
        table = link_evaluation(predictor(horizon=horizon), true, exclude_known=False)
        recalls.append(table.pop("recall@20"))
    assert recalls[0]["LinkPredictor"] > recalls[1]["LinkPredictor"] + 0.1
    assert recalls[0].idxmax() == "LinkPredictor"


@pytest.mark.parametrize("horizon", ["auto", None])
def test_a_new_product_goes_to_those_who_buy_its_like(horizon):
    (graph, model), past = shop(horizon), before_and_after()[0]
    past = past[(past["day"] > "2024-06-15") | (horizon is None)]
    counts = pd.crosstab(past["user"], past["item"] // SHELF)
    lists = model.recommend(graph.nodes.of_type("item").loc[NEW], 10)
    found = counts.to_numpy()[counts.index.get_indexer(lists["target"]), lists["source"] - N_ITEMS]
    assert found.mean() > 2 * counts.to_numpy().mean()
    offers = model.recommend(graph.nodes.of_type("user"), 20)
    assert offers["target"].isin(NEW).any()


@pytest.mark.parametrize("horizon", ["auto", None])
@pytest.mark.parametrize("served", ["user", "item"])
def test_lists_candidates_and_pairs_have_the_same_scores(served, horizon):
    graph, model = shop(horizon)
    lists = model.recommend(X := graph.nodes.of_type(served)[::9], 999, exclude_known=False)
    ends = lists["source"], lists["target"]
    scores = model.decision_function(graph.pairs(*ends[:: 1 if served == "user" else -1]))
    assert_allclose(lists["score"], scores, atol=1e-4)
    some = model.recommend(X, 999, candidates=[7, 3, 50], exclude_known=False)
    expected = lists[lists["target"].isin([3, 7, 50])]
    assert_array_equal(some["target"], expected["target"])
    assert_allclose(some["score"], expected["score"], atol=1e-4)


@pytest.mark.parametrize("directed", [False, True])
def test_within_a_type_a_pair_is_its_reverse_unless_edges_have_a_direction(directed):
    rows = orders(2500).set_axis(["source", "target", "day"], axis=1)
    graph = read(rows.query("source < target"), bipartite=False, directed=directed)
    model = predictor(max_epochs=1).fit(graph)
    lists = model.recommend(graph.nodes[:9], 5)
    ends = lists["source"], lists["target"]
    forth, back = (model.decision_function(graph.pairs(*each)) for each in (ends, ends[::-1]))
    assert model.horizon_ is not None
    assert_allclose(lists["score"], forth, atol=1e-4)
    assert np.array_equal(forth, back) != directed


def test_a_recent_view_foretells_a_purchase_and_an_old_one_does_not():
    rng = np.random.default_rng(0)
    views = pd.DataFrame(
        rng.integers([99, 300, 100], size=(4000, 3)), columns=["user", "item", "day"]
    )
    buys = views[::2].assign(day=views["day"][::2] + 8, verb="buys").query("day < 100")
    graph = read(pd.concat([views.assign(verb="views"), buys]), edge_type="verb")
    model = predictor(horizon=8).fit(graph)
    others = views[1::2]
    scores = model.decision_function(graph.pairs(others["user"], others["item"], edge_type="buys"))
    assert scores[others["day"] > 93].mean() > scores[others["day"] < 60].mean() + 2


def test_the_tallies_are_those_of_a_groupby():
    rows = orders(600)
    graph = record_of(
        read(rows, nodes={e: pd.DataFrame({e: np.unique(rows[e])}) for e in LINK.sides})
    )
    half_lives = 86_400 * np.array([2.0, 9.0, 50.0])
    activity = Activity.of(graph, LINK, Paths.of(graph, LINK), (*half_lives,), None)
    rows = rows.drop_duplicates()
    weights = 0.5 ** np.divide.outer(
        (rows["day"].max() - rows["day"]).dt.days.to_numpy(), [2, 9, 50, np.inf]
    )
    weights = pd.DataFrame(weights, pd.MultiIndex.from_frame(rows))
    pairs, facts = weights.groupby(["user", "item"]), activity.facts.toarray()
    assert_allclose(facts[:, :4], pairs.max(), atol=1e-6)
    assert_allclose(facts[:, 5:9], np.log1p(pairs.sum()), atol=1e-6)
    assert not facts[:, 9:].any()
    for traits, end in zip(activity.traits, LINK.sides, strict=True):
        assert_allclose(traits[:, :4], np.log(pairs.max().groupby(end).sum() + 0.3) / 2, atol=1e-5)
        visits = weights.groupby([end, "day"]).max().groupby(end).sum()
        assert_allclose(traits[:, 4:8], np.log1p(visits) / 2, atol=1e-5)


def test_windows_hold_the_later_links_and_their_signals_none_of_them(monkeypatch):
    rows, seen = orders(), []
    ids = {end: pd.DataFrame({end: np.unique(rows[end])}) for end in LINK.sides}
    graph = read(rows, nodes=ids)
    windows = Schedule.of(record_of(graph), [LINK], 14 * 86_400.0).windows
    of = _window_batches.LinkHistory.of
    monkeypatch.setattr(_window_batches.LinkHistory, "of", lambda *a: seen.append(a[0]) or of(*a))
    LinkPredictor(GCL(n_components=4, max_epochs=0), horizon="14D", max_epochs=0).fit(graph)
    ages = (rows["day"].max() - rows["day"]).dt.days
    assert len(windows) > 2
    for number, (window, past) in enumerate(zip(windows, seen, strict=True)):
        later = rows.loc[ages // 14 == number, ["user", "item"]]
        assert {*zip(*window.later.nonzero(), strict=True)} == {*map(tuple, later.to_numpy())}
        assert len(past.events) == (ages // 14 > number).sum()
        assert past.provenance.fold_by  # Its communities are found anew.


def test_a_node_with_neither_edges_nor_columns_is_not_favoured():
    rows = before_and_after()[0]
    graph = read(rows, nodes={"item": catalog()["item"][["item"]]})
    lists = predictor().fit(graph).recommend(graph.nodes.of_type("user"), 10)
    assert lists["target"].isin(NEW).mean() < 0.002


def test_untried_products_share_the_chances_of_as_many_as_are_launched():
    rows = orders()
    rows = rows[
        (rows["item"] % 10 > 0) | (rows["day"] > START + pd.to_timedelta(rows["item"] + 35, "D"))
    ]
    shares, scores = [], []
    for size in (N_ITEMS + 1, N_ITEMS + 400):
        graph = read(
            rows, nodes={"item": pd.DataFrame({"item": range(size), "price": np.arange(size) % 3})}
        )
        shares.append(Schedule.of(record_of(graph), [LINK], None).shares_on_offer(record_of(graph)))
        scores.append(
            predictor(max_epochs=0).fit(graph).decision_function(graph.pairs([0], [N_ITEMS]))
        )
    assert_allclose(shares, [(1, 1), (1, 2 / 400)], rtol=0.3)
    assert scores[0] - scores[1] == pytest.approx(-np.log(shares[1][1]), abs=0.5)


def test_a_dated_sample_s_list_ignores_later_events():
    (graph, model), past = shop(), before_and_after()[0]
    cut = read(past[past["day"] < "2024-06-01"], nodes=catalog(), text=["title"])
    lists = [
        model.recommend(each.nodes.of_type("user").loc[[3, 4]].as_of("2024-06-01"))
        for each in (graph, cut)
    ]
    pd.testing.assert_frame_equal(*lists, atol=1e-4)


def test_auto_looks_ahead_only_where_that_can_be_learnt():
    graph, untrained = read(rows := orders()), predictor(max_epochs=0)
    assert untrained.fit(graph).horizon_ == "20D"
    assert untrained.fit(read(rows.assign(day=(rows["day"] - START).dt.days // 50))).horizon_ == 0.5
    for other in (
        split_edges(graph).graph,
        read(rows[:150]),
        read(rows.assign(day=START)),
        read(rows.assign(day=rows["user"])),  # As with citations, no source comes back.
        read(rows[["user", "item"]], time=None),
    ):
        assert untrained.fit(other).horizon_ is None
    assert predictor(max_epochs=0, horizon=pd.Timedelta("7D")).fit(graph).horizon_ == "7D"


@pytest.mark.parametrize(
    ("horizon", "time", "message"),
    [
        ("28D", None, "the graph's edges have no times"),
        (28, "day", "horizon must be a length of time with its unit"),
        ("none", "day", "'auto' or None"),
        ("0D", "day", "looks no way ahead"),
        ("999D", "day", "too little to learn from"),
    ],
)
def test_a_faulty_horizon_is_named(horizon, time, message):
    with pytest.raises(ValueError, match=message):
        predictor(horizon=horizon).fit(read(orders(), time=time, edge_attr=None))


def test_a_graph_without_times_is_refused():
    model = predictor(max_epochs=0).fit(read(orders()))
    with pytest.raises(ValueError, match="the graph has none"), pytest.warns(match="time=None"):
        model.recommend(read(orders()[["user", "item"]], time=None).nodes.of_type("user"))


def test_numbers_in_place_of_dates_are_refused():
    model = predictor(max_epochs=0).fit(read(rows := orders()))
    other = read(rows.assign(day=(rows["day"] - START).dt.days))
    with (
        pytest.raises(ValueError, match="are dates, but the graph's are plain numbers"),
        pytest.warns(match="ages"),
    ):
        model.recommend(other.nodes.of_type("user"))


def test_a_back_test_within_the_fitted_period_warns():
    graph, model = shop()
    with pytest.warns(match="fitted on events up to 2024-07-04, and is tested on those from"):
        link_evaluation(model, graph.pairs([1], [2]).as_of("2024-07-04"), exclude_known=False)


def test_what_is_learnt_of_new_products_is_not_applied_to_new_customers():
    model = Forecaster(["paths"], [1.0, 2.0, 3.0], is_symmetric=False).requires_grad_(False)
    traits = torch.zeros(2, 3, N_TRAITS)
    traits[0, 1, IS_NEW] = traits[1, 2, IS_NEW] = 1
    cells = Cells(torch.ones(1, 3), (*traits,), torch.zeros(0, dtype=int), torch.zeros(0, N_FACTS))
    before = model(cells)
    with torch.enable_grad():
        model.requires_grad_()(cells)[2].backward()
    model.requires_grad_(False).of_signals.add_(model.of_signals.grad)
    assert (model(cells) - before).tolist() == [1, 1, 2]


def test_a_seed_repeats_the_fit_and_leaves_the_global_generator_alone(monkeypatch):
    state, model = torch.get_rng_state(), predictor(max_epochs=1, filters=False)
    monkeypatch.setattr(_training, "_TIMED_STEPS_PER_EPOCH", 5)
    graphs = [read(orders()) for _ in range(2)]
    one, other = (clone(model).fit(g).recommend(g.nodes.of_type("user")) for g in graphs)
    pd.testing.assert_frame_equal(one, other)
    assert torch.equal(state, torch.get_rng_state())


def test_the_command_takes_a_horizon(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_training, "_TIMED_STEPS_PER_EPOCH", 1)
    monkeypatch.setattr(_training, "_STEPS_PER_EPOCH", 1)
    orders().to_csv("orders.csv", index=False)
    start = "recommend orders.csv --bipartite --time day -o out.csv"
    for flags, expected in [("14D", ("14D", True)), ("None --no-filters", (None, False))]:
        assert not main(
            f"{start} --method featurepropagation --save-model m --horizon {flags}".split()
        )
        assert ((model := skgcl.load("m")).horizon_, model.filters) == expected
    assert main(f"{start} --model m --horizon 7D".split())
    assert "--horizon has no effect" in capsys.readouterr().err
