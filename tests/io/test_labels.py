"""Label columns keep their values, and doubtful classes are mentioned."""

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from skgcl import Graph
from skgcl.exceptions import InputWarning


@pytest.fixture
def read(tmp_path):
    def read(cells, bipartite=False, **options):
        ids = range(len(cells))
        edges = pd.DataFrame({"user": ids, "item" if bipartite else "user2": ids[::-1]})
        pd.DataFrame({"user": ids, "y": cells}).to_csv(tmp_path / "users.csv", index=False)
        options |= {"label": "y", "bipartite": bipartite}
        labels = Graph.from_csv(edges, tmp_path / "users.csv", **options).labels
        return [None if pd.isna(each) else each for each in labels.tolist()[: len(cells)]]

    return read


@pytest.mark.parametrize("bipartite", [False, True])
@pytest.mark.parametrize("gap", [[], [None]])
@pytest.mark.parametrize("long", [2**53 + 1, 2**63 - 2, 2**63 + 1, -(10**25) - 1])
def test_long_integers_keep_every_digit(read, long, gap, bipartite):
    values = [long, long + 1, 3, *gap]
    labels = read(pd.Series(values, dtype=object), bipartite)
    assert list(map(repr, labels)) == list(map(repr, values))


def test_a_long_integer_may_end_in_a_point_and_a_zero(read):
    assert read([f"{2**53 + 1}.0", "", "7.0"]) == [2**53 + 1, None, 7]


def test_a_frame_s_long_integers_survive_the_gaps_of_another_type():
    edges = pd.DataFrame({"user": [0, 1], "item": [5, 6]})
    users = pd.DataFrame({"user": [0, 1], "y": [2**53 + 1, 7]})
    labels = Graph.from_pandas(edges, users, label="y", bipartite=True).labels
    assert labels.dropna().tolist() == [2**53 + 1, 7]


@pytest.mark.parametrize("gap", ["NA", "N/A", "null", "NaN", "#N/A", "?"])
def test_a_word_for_missing_is_no_class_unless_it_is_declared(read, gap):
    with pytest.warns(InputWarning, match="taken as missing labels.*categorical='y'"):
        assert read(["yes", gap, "no"]) == ["yes", None, "no"]
    assert read(["yes", gap, "no"], categorical="y") == ["yes", gap, "no"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["ZA", "NA", "BW"], "'NA' is taken as a class"),
        (["mild", "none", "severe"], "'none' is taken as a class"),
        ([">10", "> 10", "2.5"], "'>10' is a bound"),
        (["4 nM", "\u2264 0.5 nM", "7 nM"], "nM' is a bound"),
        (["<1", ">10", "<1"], "'<1' is taken as a class"),
    ],
)
def test_a_doubtful_class_stays_and_is_mentioned(read, cells, message):
    with pytest.warns(InputWarning, match=message):
        assert read(cells) == cells


@pytest.mark.parametrize("cells", [["+", "-", "+"], ["<=50K", ">50K", ">50K"]])
def test_plain_classes_pass_in_silence(read, cells):
    assert read(cells) == cells


def test_long_integers_beside_a_gap_survive_arrow(tmp_path):
    table = pa.table({"id": [0, 1, 2], "code": [2**53 + 1, None, 2**53 + 3]})
    parquet.write_table(table, tmp_path / "nodes.parquet")
    for nodes in (table, tmp_path / "nodes.parquet"):
        graph = Graph.from_csv(pd.DataFrame({"from": [0, 1], "to": [1, 2]}), nodes, label="code")
        assert graph.labels.dropna().tolist() == [2**53 + 1, 2**53 + 3]
