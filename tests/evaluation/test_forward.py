import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

import skgcl
from skgcl import GCL, Graph
from skgcl._samples import NodeSamples, PairSamples
from skgcl.evaluation import (
    ForwardSplit,
    linear_evaluation,
    link_evaluation,
    random_split,
    split_edges,
)
from skgcl.evaluation._windows import window_columns
from skgcl.exceptions import InputWarning
from tests.features.test_recency import payments, read


def at(dates, time=0):
    graph = Graph.from_pandas(pd.DataFrame({"source": [0], "target": [1], "t": [time]}), time="t")
    return graph.nodes[np.zeros(len(dates), int)].as_of(dates)


def dates_of(splitter, X):
    return [tuple(sorted({*X.dates[part]}) for part in split) for split in splitter.split(X)]


@given(st.lists(st.integers(0, 30), min_size=1, max_size=30), st.integers(1, 4), st.integers(0, 9))
def test_all_labels_that_are_known_train_and_no_other(dates, n_splits, gap):
    X, dates = at(dates), np.array(dates)
    if len({*dates[dates >= dates.min() + max(gap, 1)]}) < n_splits:
        with pytest.raises(ValueError, match="lower n_splits"):
            list(ForwardSplit(n_splits, gap).split(X))
        return
    splits = list(ForwardSplit(n_splits, gap).split(X))
    tested = np.concatenate([test for _, test in splits])
    assert len(splits) == n_splits
    assert sorted(tested) == np.flatnonzero(dates >= dates[tested].min()).tolist()
    for train, test in splits:
        assert train.size
        assert train.tolist() == np.flatnonzero(dates + max(gap, 1) <= dates[test].min()).tolist()


def test_the_size_of_a_period():
    X = at(range(7))
    assert dates_of(ForwardSplit(2), X) == [([0, 1, 2], [3, 4]), ([0, 1, 2, 3, 4], [5, 6])]
    assert dates_of(ForwardSplit(1, 3, test_size=1), X) == [([0, 1, 2, 3], [6])]


def test_a_gap_of_days_is_not_cut_short_by_summer_time():
    X = at(["2024-03-01", "2024-04-30"], pd.Timestamp("2024-01-01", tz="Europe/Berlin"))
    assert len(dates_of(ForwardSplit(1, "60D"), X)) == 1


@pytest.mark.parametrize("gap", [60, "60", "-1D", "2 months", "2MS", "2m", None])
def test_a_gap_between_dates_needs_a_unit(gap):
    X = at(["2024-03-01", "2025-04-30"], pd.Timestamp("2024-01-01"))
    with pytest.raises(ValueError, match="gap must be a length of time with its unit"):
        dates_of(ForwardSplit(1, gap), X)


def test_other_slips_are_named():
    X = at(range(4))
    with pytest.raises(ValueError, match="gap must be a number"):
        dates_of(ForwardSplit(1, "1D"), X)
    with pytest.raises(ValueError, match="this Nodes has none"):
        next(ForwardSplit().split(X.graph.nodes))
    with pytest.raises(ValueError, match="Leave groups out"):
        next(ForwardSplit().split(X, groups=range(4)))
    with pytest.raises(ValueError, match="Two columns of X have different dates"):
        next(ForwardSplit().split(pd.DataFrame({"a": X, "b": X[::-1]})))
    with pytest.raises(ValueError, match=r"graph\.as_of"):
        split_edges(X)


def test_it_is_stored_with_any_kind_of_gap(tmp_path):
    splitter, start = ForwardSplit(2, pd.Timedelta("36h"), test_size=1), pd.Timestamp("2024-01-01")
    rows = payments().assign(day=lambda rows: start + pd.to_timedelta(rows["day"], "D"))
    X = read(rows).nodes.as_of(np.resize(pd.date_range("2024-03-01", periods=5), 12))
    skgcl.save(GridSearchCV(GCL(n_components=4), {}, cv=splitter).fit(X), tmp_path / "model")
    assert dates_of(skgcl.load(tmp_path / "model").cv, X) == dates_of(splitter, X)


@pytest.fixture
def X():
    return read(payments(40, 500)).nodes[np.tile(range(40), 3)].as_of(np.repeat([40, 70, 100], 40))


def test_a_shuffled_split_draws_a_warning(X):
    y, model = np.arange(120) % 2, GCL(n_components=4)
    shuffled = random_split(len(X), 1, train_size=0.5, test_size=0.3)
    for call in (
        lambda: random_split(X),
        lambda: random_split(pd.DataFrame({"node": X, "size": 1})),
        lambda: linear_evaluation(model, X, y, baselines=False),
        lambda: linear_evaluation(model, X, y, splits=shuffled, baselines=False),
    ):
        with pytest.warns(InputWarning, match=r"no older than the tested.*ForwardSplit"):
            call()
    random_split(X[:40])
    linear_evaluation(model, X, y, splits=[np.split(np.arange(120), 3)], baselines=False)


def test_a_back_test_fits_on_each_past_and_shows_boosting(X, monkeypatch):
    rows, fit, latest = payments(40, 500), GCL.fit, []
    y = [
        rows.query(f"source == {node} and {date - 10} <= day < {date}").size > 0
        for node, date in zip(X.ids, X.dates, strict=True)
    ]
    monkeypatch.setattr(GCL, "fit", lambda s, X, y: latest.append(X.dates.max()) or fit(s, X, y))
    table = linear_evaluation(GCL(n_components=64), X, y, splits=ForwardSplit(2), metrics="roc_auc")
    assert latest == [40, 70] * 2
    assert table.index[0] == "boosting on windows"
    assert table.loc["GCL", "roc_auc_mean"] > 0.85


def test_the_windows_hold_the_counts_sums_and_means_of_the_past():
    start, days = pd.Timestamp("2024-01-01"), [0, 95, 99, 99, 100]
    rows = pd.DataFrame({"source": 0, "target": [1, 2, 2, 1, 1], "amount": [2, 3, 4, 5, 1000]})
    graph = read(rows.assign(day=start + pd.to_timedelta(days, "D")))
    date = start + pd.Timedelta("100D")
    week, always = [3, 2, 2, 12, 4], [4, 3, 2, 14, 3.5]
    expected = [100 * 86400, 86400, *week * 3, *always * 2]
    assert_allclose(window_columns(NodeSamples.of(graph.nodes[0].as_of(date)))[0], expected)
    pair = window_columns(PairSamples.of(graph.pairs([0], [2]).as_of(date)))[0]
    assert_allclose(pair[-5:], [2, 2, 1, 7, 3.5])


def test_links_are_evaluated_on_the_graph_of_their_date(X):
    later = payments(40, 500).query("day >= 70 and source != target")
    ends = later["source"], later["target"]
    with pytest.warns(InputWarning):  # Some of them are repeats.
        dated, plain = (
            link_evaluation(None, pairs)
            for pairs in (X.graph.pairs(*ends).as_of(70), X.graph.as_of(70).pairs(*ends))
        )
    pd.testing.assert_frame_equal(dated, plain)
    with pytest.raises(ValueError, match="The pairs have 2 dates"):
        link_evaluation(None, X.graph.pairs([0, 1], [1, 2]).as_of([5, 6]))
