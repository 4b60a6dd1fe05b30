import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgcl import GRACE, FeaturePropagation, Graph, load
from skgcl.preprocessing import KNNGraph
from tests.helpers import people, quick, ring, small_graphs


@pytest.fixture
def orders(graph):
    """Rows that repeat nodes, in another order, under an index that looks like node ids."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"customer": rng.integers(60, size=50), "price": rng.random(50)})
    table.index = rng.permutation(50)
    table["node"] = graph.nodes.loc[table["customer"]]
    return table


def joined(model, column="node"):
    return make_column_transformer((model, column), (StandardScaler(), ["price"]))


@pytest.mark.parametrize("column", ["node", ["node"]])
def test_each_row_gets_its_node_s_embedding(graph, orders, column):
    rows = joined(quick(GRACE), column).set_output(transform="pandas").fit_transform(orders)
    assert rows.index.equals(orders.index)
    assert rows.columns[[0, -1]].tolist() == ["grace__grace0", "standardscaler__price"]
    expected = quick(GRACE).fit_transform(graph)[orders["customer"]]
    np.testing.assert_array_equal(rows.iloc[:, :-1], expected)


def test_a_search_over_a_table_trains_once(orders, labels, trainings):
    pipe = make_pipeline(joined(quick(GRACE)), LogisticRegression())
    search = GridSearchCV(pipe, {"logisticregression__C": [1, 10]}, cv=3, error_score="raise")
    assert search.fit(orders, labels[orders["customer"]]).best_score_ > 0.6
    assert len(trainings) == 1


def test_an_inductive_fit_sees_only_the_rows_nodes(graph, orders):
    model = quick(GRACE, transductive=False)
    expected = model.fit_transform(graph.nodes[orders["customer"]])
    np.testing.assert_array_equal(model.fit_transform(orders["node"]), expected)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        np.asarray,
        lambda nodes: np.asarray(nodes)[:, None],
        pd.Series,
        lambda nodes: pd.DataFrame({"node": nodes}),
        lambda nodes: pickle.loads(pickle.dumps(pd.Series(nodes))),
    ],
)
def test_any_container_of_nodes(graph, wrap):
    model, nodes = FeaturePropagation().fit(graph), graph.nodes[[7, 2, 7]]
    np.testing.assert_array_equal(model.transform(wrap(nodes)), model.transform(nodes))


def test_a_column_of_graphs_has_output_names():
    table = pd.DataFrame({"price": np.arange(24.0), "graph": pd.Series(small_graphs()[0])})
    rows = joined(quick(GRACE), "graph").set_output(transform="pandas").fit_transform(table)
    assert rows.shape == (24, 9)


def test_mistakes_with_columns_are_explained(graph, orders, labels):
    other = Graph(ring(3))
    mistakes = {
        "among 3 columns.*ColumnTransformer": orders,
        "Row 1 of X holds nan among nodes": pd.Series(graph.nodes[:1]).reindex([0, 1]),
        "Rows 0 and 2 .* different Graph": [*graph.nodes[:2], *other.nodes],
        "Row 0 of X holds Nodes.*not one node": [graph.nodes[0], graph.nodes[1]],
    }
    for message, X in mistakes.items():
        with pytest.raises(ValueError, match=message):
            FeaturePropagation().fit(X)
    for X in (orders, graph.nodes[:50]):
        with pytest.raises(TypeError, match="Put an skgcl estimator before"):
            KNeighborsClassifier().fit(X, labels[:50])


def test_reprs():
    ids = ["a", "b", "c", 7]
    plain = Graph(ring(4), node_ids=ids)
    assert repr(plain.nodes) == f"Nodes(4 of {plain!r}, ids=['a', 'b', 'c', ...])"
    assert repr(plain.nodes[[3]]) == f"Nodes(1 of {plain!r}, ids=[7])"
    assert repr(list(plain.nodes[2:])) == "[Node('c'), Node(7)]"
    full = Graph(ring(4), edge_weight=[1, 2, 1, 1], edge_attr=np.ones((4, 2)), labels=ids)
    assert repr(full).endswith("n_features=0, n_edge_attr=2, weighted=True, labelled=True)")


class TestPolars:
    @pytest.fixture
    def pl(self):
        return pytest.importorskip("polars")

    def test_output(self, pl, samples, tmp_path):
        X = samples[0][:8]  # Square, so that rows could be taken for columns.
        expected = quick(GRACE).fit_transform(X)
        model = quick(GRACE).set_output(transform="polars")
        rows = model.fit_transform(X)
        assert rows.schema == {f"grace{number}": pl.Float32 for number in range(8)}
        np.testing.assert_array_equal(rows.to_numpy(), expected)
        model.save(tmp_path / "model.safetensors")
        assert load(tmp_path / "model.safetensors").transform(X).equals(rows)

    def test_the_global_setting_reaches_only_the_output(self, pl, graph):
        for X in (graph, people(30)):
            expected = FeaturePropagation().fit_transform(X)
            with sklearn.config_context(transform_output="polars"):
                rows = FeaturePropagation().fit_transform(X)
            np.testing.assert_array_equal(rows.to_numpy(), expected)

    def test_from_a_table_to_a_table(self, pl, graph):
        pipe = make_pipeline(StandardScaler(), KNNGraph(), quick(GRACE))
        rows = pipe.set_output(transform="polars").fit_transform(pl.DataFrame(graph.features))
        assert isinstance(rows, pl.DataFrame)
        assert rows.shape == (60, 8)

    def test_a_column_of_nodes(self, pl, graph):
        table = pl.DataFrame({"node": np.asarray(graph.nodes), "price": np.arange(60.0)})
        rows = joined(FeaturePropagation(), ["node"]).fit_transform(table[[5, 1, 9]])
        expected = FeaturePropagation().fit_transform(graph.nodes[[5, 1, 9]])
        np.testing.assert_array_equal(rows[:, :-1], expected)
