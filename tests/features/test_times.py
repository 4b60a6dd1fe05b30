"""Dates are dates by their kind, and no single value spoils the other rows."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgcl import GCL, FeaturePropagation, Graph
from skgcl._estimators import embedder_of
from skgcl._features import ProfileInput, is_profiled_as_released
from skgcl._features._times import Period
from skgcl._graph import record_of
from tests.helpers import payments, quick, ring

DAY = 86_400
ENDS = pd.DataFrame(ring(20).T, columns=["from", "to"])
DAYS = pd.Series(pd.date_range("2024-01-01", periods=20, freq="9D"))


def profiles(model):
    return embedder_of(model).model.encoding.find(ProfileInput).profiles


def paid(table):
    return Graph.from_pandas(table, directed=True, time="when")


@pytest.mark.parametrize(
    "column",
    [
        ["9999-12-31", "1066-10-14", None],
        ["31/12/9999", "14/10/1066", None],
        ["9999-12-31T01:00:00+01:00", "1066-10-14 00:00", ""],
        [datetime.date(9999, 12, 31), datetime.date(1066, 10, 14), None],
        np.array(["9999-12-31", "1066-10-14", "NaT"], "datetime64[s]"),
    ],
)
def test_dates_of_any_year_are_read(column, tmp_path):
    first, start = datetime.date(1066, 10, 14), datetime.date(1970, 1, 1)
    expected = [(datetime.date.max - start).days * DAY, (first - start).days * DAY, np.nan]
    nodes = pd.DataFrame({"id": range(3), "until": column})
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    for table in (nodes, tmp_path / "nodes.csv"):
        assert_array_equal(Graph.from_csv(ENDS[1:3], table).features["until"], expected)


@given(st.integers(0, 999), st.integers(30, 3000), st.sampled_from([1, 2, 4]))
def test_ordinary_times_have_no_strays_and_a_slip_is_one(seed, size, growth):
    times = np.random.default_rng(seed).random(size) ** (1 / growth) * 1e7
    assert Period.of(times).end == times.max()
    assert Period.of(times).start == times.min()
    assert Period.of(np.append(times, [5e8, 3e7])).end == times.max()
    assert Period.of(np.append(times, -5e8)).start >= 0


@pytest.mark.parametrize("slip", ["2042-03-01", "2025-03-01", "1924-03-01"])
def test_a_mistyped_year_is_named_and_counts_as_the_nearest_date(slip):
    table = payments(30)
    nearest = table["when"].max() if slip > "2024" else table["when"].min()
    slipped, right = (
        paid(pd.concat([table, table[:1].assign(when=pd.Timestamp(each))]))
        for each in (slip, nearest)
    )
    model = quick(GCL).fit(paid(table))
    with pytest.warns(UserWarning, match=f"such as {slip}, lie far outside"):
        assert_allclose(model.transform(slipped), model.transform(right), atol=1e-5)
    with pytest.warns(UserWarning, match=slip):
        rows = quick(GCL).fit_transform(slipped)
    assert_allclose(rows, quick(GCL).fit_transform(right), atol=1e-4)


@pytest.mark.parametrize("n_open", [1, 15])
def test_the_year_9999_is_an_end_that_has_not_come(n_open):
    days = DAYS.dt.strftime("%Y-%m-%d")
    open_ended, latest = (
        Graph.from_pandas(ENDS.assign(until=days.mask(days.index < n_open, end)), directed=True)
        for end in ("9999-12-31", days.max())
    )
    model = quick(GCL).fit(latest)
    assert_allclose(model.transform(open_ended), model.transform(latest), atol=1e-5)


def test_a_column_is_dated_by_its_kind_and_not_by_its_size():
    amounts = np.linspace(2e8, 7e8, 20)
    edges = ENDS.assign(price=amounts, built=DAYS - pd.Timedelta(30_000, "D"), weight=amounts)
    graph = Graph.from_pandas(edges, directed=True)
    assert profiles(quick(GCL).fit(graph)).dated == ("built",)
    assert not is_profiled_as_released(record_of(graph))
    assert is_profiled_as_released(record_of(paid(payments(30))))


@pytest.mark.parametrize("owner", ["nodes", "edges"])
@pytest.mark.parametrize("numbers", [45_000 + np.arange(20), 1.7e12 + 1e9 * np.arange(20)])
def test_numbers_and_dates_do_not_stand_in_for_each_other(owner, numbers):
    def graph(values):
        if owner == "edges":
            return Graph.from_pandas(ENDS.assign(since=values), directed=True)
        return Graph.from_pandas(ENDS, pd.DataFrame({"id": range(20), "since": values}))

    model = quick(GCL, encoder="gcn").fit(dated := graph(DAYS))
    with pytest.raises(ValueError, match="'since' held dates in fit, but now holds numbers"):
        model.transform(graph(numbers))
    seconds = (DAYS - pd.Timestamp(0)).dt.total_seconds()
    assert_array_equal(model.transform(graph(seconds)), model.transform(dated))
    with pytest.raises(ValueError, match="'since' held numbers in fit, but now holds dates"):
        quick(GCL).fit(graph(numbers)).transform(dated)


@pytest.mark.parametrize("unit", ["D", "ms"])
def test_times_in_another_unit_draw_a_warning(unit):
    table = payments(30)
    numbers = (table["when"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(1, unit)
    with pytest.warns(UserWarning, match="serial days or milliseconds"):
        quick(GCL).fit(paid(table)).transform(paid(table.assign(when=numbers)))


def test_a_value_far_beyond_those_of_fit_is_named_and_limited():
    def graph(last):
        return Graph.from_pandas(ENDS, pd.DataFrame({"id": range(20), "pay": [*range(19), last]}))

    model = FeaturePropagation().fit(graph(20))
    with pytest.warns(UserWarning, match=r"'pay' holds 9e\+09, .* counts as 80 "):
        assert_array_equal(model.transform(graph(9e9)), model.transform(graph(80)))
    assert np.abs(model.transform(graph(80)) - model.transform(graph(70))).max() > 0.01


@pytest.mark.parametrize(("n_days", "pause", "n_later"), [(23, 12, 90), (3, 30, 200), (300, 15, 1)])
def test_a_holiday_or_a_second_sale_is_no_slip(n_days, pause, n_later):
    first = 1.7e9 + np.linspace(0, n_days * DAY, 3000)
    times = np.append(first, first[-1] + pause * DAY + np.linspace(0, DAY, n_later))
    assert Period.of(times) == (times[0], times[-1])
    assert Period.of(np.append(times, first[:99] + 3650 * DAY)) == (times[0], times[-1])


def test_amounts_in_another_unit_draw_a_warning():
    table = payments(30)
    with pytest.warns(UserWarning, match="'amount' are 1e.02 times as large as in fit"):
        quick(GCL).fit(paid(table)).transform(paid(table.assign(amount=100 * table["amount"])))
