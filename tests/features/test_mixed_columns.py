"""Named columns of mixed kinds are encoded in fit, and alike on any later graph."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context

from skgcl import GRACE, Graph
from skgcl._columns._table import Table
from skgcl._columns._validation import to_dense
from skgcl._features import FeatureInput
from skgcl._features._table import TableEncoding
from skgcl._graph import record_of
from skgcl.data import GraphBatch
from tests.helpers import people, quick, ring


def encoded(training, new=None, scaling="auto"):
    tables = [Table.from_frame(pd.DataFrame(each)) for each in (training, new or training)]
    return to_dense(TableEncoding.learn(tables[0], scaling).transform(tables[1]).matrix)


def test_each_kind_of_column_gets_its_encoding():
    training = {"size": [1, 3, None, 2], "colour": ["red", "blue", "red", None]}
    new = {"colour": ["red", "green", None], "size": [None, 3, 2]}
    # The size, a flag for each column's missing cells, then blue and red.
    expected = [[0, 1, 0, 0, 1], [2**0.5, 0, 0, 0, 0], [0, 0, 1, 0, 0]]
    assert_allclose(encoded(training, new), expected, atol=1e-6)


def test_a_variable_s_columns_are_masked_together():
    table = Table.from_frame(pd.DataFrame({"a": [1, None], "b": ["x", "y"]}), sp.eye(2), "uv")
    groups = TableEncoding.learn(table, "auto").transform(table).groups
    assert pd.factorize(groups)[0].tolist() == [0, 0, 1, 1, 2, 3]


@given(st.integers(-290, 290), st.sampled_from([0, 1e6, -1e9]))
def test_numbers_of_any_scale_and_offset_keep_their_order(exponent, offset):
    column = encoded({"x": (offset + np.arange(50.0)) * 10.0**exponent})[:, 0]
    assert (np.diff(column) > 0.01).all()
    assert (column.mean(), column.std()) == pytest.approx((0, 1), abs=1e-3)


def test_an_outlier_does_not_flatten_the_other_rows():
    column = encoded({"views": [*range(99), 1e9]})[:, 0]
    assert column[98] - column[0] > 1


def test_a_column_that_was_constant_has_no_say_later():
    training = {"exported": pd.to_datetime(["2024-01-01"] * 2), "refunds": [0, 0], "x": [1, 3]}
    new = {"exported": pd.to_datetime(["2024-01-02"]), "refunds": [5e4], "x": [3]}
    assert encoded(training, new).tolist() == [[0, 0, 1]]


def test_suspicious_categories_are_pointed_out():
    with pytest.warns(UserWarning, match=r"mostly numbers, but '\?' makes them all categories"):
        Graph(ring(3), pd.DataFrame({"age": ["31", "42", "?"]}))
    with pytest.warns(UserWarning, match="No cell of column 'city' is a category that fit saw"):
        quick(GRACE).fit(people(30)).transform(people(30, cities=["OSLO"]))


def test_a_measurement_beside_a_bag_is_scaled_on_its_own():
    bag = {f"word {place}": column for place, column in enumerate(3 * np.eye(80))}
    matrix = encoded(bag | {"age": np.arange(20, 100)})
    assert_allclose(matrix[:, :80], np.eye(80))
    assert matrix[:, 80].std() == pytest.approx(1)


def test_dates_vectors_and_booleans_are_numbers():
    frame = {"on": pd.to_datetime(["2020-01-01", "2020-01-03"]), "v": [[1, 5], [3, 2]]}
    assert_allclose(encoded(frame | {"is": [True, False]}), [[-1, -1, 1, 1], [1, 1, -1, -1]])


def test_categories_are_recognised_when_a_new_table_reads_them_as_numbers():
    assert encoded({"zip": pd.Categorical(["007", "12", "A1"])}, {"zip": [12, 7, 5]}).tolist() == [
        [0, 1, 0],
        [1, 0, 0],
        [0, 0, 0],
    ]
    assert encoded({"n": [1, 3]}, {"n": ["3", None]}).tolist() == [[1], [0]]
    with pytest.raises(ValueError, match="'n' held numbers in fit, but now holds 'many'"):
        encoded({"n": [1, 3]}, {"n": ["3", "many"]})


@pytest.mark.parametrize(("n_columns", "width"), [(1, 256), (100, 8100)])
def test_ids_taken_for_categories_have_a_bounded_width(n_columns, width):
    ids = pd.DataFrame({f"id {place}": np.arange(1000).astype(str) for place in range(n_columns)})
    with pytest.warns(UserWarning, match="has 1000 categories.*ids or free text"):
        encoding = TableEncoding.learn(Table.from_frame(ids), "auto")
    assert encoding.width == width


def test_named_numbers_give_the_embedding_of_the_same_matrix(graph):
    named = Graph(graph.edge_index, pd.DataFrame(graph.features).add_prefix("x"))
    by_name, by_position = quick(GRACE).fit(named), quick(GRACE).fit(graph)
    for model in (by_name, by_position):
        for X in (named, graph):
            assert_allclose(model.transform(X), by_position.transform(graph), atol=1e-5)
    assert_array_equal(GraphBatch.from_graphs(named).features, graph.features)


def test_a_new_graph_may_reorder_and_recase_its_columns(estimator_class):
    model = quick(estimator_class, n_components=4).fit(people(30))
    new = people(40, cities=["Oslo", "Quito", "Lima"])
    shuffled = Graph(new.edge_index, new.features.iloc[:, ::-1].rename(columns=str.upper))
    assert model.feature_names_in_.tolist() == new.feature_names
    assert_array_equal(model.transform(shuffled), model.transform(new))


def test_missing_and_extra_columns_are_named():
    graph = people(30)
    model = quick(GRACE).fit(graph)
    with pytest.raises(ValueError, match=r"lacks the features \['city'\]"):
        model.transform(Graph(graph.edge_index, graph.features.drop(columns="city")))
    with pytest.raises(ValueError, match="no named features"):
        model.transform(Graph(graph.edge_index, np.ones((30, 4))))
    with pytest.warns(UserWarning, match=r"\['label'\] are not used"):
        extended = model.transform(Graph(graph.edge_index, graph.features.assign(label=1)))
    assert_array_equal(extended, model.transform(graph))


def test_sparse_columns_are_matched_by_name():
    def graph(matrix, names):
        return Graph([[0, 1], [1, 2]], Table.from_frame(None, sp.csr_array(matrix), names))

    model = quick(GRACE).fit(graph(np.eye(3), "abc"))
    expected = model.transform(graph(np.diag([1, 0, 1]), "abc"))
    assert_array_equal(model.transform(graph(np.eye(3)[::-1], "cza")), expected)


def test_edge_columns_reach_the_encoder():
    def graph(kinds):
        edges = pd.DataFrame({"kind": np.resize(kinds, 30), "km": np.arange(30)})
        return Graph(ring(30), people(30).features, edge_attr=edges)

    model = quick(GRACE).fit(graph(["road", "rail"]))
    assert model.settings_["encoder"] == "gine"
    assert not np.allclose(model.transform(graph(["rail"])), model.transform(graph(["road"])))


def test_collections_subgraphs_and_pandas_output_take_tables():
    members = [people(size, cities=cities) for size, cities in [(5, "ab"), (6, "bc"), (7, "a")]]
    with config_context(transform_output="pandas"):
        model = quick(GRACE, n_components=2).fit(members)
        assert_allclose(model.transform(members[:0:-1]), model.transform(members)[:0:-1], atol=1e-4)
    with pytest.warns(UserWarning, match="no edge to train on"):
        inductive = quick(GRACE, transductive=False).fit(people(30, cities="aab").nodes[::3])
    assert inductive._fitted.encoding.find(FeatureInput).columns.categories == {"city": ("a",)}


def test_labels_are_kept_and_never_seen():
    graph = people(30)
    labelled = Graph(graph.edge_index, graph.features, labels=np.arange(30) % 2)
    assert labelled.labels.tolist() == [0, 1] * 15
    assert record_of(labelled).fingerprint(False) == record_of(
        Graph(graph.edge_index, graph.features)
    ).fingerprint(False)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"a": [1, np.inf]}), "'a' holds infinity at row 1"),
        (pd.DataFrame({"a": [[1], [1, 2]]}), "not all numbers of one length"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), "Two columns are named 'a'"),
    ],
)
def test_bad_columns_are_named(frame, message):
    with pytest.raises(ValueError, match=message):
        Graph([[0], [1]], frame)


@pytest.mark.parametrize("twin", ["Water", "water.", "\uff57ater"])
def test_two_spellings_of_a_category_are_named(twin):
    nodes = pd.DataFrame({"solvent": ["water", twin, "oil"], "formula": ["Co", "CO", "Co"]})
    graph = Graph([[0, 1], [1, 2]], nodes)
    with pytest.warns(UserWarning, match="'solvent' has .*'water'.*spell them alike") as caught:
        quick(GRACE).fit(graph)
    assert len(caught) == 1
