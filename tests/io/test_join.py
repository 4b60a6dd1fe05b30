import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from skgcl import Graph
from skgcl._graph import record_of

EDGES = pd.DataFrame({"source": ["b", "a"], "target": ["c", "b"]})
NODES = pd.DataFrame({"id": ["c", "lone", "a", "b"], "age": [3, None, 1, 2], "town": list("xyxx")})


def table(columns, *rows):
    return pd.DataFrame(list(rows), columns=columns.split())


def weights_of(graph):
    sources, targets = (graph.node_ids[ends] for ends in graph.edge_index)
    return dict(zip(zip(sources, targets, strict=True), graph.edge_weight, strict=True))


@pytest.mark.parametrize(
    "nodes",
    [
        NODES,
        NODES.set_index("id"),
        NODES.set_index("id").rename_axis(None),
        NODES.rename(columns={"id": "who"})[["age", "who", "town"]],
        NODES.astype({"id": "category"}),
        NODES.set_axis([9, 3, 5, 1]),
    ],
)
def test_nodes_keep_their_table_s_order(nodes):
    before = nodes.copy()
    graph = Graph.from_pandas(EDGES, nodes)
    assert graph.node_ids.tolist() == ["c", "lone", "a", "b"]
    assert graph.features.loc["a"].tolist() == [1, "x"]
    assert set(weights_of(graph)) == {("a", "b"), ("b", "a"), ("b", "c"), ("c", "b")}
    assert repr(graph).endswith("feature_names=['age', 'town'])")
    pd.testing.assert_frame_equal(nodes, before)


@pytest.mark.parametrize(
    ("columns", "row", "options"),
    [
        ("dst src", (2, 1), {}),
        ("To From", (2, 1), {}),
        ("id_2 id_1", (2, 1), {}),
        ("u v", (1, 2), {}),
        ("weight u v", (1, 1, 2), {}),
        ("u v", (2, 1), {"source": "V"}),
        ("source target", (2, 1), {"source": "target", "target": "source"}),
    ],
)
def test_the_ends_are_found(columns, row, options):
    assert weights_of(Graph.from_pandas(table(columns, row), directed=True, **options)) == {
        (1, 2): 1
    }


def test_a_saved_index_is_neither_an_end_nor_an_attribute():
    edges = pd.DataFrame({"Unnamed: 0": [0, 1], "u": [5, 6], "v": [6, 7]})
    with pytest.warns(UserWarning, match="'Unnamed: 0' .a saved index") as caught:
        graph = Graph.from_pandas(edges)
    assert (graph.node_ids.tolist(), graph.edge_attr) == ([5, 6, 7], None)
    assert caught[0].filename == __file__


def test_the_id_column_is_the_one_that_the_edges_join_on():
    edges = table("from to", (0, 1), (1, 2))
    nodes = pd.DataFrame({"id": [70, 80, 2], "days": [0, 1, 2], "new_id": [2, 0, 1]})
    with pytest.warns(UserWarning, match="'id' .ids"):
        graph = Graph.from_pandas(edges, nodes)
    assert (graph.node_ids.tolist(), graph.feature_names) == ([2, 0, 1], ["days"])
    nodes["id"] = [1, 2, 0]
    with pytest.raises(ValueError, match=r"any of \['id', 'new_id'\].* node_id="):
        Graph.from_pandas(edges, nodes)
    assert Graph.from_pandas(edges, nodes, node_id="id", features="days").node_ids[0] == 1


def test_row_numbers_serve_as_ids_only_where_no_column_does():
    edges = table("from to", (0, 1), (1, 2))
    assert Graph.from_pandas(edges, pd.DataFrame({"x": [5, 6, 7]})).feature_names == ["x"]
    with pytest.raises(ValueError, match=r"The id 0 .* not in column 'id'"):
        Graph.from_pandas(edges, pd.DataFrame({"id": [1, 2, 3], "rank": [0, 1, 2]}))
    with pytest.raises(ValueError, match=r"\['rank', 'the index'\]"):
        Graph.from_pandas(edges, pd.DataFrame({"rank": [2, 0, 1]}))


