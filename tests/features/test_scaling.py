"""What happens to features before the encoder, and to the embedding after it."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from skgcl import GRACE, Graph
from skgcl._features._encoding import InputEncoding
from skgcl._graph import record_of
from skgcl._output._scaling import GraphScaler, NodeScaler
from skgcl.data import GraphBatch
from tests.helpers import quick

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (RNG.random((20, 5)) < 0.5, "row"),
        (sp.random_array((20, 300), density=0.05, random_state=0), "row"),
        (RNG.normal(size=(20, 300)), "standard"),
        (sp.csr_array(RNG.normal(size=(20, 2))), "standard"),
    ],
)
def test_auto_scales_bags_by_row_and_measurements_by_column(features, expected):
    graph = Graph([], features)
    encoding = InputEncoding.learn(record_of(graph), "auto", False)
    assert encoding.scaling == expected
    scaled = encoding.node_columns(record_of(graph)).matrix
    assert (sp.issparse(scaled), scaled.dtype) == (sp.issparse(features), np.float32)
    scaled = scaled.toarray() if sp.issparse(scaled) else scaled
    sizes = np.linalg.norm(scaled, axis=1) if expected == "row" else scaled.std(axis=0)
    assert_allclose(sizes[sizes > 0], 1, rtol=1e-5)


def test_a_column_s_unit_does_not_matter(graph):
    rescaled = Graph(graph.edge_index, graph.features * np.logspace(-6, 12, 12))
    untrained = quick(GRACE, max_epochs=0)
    assert_allclose(untrained.fit_transform(rescaled), untrained.fit_transform(graph), atol=1e-5)
    first, second = (quick(GRACE).fit(each) for each in (rescaled, graph))
    assert_allclose(first.history_[:, "train_loss"], second.history_[:, "train_loss"], rtol=1e-5)
    # Batch norm cancels the bias before it, whose gradient is thus pure rounding. Adam still steps
    # by up to the learning rate, in either direction, and the running mean lags behind.
    drift = 2 * first.n_iter_ * first.settings_["learning_rate"]
    gain = 2.5 / np.linalg.norm(first.encoder_(GraphBatch.from_graphs(graph)).detach().std(dim=0))
    tolerance = first.settings_["n_layers"] * drift * gain  # A tenth of the rows' spread.
    assert_allclose(first.transform(rescaled), second.transform(graph), atol=tolerance)


def test_structural_features_are_learnt_in_fit_and_reused():
    path, star = (Graph.from_networkx(each) for each in (nx.path_graph(5), nx.star_graph(50)))
    hub, leaf = (
        InputEncoding.learn(record_of(path), None, False).node_columns(record_of(star)).matrix[:2]
    )
    assert_allclose(hub, [0, 1, np.log(51), np.log(51), np.log(2), 0], atol=1e-6)
    assert_allclose(leaf, [1, 0, np.log(2), np.log(2), np.log(51), 0], atol=1e-6)
    model = quick(GRACE, structure="roles").fit(path)
    assert model.n_features_in_ == 0
    assert_array_equal(model.transform(star)[1], model.transform(star)[2])


def test_structural_features_have_a_bounded_width():
    every_degree = Graph.from_scipy(np.tri(300))
    assert InputEncoding.learn(record_of(every_degree), "auto", False).width <= 36


@pytest.mark.parametrize(("scaler", "length"), [(NodeScaler, 2.5), (GraphScaler, 2)])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_rows_get_a_fixed_length_whatever_the_encoder_s_scale(scaler, length, unit):
    embedding = unit * (5 + np.random.default_rng(0).normal(size=(200, 64))).astype(np.float32)
    scaled = scaler.learn(embedding).transform(embedding)
    assert np.linalg.norm(scaled, axis=1).mean() == pytest.approx(length, rel=0.02)
    assert np.abs(scaled.mean(axis=0)).max() < 0.02


@pytest.mark.parametrize("scaler", [NodeScaler, GraphScaler])
@pytest.mark.parametrize("value", [0, 3])
def test_rounding_noise_in_a_constant_embedding_is_not_magnified(scaler, value):
    embedding = (value * (1 + 1e-7 * RNG.normal(size=(30, 8)))).astype(np.float32)
    assert np.abs(scaler.learn(embedding).transform(embedding)).max() < 0.01


def test_a_column_unseen_in_training_does_not_swamp_a_new_graph():
    embedding = np.c_[RNG.normal(size=(40, 7)), np.zeros(40)]
    assert np.linalg.norm(GraphScaler.learn(embedding).transform(np.eye(8)[-1:])) < 2


def test_a_narrow_embedding_keeps_its_order():
    column = np.arange(9.0)[:, None]
    assert (np.diff(NodeScaler.learn(column).transform(column)[:, 0]) > 0.1).all()


def test_unscaled_output_is_the_encoder_s_on_the_clean_graph(method, graph):
    model = quick(method, feature_scaling=None, scale_output=False, n_hops=0, structure="degree")
    model.fit(graph)
    batch = GraphBatch.from_graphs(graph)
    assert_array_equal(model.transform(graph), model.encoder_(batch).detach())
    assert_allclose(model.transform([graph]), model.transform(graph).mean(0)[None], atol=1e-5)
