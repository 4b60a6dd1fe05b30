import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from skgcl import GCL, Graph
from skgcl._features import Profiles, Recency, Relations, half_lives_of
from skgcl._graph import record_of
from skgcl.exceptions import ParameterWarning


def payments(size=12, count=200, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.integers(size, size=(count, 2)), columns=["source", "target"])
    return rows.assign(day=rng.integers(100, size=count), amount=rng.normal(1, 2, count))


def read(rows, nodes=None):
    return Graph.from_pandas(rows, nodes, time="day", directed=True)


def learn(graph, half_lives):
    relations = Relations.learn(record := record_of(graph))
    return Recency.learn(
        record, relations, Profiles.learn(record, relations), half_lives
    ), relations


def test_the_summaries_are_the_plain_formulas():
    rows, half_lives = payments(), np.array([5.0, 40.0])
    rows.loc[::7, "amount"] = np.nan
    recency, relations = learn(past := read(rows).as_of(80), half_lives)
    measured = recency._measure(record_of(past), relations)
    rows = rows[rows["day"] < 80]
    amounts = rows["amount"] / rows["amount"].abs().median()
    rows = rows.assign(amount=amounts, is_negative=(amounts < 0) * 1.0, tamed=np.arcsinh(amounts))
    for name in ("tamed", "is_negative"):
        rows[f"{name} score"] = (rows[name] - rows[name].mean()) / rows[name].std(ddof=0)

    def weights(days):
        return 0.5 ** ((80 - np.reshape(days, (-1, 1))) / half_lives)

    for node in range(12):
        counts, others = [], []
        for own, partner in [("target", "source"), ("source", "target")]:
            days = (mine := rows[rows[own] == node])["day"].to_numpy()
            occasions = days, np.unique(days), mine.groupby(partner)["day"].max().to_numpy()
            counts += [np.log1p(weights(each).sum(axis=0)) for each in occasions]
            counts += [weights(days.max())[0], weights(days.min())[0]]
            for averaged, added in [("tamed", "amount"), ("is_negative", "is_negative")]:
                scores, decay = mine[f"{averaged} score"], weights(days)
                others.append(scores.fillna(0) @ decay / (scores.notna() @ decay + 1))
                others.append(np.arcsinh(mine[added].fillna(0) @ decay))
        assert_allclose(measured[node], np.hstack(counts + others).astype(float), atol=1e-5)


def test_partners_count_by_how_recent_they_are():
    rows = pd.DataFrame({"source": 0, "target": [1, 2, 2], "day": [0, 10, 20]})
    recency, relations = learn(past := read(rows).as_of(30), [10])
    means = recency.of_partners(record_of(past), relations, np.eye(3, dtype=np.float32))
    assert_allclose(means[0], np.array([0, 0, 0, 0, 1 / 8, 3 / 4]) / (7 / 8 + 0.5))


def test_equal_histories_give_equal_rows_at_any_date():
    rows = payments()
    again = rows + np.array([100, 100, 1000, 0])
    graph = read(pd.concat([rows, again]))
    model = GCL(n_components=16, random_state=0).fit(graph.nodes.as_of(100))
    early, late = (graph.nodes.loc[np.arange(12) + k].as_of(90 + 10 * k) for k in (0, 100))
    assert_allclose(model.transform(early), model.transform(late), atol=1e-4)
    assert not np.allclose(model.transform(early), model.transform(early.as_of(120)), atol=0.01)


def test_the_unit_of_time_changes_nothing():
    rows, start = payments(), pd.Timestamp("2024-01-01")
    as_dates = read(rows.assign(day=start + pd.to_timedelta(rows["day"], "D")))
    models = [GCL(n_components=16, random_state=0) for _ in range(2)]
    samples = read(rows).nodes.as_of(90), as_dates.nodes.as_of(start + pd.Timedelta("90D"))
    assert_allclose(*(m.fit_transform(X) for m, X in zip(models, samples, strict=True)), atol=1e-3)
    numbers, spelled = (model.settings_["half_lives"] for model in models)
    assert [f"{each:g}D" for each in numbers] == list(spelled)


def test_the_time_scales_run_from_the_typical_gap_to_half_of_the_history():
    days = np.arange(0, 1001, 2)
    graph = record_of(read(pd.DataFrame({"source": 0, "target": 1, "day": days})))
    assert_allclose(half_lives_of(graph), np.geomspace(2, 500, 5), rtol=5e-3)
    one_day = record_of(read(pd.DataFrame({"source": [0], "target": [1], "day": [3]})))
    assert min(half_lives_of(one_day)) > 0


def test_half_lives_can_be_set_and_given_back():
    X = read(payments()).nodes.as_of(90)
    rows = (model := GCL(n_components=8, random_state=0)).fit_transform(X)
    found = model.settings_["half_lives"]
    assert_allclose(model.set_params(half_lives=list(found)).fit_transform(X), rows, atol=1e-6)
    assert_allclose(model.set_params(warm_start=True).fit_transform(X), rows, atol=1e-6)
    assert not np.allclose(
        GCL(n_components=8, random_state=0, half_lives=[1]).fit_transform(X), rows
    )
    for wrong in ([], [0], ["7D"], [-1]):
        with pytest.raises(ValueError, match="half_lives"):
            GCL(half_lives=wrong).fit(X)
    for params in ({"half_lives": [1]}, {"recency_weight": 1}):
        with pytest.warns(ParameterWarning, match=f"{next(iter(params))}=.* has no effect"):
            GCL(n_components=4, max_epochs=0, **params).fit(Graph([[0, 1, 2], [1, 2, 3]]))


def area(rows, y):
    return cross_val_score(LogisticRegression(), rows, y, cv=3, scoring="roc_auc").mean()


@pytest.mark.parametrize("has_cut_off", [True, False])
def test_what_counts_is_when_an_amount_was_paid_and_to_whom(has_cut_off):
    """Over all time, every account has paid the same amounts to the same kinds of partner."""
    rng, size = np.random.default_rng(0), 240
    sources, days = np.arange(size).repeat(20), np.tile(np.arange(20) * 10, size)
    pays_more, pays_risky = rng.random((2, size)) < 0.5
    is_large, is_risky = ((days >= 100) == each[sources] for each in (pays_more, pays_risky))
    targets = size + 2 * rng.integers(40, size=len(days)) + is_risky
    rows = pd.DataFrame({"source": sources, "target": targets, "day": days, "amount": 1 + is_large})
    graph = read(
        rows,
        pd.DataFrame({"id": range(size + 80)}).assign(risk=lambda t: t.id % 2 * (t.id >= size)),
    )
    X = graph.nodes[:size].as_of(200) if has_cut_off else graph.nodes[:size]
    now, before = (
        GCL(n_components=64, max_epochs=0, random_state=0, recency_weight=weight).fit_transform(X)
        for weight in ("auto", 0)
    )
    assert min(area(now, pays_more), area(now, pays_risky)) > 0.99
    assert has_cut_off or area(before, pays_more) < area(now, pays_more)


def test_a_linear_model_finds_both_extremes():
    rng = np.random.default_rng(0)
    usual, sources = rng.normal(size=300), np.arange(300).repeat(10)
    rows = payments(300, 3000).assign(source=sources, amount=np.exp(3 + usual[sources]))
    embedded = GCL(random_state=0).fit_transform(read(rows).nodes.as_of(100))
    assert area(embedded, np.abs(usual) > 0.7) > 0.9