@pytest.mark.parametrize("ends", [(7, 8), ("7", "8"), (7.0, 8.0), (7, "8")])
@pytest.mark.parametrize("ids", [[8, 9, 7], ["8", "007", "7"]])
def test_integers_meet_their_spelling(ends, ids):
    graph = Graph.from_pandas(table("from to", ends), pd.DataFrame({"id": ids}), directed=True)
    assert (graph.node_ids.tolist(), graph.edge_index.tolist()) == (ids, [[2], [0]])


def test_ids_may_be_tuples_and_edges_may_be_absent():
    assert Graph.from_pandas(table("u v", ((1, 0), (0, 1)))).node_ids.tolist() == [(0, 1), (1, 0)]
    graph = Graph.from_pandas(EDGES[:0], NODES)
    assert (graph.n_nodes, graph.n_edges) == (4, 0)


@pytest.mark.parametrize(
    ("sources", "message"),
    [(["1", "1.0"], "'1.0' .* two nodes"), ([1, "1"], "two nodes"), ([*"1234", "NaN"], "'NaN'")],
)
def test_a_likely_slip_in_an_id_is_a_warning(sources, message):
    with pytest.warns(UserWarning, match=message):
        graph = Graph.from_pandas(pd.DataFrame({"source": sources, "target": "9"}))
    assert graph.n_nodes == len(sources) + 1


@pytest.mark.parametrize("codes", [["712A", "712B", "90BL", "POST"], ["C31", "C32", "C40"]])
def test_codes_with_a_letter_are_no_slips(codes):
    edges = pd.DataFrame({"source": [*map(str, range(40)), *codes], "target": "9"})
    assert Graph.from_pandas(edges).n_nodes == 40 + len(codes)
    with pytest.warns(UserWarning, match=r"but not \['null'\]"):
        Graph.from_pandas(edges.assign(target="null"))


@pytest.mark.parametrize(
    ("edges", "nodes", "options", "message"),
    [
        (EDGES, NODES[1:], {}, "'c' in column 'target', row 0 .* not in column 'id'"),
        (EDGES, NODES.iloc[[0, 2, 3, 0]], {}, "'c' .* row 3 .* second time.* sparse_features="),
        (EDGES, NODES.replace({"lone": " "}), {}, "blank on row 1 of the nodes table"),
        (EDGES.replace({"a": None}), None, {}, "blank on row 1 of the edges table"),
        (EDGES, table("node_id feature_id", ("a", 1)), {}, "long form.* sparse_features="),
        (EDGES, None, {"sparse_features": NODES.assign(x=1)}, "needs a node_id"),
        (EDGES, NODES, {"sparse_features": table("n f", ("z", 1))}, "'z' .* not in column 'id'"),
        (EDGES[["source"]], None, {}, "needs a source and a target"),
        (table("u v", ([1], [2])), None, {}, "cannot be ids"),
        ("edges.csv", None, {}, "from_csv"),
        (EDGES, None, {"label": "town"}, "label='town' refers to a table of nodes"),
        (EDGES, None, {"weight": "w"}, "weight='w' is not a column"),
        (EDGES, None, {"source": "source", "target": "source"}, "one column twice"),
        (EDGES.assign(weight="heavy"), None, {}, "'heavy' .* not a finite number"),
        (EDGES, None, {"duplicates": "mean"}, "duplicates="),
        (EDGES.iloc[[0, 1, 0]], None, {"duplicates": "error"}, "row 2 .* repeats .* row 0"),
        (EDGES, NODES, {"features": ["age"], "label": "age"}, "already a label"),
        (EDGES, NODES, {"features": "age", "categorical": "town"}, "'town' has no effect"),
        (EDGES, NODES, {"categorical": "city"}, "categorical='city' is not a column"),
    ],
)
def test_faults_are_named(edges, nodes, options, message):
    with pytest.raises(ValueError, match=message):
        Graph.from_pandas(edges, nodes, **options)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 5), st.integers(0, 5)).map(sorted).map(tuple),
        st.integers(1, 9),
        min_size=1,
    )
)
def test_listing_both_directions_changes_nothing(weights):
    once = table("source target weight", *[(*pair, weight) for pair, weight in weights.items()])
    once["kind"] = once.weight.map("k{}".format)
    mirrored = once.rename(columns={"source": "target", "target": "source"})
    graph = Graph.from_pandas(once, edge_attr="kind")
    both = Graph.from_pandas(pd.concat([mirrored, once]).drop_duplicates(), edge_attr="kind")
    expected = weights | {pair[::-1]: weight for pair, weight in weights.items()}
    assert weights_of(graph) == weights_of(both) == expected
    assert record_of(both).events is None
    assert both.edge_attr["kind"].tolist() == [f"k{weight:.0f}" for weight in both.edge_weight]


