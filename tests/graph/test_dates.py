import pickle
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

from skgcl import Graph, Pairs
from skgcl._samples import as_input
from skgcl.exceptions import InputWarning

TIMES = pd.to_datetime(["2024-03-30 23:30", "2024-03-31 00:00", "2024-04-01 00:30"]).as_unit("us")


def dated(times=TIMES, **options):
    rows = pd.DataFrame({"source": [*"abc"], "target": [*"bcd"], "time": times})
    return Graph.from_pandas(rows, time="time", directed=True, **options)


@given(
    st.lists(st.tuples(*[st.integers(0, 3)] * 3, st.integers(-2, 3)), min_size=1, max_size=12),
    st.integers(0, 4),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore::skgcl.exceptions.InputWarning")
def test_the_past_is_the_graph_of_the_earlier_rows(rows, time, directed):
    rows = pd.DataFrame(rows, columns=["source", "target", "time", "weight"])
    nodes, options = pd.DataFrame({"id": range(4)}), {"time": "time", "directed": directed}
    past = Graph.from_pandas(rows, nodes, **options).as_of(time)
    if (earlier := rows[rows["time"] < time]).empty:
        assert (past.n_nodes, past.n_edges) == (4, 0)
    else:
        expected = Graph.from_pandas(earlier, nodes, **options)
        assert_array_equal(past.adjacency.toarray(), expected.adjacency.toarray())


@pytest.mark.parametrize(
    "cut_off",
    [
        *("2024-03-31", " 2024-03-31 00:00:00", "31/03/2024", "31 Mar 2024", date(2024, 3, 31)),
        *(datetime(2024, 3, 31), np.datetime64("2024-03-31"), pd.Timestamp("2024-03-31")),
    ],
    ids=repr,
)
def test_a_date_in_any_spelling_leaves_out_the_event_at_that_moment(cut_off):
    assert dated().as_of(cut_off).n_edges == 1
    assert dated().nodes.as_of([cut_off] * 4).dates.tolist() == [TIMES[1]] * 4


@pytest.mark.parametrize(
    "times",
    [TIMES.tz_localize("Asia/Tokyo"), TIMES.strftime("%Y-%m-%dT%H:%M:%S+09:00")],
    ids=["frame", "text"],
)
def test_a_cut_off_without_a_zone_is_in_that_of_the_events(times):
    same = ["2024-03-31", "2024-03-30 15:00Z", pd.Timestamp("2024-03-30 11:00", tz="US/Eastern")]
    assert [dated(times).as_of(each).n_edges for each in same] == [1] * 3
    dates = dated(times).nodes[:3].as_of(same).dates
    assert dates.tz_localize(None).tolist() == [TIMES[1]] * 3


def test_a_file_s_zone_is_kept(tmp_path):
    (path := tmp_path / "in.csv").write_text("source,target,at\na,b,2024-03-31 01:00:00+09:00\n")
    assert Graph.read(path, time="at").as_of("2024-03-31").n_edges == 0


SUMMER = [str(each) for each in TIMES.tz_localize("Europe/Berlin")]


@pytest.mark.parametrize(
    ("times", "dates", "message"),
    [
        (TIMES, "2024-03-31 00:00+01:00", "has a time zone, and the graph's times have none"),
        (SUMMER, "2024-03-31", "no time zone, and the graph's times have several"),
        (TIMES, ["2024-03-31", None, pd.NaT, ""], r"date of sample 1 is missing \(3 in all\)"),
        (TIMES, None, "is missing"),
        (TIMES, 2024, "cut-off 2024, but the graph's times are dates"),
        (TIMES, "03/04/2024", "'03/04/2024' is no whole date with only one reading"),
        (TIMES, "soon", "'soon' is no whole date"),
        (TIMES, ["2024-03-31"] * 2, r"shape \(2,\) for 4 samples"),
        ([1, 2, 3], "2024-03-31", "times are plain numbers"),
        ([1, 2, 3], np.inf, "is no whole date"),
    ],
)
def test_a_doubtful_date_is_refused(times, dates, message):
    with pytest.raises(ValueError, match=message):
        dated(times).nodes.as_of(dates)


def test_other_slips_are_named():
    with pytest.raises(ValueError, match=r"no times.*time="):
        Graph([[0], [1]]).nodes.as_of(3)
    with pytest.raises(ValueError, match="stands at one date"):
        dated().as_of(TIMES)
    with pytest.warns(InputWarning, match="cut at 2024-03-31, and lacks"):
        dated().as_of("2024-03-31").nodes.as_of("2024-05-01")
    with pytest.warns(InputWarning, match="later events hide earlier ones"):
        dated(duplicates="first").as_of("2024-03-31")
    assert dated(SUMMER).as_of("2024-03-31 00:00+01:00").n_edges == 1


def test_a_second_table_s_times_cannot_slip_by():
    def both(time="at", **column):
        ends = pd.DataFrame({"source": [*"abc"], "target": [*"bcd"]})
        tables = {"buys": ends.assign(at=TIMES), "returns": ends.assign(**column)}
        return Graph.from_tables({("node", k, "node"): v for k, v in tables.items()}, time=time)

    with pytest.warns(InputWarning, match=r"returns node: on'\] have no time"):
        assert both(on=TIMES).as_of("2024-01-01").n_edges == 6
    assert both(["at", "on"], on=TIMES).as_of("2024-01-01").n_edges == 0
    assert both(size=[1, 2, 3]).as_of("2024-01-01").n_edges == 6
    with pytest.raises(ValueError, match="others plain numbers"):
        both(at=20240401).as_of("2024-01-01")


@pytest.fixture(params=["nodes", "pairs"])
def X(request):
    graph = dated()
    samples = (
        graph.nodes.loc[[*"aab"]] if request.param == "nodes" else graph.pairs([*"aab"], [*"bbd"])
    )
    return samples.as_of(pd.Series(TIMES, [7, 0, 7]))


def test_dates_follow_their_samples(X):
    assert X[[2, 0]].dates.equals(TIMES[[2, 0]])
    assert pickle.loads(pickle.dumps(X)).dates.equals(TIMES)
    _, tested, _, dates = train_test_split(X, TIMES, test_size=2, random_state=0)
    assert tested.dates.equals(dates)
    assert X.as_of("2025-01-01").dates.nunique() == 1
    assert "3 dates from 2024-03-30 23:30:00 to" in repr(X)


def test_they_are_a_column_of_a_frame(X):
    frame = pd.DataFrame(index=[*"xyz"]).assign(sample=X).iloc[::-1]
    assert "as_of=2024-03-31)" in str(frame)
    back = as_input(pickle.loads(pickle.dumps(frame)))
    assert isinstance(back, type(X))
    assert back.dates.equals(TIMES[::-1])
    assert_array_equal(back.positions, X.positions[::-1])
    assert back.ids.tolist() == [*"zyx"]


def test_no_date_is_lost_in_silence():
    graph = dated()
    X = graph.nodes.loc[[*"aab"]].as_of(TIMES)
    assert X.loc["b"].dates.tolist() == [TIMES[2]]
    assert graph.pairs(X, [*"ddd"]).dates.equals(TIMES)
    assert dated().pairs([*"ddd"], X).dates.equals(TIMES)
    with pytest.raises(KeyError, match="'a' has 2 dates"):
        X.loc["a"]
    with pytest.raises(ValueError, match="different dates"):
        Pairs(X, X[::-1])
    with pytest.raises(ValueError, match="only one has a date"):
        as_input([*X, *graph.nodes])
