"""Dated samples in estimators, pipelines, searches and tasks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skgcl
from skgcl import GCL, GRACE, FineTunedClassifier, FineTunedRegressor, Graph, LinkPredictor
from skgcl._samples import _kinds
from skgcl._tasks.tuning import _model
from skgcl.evaluation import ForwardSplit
from skgcl.exceptions import InputWarning, ParameterWarning
from tests.features.test_recency import payments, read
from tests.helpers import quick

SIZE, DATES = 40, [40, 60, 80, 100]


@pytest.fixture
def graph():
    return read(payments(SIZE, 500))


@pytest.fixture(params=["nodes", "pairs"])
def X(request, graph):
    ids = np.tile(np.arange(SIZE), len(DATES))
    samples = graph.nodes.loc[ids] if request.param == "nodes" else graph.pairs(ids, ids[::-1])
    return samples.as_of(np.repeat(DATES, SIZE))


@pytest.fixture
def y():
    return np.random.default_rng(0).integers(2, size=SIZE * len(DATES))


def small(**params):
    return GCL(n_components=32, random_state=0, **params)


def test_a_row_is_that_of_the_graph_at_its_date_whatever_else_is_asked(X):
    rows = (model := small()).fit_transform(X)
    some = np.random.default_rng(0).permutation(len(X))[:7]
    assert_allclose(model.transform(X[some]), rows[some], atol=1e-5)
    for place in some:
        past = X.graph.as_of(X.dates[place]).nodes
        ends = [past[end] for end in np.atleast_1d(X.positions[place])]
        alone = ends[0] if len(ends) == 1 else skgcl.Pairs(*ends)
        assert_allclose(model.transform(alone)[0], rows[place], atol=1e-5)


def test_a_date_before_all_events_gives_the_row_of_no_history(graph, estimator_class):
    model = quick(estimator_class).fit(graph.nodes.as_of(50))
    rows = model.transform(graph.nodes.as_of(-5))
    assert_allclose(rows, rows[[0] * SIZE], atol=1e-5)
    with pytest.raises(ValueError, match=r"no event before .* latest date, 0.*first is at 0"):
        model.fit(graph.nodes.as_of(0))


def test_gcl_trains_only_if_asked_and_says_what_then_has_no_effect(X):
    assert small().fit(X).n_iter_ == 0
    assert small(max_epochs=2, objective="jsd").fit(X).n_iter_ == 2
    with pytest.warns(ParameterWarning, match=r"objective='jsd' has no effect.*max_epochs"):
        small(objective="jsd").fit(X)


def test_folds_with_one_latest_date_share_a_fit(X, y, trainings):
    pipe = make_pipeline(quick(GRACE), LogisticRegression())
    search = GridSearchCV(pipe, {"logisticregression__C": [0.1, 1]}, cv=ForwardSplit(3))
    search.fit(X, y)
    assert len(trainings) == len(DATES)
    quick(GRACE).fit(X[::3])
    assert len(trainings) == len(DATES)


def test_a_folder_tells_dates_apart_that_have_the_same_events(graph, tmp_path, trainings):
    for date in (150, 200, 150):
        quick(GRACE, memory=tmp_path / "fits").fit(read(payments(SIZE, 500)).nodes.as_of(date))
    assert len(trainings) == 2
    quick(GRACE, memory=tmp_path / "fits", structure="roles").fit(graph.as_of(150))
    assert len(trainings) == 3


def test_each_date_is_summarised_once_however_many_samples_it_has(X, monkeypatch):
    model, taken, as_of = small().fit(X), [], _kinds.as_of
    monkeypatch.setattr(_kinds, "as_of", lambda graph, t: taken.append(t) or as_of(graph, t))
    model.transform(X[np.random.default_rng(0).permutation(len(X))])
    assert taken[1:] == DATES


def test_very_many_dates_are_mentioned_before_any_work(graph, trainings):
    X = graph.nodes[np.zeros(5000, int)].as_of(np.linspace(1, 100, 5000))
    with pytest.raises(InputWarning, match=r"5,000 distinct dates.*X.as_of\(X.dates // 7 \* 7\)"):
        small().fit(X)
    assert not trainings
    assert small().fit_transform(X.as_of(X.dates // 7 * 7)).shape == (5000, 32)


def test_a_model_fitted_on_the_future_says_so(graph):
    model = small(max_epochs=0).fit(graph.as_of(60))
    model.transform(graph.nodes.as_of(60))
    with pytest.warns(InputWarning, match="fitted without dates, on events from after 50"):
        model.transform(graph.nodes.as_of(50))


def test_cut_offs_in_another_unit_and_a_scrap_of_history_are_mentioned(graph):
    model = small().fit(graph.nodes.as_of(100))
    with pytest.warns(InputWarning, match="cut-off 50000 lies far beyond all events"):
        model.transform(graph.nodes.as_of(50_000))
    recent, most = (read(payments(SIZE, 500).query(f"day >= {start}")) for start in (80, 20))
    model.transform(most.nodes.as_of(100))
    with pytest.warns(InputWarning, match=r"begin at 80.*give it the earlier ones too"):
        model.transform(recent.nodes.as_of(100))


def test_links_know_no_node_that_only_later_events_name(graph):
    later = pd.DataFrame({"source": 0, "target": range(100, 200), "day": 95, "amount": 1.0})
    lists = []
    for each in (graph, read(pd.concat([payments(SIZE, 500), later]))):
        X = each.nodes[:5].as_of(60)
        lists.append(LinkPredictor(small(), max_epochs=1, random_state=0).fit(X).recommend(X, 99))
    pd.testing.assert_frame_equal(*lists, atol=1e-4)


def test_beside_other_columns_in_a_stored_search_with_pandas_output(X, y, tmp_path):
    table = pd.DataFrame({"size": y + 0.1}, index=np.arange(len(y)) + 500).assign(sample=X)
    columns = make_column_transformer((small(), "sample"), (StandardScaler(), ["size"]))
    pipe = make_pipeline(columns, LogisticRegression()).set_output(transform="pandas")
    grid = {"columntransformer__gcl__recency_weight": [1, 3]}
    search = GridSearchCV(pipe, grid, cv=ForwardSplit(2, gap=30)).fit(table, y)
    rows = search.best_estimator_[0].transform(table)
    assert rows.index.equals(table.index)
    alone = small(recency_weight=search.best_params_[next(iter(grid))]).fit_transform(X)
    assert_allclose(rows.iloc[:, :32], alone, atol=1e-6)
    skgcl.save(search, tmp_path / "model")
    assert_array_equal(
        skgcl.load(tmp_path / "model").predict_proba(table), search.predict_proba(table)
    )
    assert small().set_output(transform="pandas").fit_transform(X).index.equals(X.ids)


def test_each_text_is_encoded_once_for_all_dates():
    texts = []

    def encode(batch):
        texts.extend(batch)
        return np.array([[len(each), each.count("1")] for each in batch], float)

    nodes = pd.DataFrame({"id": range(300), "note": [f"the account no. {n}" for n in range(300)]})
    graph = Graph.from_pandas(payments(300), nodes, time="day", text="note")
    X = graph.nodes[:40].as_of(np.resize([10, 30, 50, 90], 40))
    small(text_encoder=FunctionTransformer(encode)).fit_transform(X)
    assert len(texts) <= 302


def test_a_node_s_own_columns_are_not_drowned(graph):
    plan = np.random.default_rng(0).choice(["free", "paid"], SIZE)
    nodes = read(payments(SIZE, 500), pd.DataFrame({"id": range(SIZE), "plan": plan})).nodes
    model = make_pipeline(small(), LogisticRegression()).fit(nodes[:20].as_of(60), plan[:20])
    assert model.score(nodes[20:].as_of(90), plan[20:]) > 0.9


def test_a_pair_s_row_shows_its_own_recent_events(graph):
    rows = payments(SIZE, 500)
    pairs = pd.MultiIndex.from_product([range(SIZE)] * 2)
    y = pairs.isin(rows.query("70 <= day < 90").set_index(["source", "target"]).index)
    X = graph.pairs(*map(pairs.get_level_values, [0, 1])).as_of(90)
    model = make_pipeline(GCL(n_components=64, random_state=0), LogisticRegression())
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.98 > 1 - y.mean()


def test_the_label_free_score_is_that_of_the_latest_date(X):
    model = small().fit(X)
    assert model.score(X) == model.score(X[X.dates == 100]) > 0


@pytest.mark.parametrize("cls", [FineTunedClassifier, FineTunedRegressor])
def test_fine_tuning_keeps_a_node_s_dates_apart_and_validates_on_the_latest(cls, X, y, monkeypatch):
    seen, batches_of = [], _model.batches_of
    monkeypatch.setattr(_model, "batches_of", lambda *a: seen.append(a[0]) or batches_of(*a))
    model = cls(small(), max_epochs=2, random_state=0).fit(X, y)
    assert_array_equal(np.sort(seen[0].times), np.repeat(DATES[:-1], SIZE))
    assert len(model.history_[0, "batches"]) == len(DATES) - 1


def test_fine_tuning_learns_what_changes_with_the_date(graph):
    rows, X = (
        payments(SIZE, 500),
        graph.nodes[np.tile(range(SIZE), 4)].as_of(np.repeat(DATES, SIZE)),
    )
    y = [
        (rows["day"].between(date - 15, date - 1) & (rows["source"] == node)).sum()
        for node, date in zip(X.ids, X.dates, strict=True)
    ]
    model = FineTunedRegressor(GCL(n_components=128), max_epochs=0, random_state=0)
    assert model.fit(X[:-SIZE], y[:-SIZE]).score(X[-SIZE:], y[-SIZE:]) > 0.7


def test_links_are_scored_and_ranked_on_the_graph_of_each_date(graph):
    pairs = graph.pairs([0, 1, 0], [5, 6, 5]).as_of([50, 80, 80])
    model = LinkPredictor(small(), max_epochs=1, random_state=0).fit(pairs)
    past, scores = graph.as_of(50), model.decision_function(pairs)
    assert scores[0] == pytest.approx(model.decision_function(past.pairs([0], [5]))[0]) != scores[2]
    assert_array_equal(model.decision_function(pd.DataFrame({"pair": pairs})), scores)
    lists = model.recommend(pairs.sources, 3)
    assert lists["date"].tolist() == [50] * 3 + [80] * 6
    pd.testing.assert_frame_equal(lists[:3].drop(columns="date"), model.recommend(past.nodes[0], 3))