def test_how_repeats_combine():
    edges = table("from to weight", (1, 2, 1), (1, 2, 2), (2, 1, 5), (2, 2, 4))
    assert weights_of(Graph.from_pandas(edges, directed=True)) == {(1, 2): 3, (2, 1): 5, (2, 2): 4}
    first = Graph.from_pandas(edges, duplicates="first", self_loops=False)
    assert weights_of(first) == {(1, 2): 1, (2, 1): 1}
    with pytest.warns(UserWarning, match="row 2 .* larger weight.* directed=True"):
        assert weights_of(Graph.from_pandas(edges)) == {(1, 2): 5, (2, 1): 5, (2, 2): 4}


def test_attributes_that_differ_between_repeats():
    edges = table("from to kind year", (1, 2, "mail", 2020), (1, 2, "mail", 2021))
    attributes = Graph.from_pandas(edges).edge_attr
    assert attributes.to_dict("list") == {"kind": ["mail"] * 2, "year": [2020.5] * 2}
    assert Graph.from_pandas(edges, duplicates="first").edge_attr["year"].tolist() == [2020, 2020]


def test_labels_are_set_aside():
    graph = Graph.from_pandas(EDGES, NODES, label="TOWN")
    assert graph.feature_names == ["age"]
    assert graph.labels.to_dict() == {"c": "x", "lone": "y", "a": "x", "b": "x"}
    both = Graph.from_pandas(EDGES, NODES, label=["town", "age"])
    assert (both.features, list(both.labels)) == (None, ["town", "age"])
    with pytest.warns(UserWarning, match="'Class' .* leaks"):
        Graph.from_pandas(EDGES, NODES.rename(columns={"town": "Class"}))


def test_ids_are_left_out_unless_asked_for():
    numbers = np.arange(30)
    nodes = pd.DataFrame({"id": numbers, "bio": numbers.astype(str), "paid": numbers + 100})
    nodes = nodes.assign(accountId=numbers + 200, team_id=numbers % 3, note=None)
    edges = table("from to", (0, 1))
    with pytest.warns(UserWarning, match=r"'bio' \(ids\), 'accountId' \(ids\), 'note'"):
        graph = Graph.from_pandas(edges, nodes, categorical="team_id")
    assert graph.feature_names == ["paid", "team_id"]
    assert graph.features["team_id"].cat.categories.tolist() == ["0", "1", "2"]
    assert Graph.from_pandas(edges, nodes, features=["bio"]).feature_names == ["bio"]


def test_long_form_features():
    entries = table("feature_id node_id", (10**15, "a"), (9, "c"), (9, "c"), (10, "a"))
    graph = Graph.from_pandas(EDGES, sparse_features=entries)
    assert graph.feature_names == ["feature=9", "feature=10", f"feature={10**15}"]
    assert graph.features.toarray().tolist() == [[0, 1, 1], [0, 0, 0], [1, 0, 0]]
    valued = Graph.from_pandas(EDGES, NODES, sparse_features=entries.assign(n=[1, 2, 3, 4]))
    assert valued.features.loc["c"].tolist() == [3, "x", 5, 0, 0]
    with pytest.warns(UserWarning, match="1 ids .* isolated"):
        assert Graph.from_pandas(EDGES, sparse_features=table("n f", ("z", 1))).n_nodes == 4
