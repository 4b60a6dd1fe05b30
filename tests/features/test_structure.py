"""Communities, roles, separate hops and edge weights."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import skgcl
from skgcl import GCL, GRACE, FeaturePropagation, Graph, SpectralFeatures
from skgcl.exceptions import InputWarning, PairingError, ParameterWarning
from tests.helpers import communities, graphs, quick

STARS = [nx.star_graph(size) for size in range(2, 9)]


def planted(n_nodes=300, seed=0, features=None, **options):
    data = communities(n_nodes, seed=seed)
    return Graph(data.edge_index, features, n_nodes=n_nodes, **options), data.y.numpy()


def accuracy(train, y_train, test, y_test):
    return LogisticRegression().fit(train, y_train).score(test, y_test)


def test_spectral_features_follow_the_formula():
    graph, _ = planted(40)
    adjacency = graph.adjacency.toarray()
    scale = (adjacency.sum(axis=1) + adjacency.sum() / 40) ** -0.5
    values, vectors = np.linalg.eigh(scale[:, None] * adjacency * scale)
    expected = normalize(vectors * values**2)
    expected -= np.average(expected, axis=0, weights=np.sqrt(adjacency.sum(axis=1) + 1))
    expected /= np.sqrt((expected**2).sum(axis=1).mean())
    rows = SpectralFeatures(n_hops=0, n_components=64, scale_output=False).fit_transform(graph)
    assert rows.shape == (40, 64)
    assert_allclose(rows @ rows.T, expected @ expected.T, atol=0.02)


def test_every_estimator_finds_communities_without_features(estimator_class):
    graph, y = planted()
    rows = quick(estimator_class, n_components=64).fit_transform(graph)
    assert accuracy(rows[:150], y[:150], rows[150:], y[150:]) > 0.9


@pytest.mark.parametrize("cls", [GCL, GRACE, SpectralFeatures])
def test_a_later_state_keeps_known_nodes_by_id_and_places_new_ones(cls, tmp_path):
    ids = np.array([f"n{each}" for each in range(300)])
    later, y = planted(node_ids=ids)
    earlier = Graph.from_scipy(later.adjacency[:240, :240], node_ids=ids[:240])
    quick(cls, n_components=32).fit(earlier).save(tmp_path / "model")
    model, order = skgcl.load(tmp_path / "model"), np.random.default_rng(0).permutation(300)
    shuffled = Graph.from_scipy(later.adjacency[order][:, order], node_ids=ids[order])
    rows = model.transform(shuffled.nodes.loc[ids])
    assert_allclose(rows, model.transform(later), atol=2e-3)
    assert accuracy(model.transform(earlier), y[:240], rows[240:], y[240:]) > 0.9


@pytest.mark.parametrize("cls", [GCL, SpectralFeatures])
def test_faint_communities_of_a_dense_graph_are_kept(cls):
    edges = nx.planted_partition_graph(2, 300, 0.35, 0.25, seed=0).edges
    rows = quick(cls, n_components=16).fit_transform(Graph(np.array(edges).T))
    y = np.arange(600) // 300
    assert accuracy(rows[::2], y[::2], rows[1::2], y[1::2]) > 0.95


def test_coordinates_keep_their_signs_and_need_no_features():
    graph = Graph.from_networkx(nx.les_miserables_graph())
    weights, model = (
        0.1 + np.random.default_rng(0).random(graph.n_edges),
        SpectralFeatures(n_components=6),
    )
    small, large = (Graph(graph.edge_index, np.ones(77), edge_weight=u * weights) for u in (1, 1e6))
    rows = model.fit_transform(small)
    assert_allclose(model.fit_transform(large), rows, atol=0.02)
    bare = Graph(graph.edge_index, edge_weight=1e6 * weights, node_ids=np.arange(77.0))
    assert_allclose(model.transform(bare), rows, atol=0.02)


def test_a_new_node_of_a_bipartite_graph_lies_with_its_own_side():
    sides = nx.Graph(nx.complete_bipartite_graph(5, 7).edges)
    model = SpectralFeatures(n_hops=0, n_components=2).fit(sides)
    sides.add_edges_from(("new", each) for each in range(5, 12))
    rows = model.transform(sides)
    assert_allclose(rows[-1], rows[0], atol=1e-2)


def test_an_excerpt_or_a_thinned_graph_is_no_stranger():
    graph, _ = planted()
    model = quick(GCL).fit(graph)
    one_way = graph.edge_index[:, np.less(*graph.edge_index)]
    model.transform(Graph(one_way[:, ::4], n_nodes=300))  # A warning would be an error.
    model.transform(Graph.from_scipy(graph.adjacency[:60, :60]))


@pytest.mark.parametrize(
    "other",
    [
        planted(seed=1)[0],
        planted(node_ids=np.arange(300) + 299)[0],
        [nx.star_graph(n) for n in range(2, 9)],
    ],
    ids=["equal ids", "other ids", "a collection"],
)
def test_an_unrelated_graph_is_embedded_on_roles_with_one_warning(other):
    graph, _ = planted()
    with pytest.warns(InputWarning, match='structure="roles"') as caught:
        rows = quick(GCL).fit(graph).transform(other)
    assert len(caught) == 1
    assert np.linalg.matrix_rank(rows) > 2
    assert np.isfinite(quick(GCL, structure="roles").fit(graph).transform(other)).all()


def test_collections_and_inductive_fits_use_roles():
    graph, _ = planted()
    for X, params in [(STARS, {}), (graph, {"transductive": False})]:
        assert quick(GCL, **params).fit(X).settings_["structure"] == "roles"
        with pytest.raises(PairingError, match="structure='both' places nodes"):
            quick(GCL, structure="both", **params).fit(X)
    with pytest.raises(PairingError, match="Use WeisfeilerLehman"):
        SpectralFeatures().fit(STARS)
    with pytest.warns(ParameterWarning, match="X has no features"):
        quick(GRACE, feature_scaling="row").fit(graph)


@pytest.mark.parametrize("structure", ["communities", "roles", "both"])
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
def test_structure_joins_features_in_batches_and_pieces_alike(structure, storage):
    graph, _ = planted(features=storage(np.random.default_rng(0).random((300, 40)) < 0.2))
    model = quick(GCL, structure=structure, batch_size=100, hop_weight=1).fit(graph)
    whole = model.transform(graph)
    assert not np.allclose(whole, quick(GCL, batch_size=100, hop_weight=1).fit_transform(graph))
    model.set_params(memory_budget=1e-4)
    assert_allclose(model.transform(graph.nodes[[9, 3]]), whole[[9, 3]], atol=1e-3)


@pytest.mark.parametrize("n_features", [0, 12])
def test_a_module_keeps_the_input_that_it_was_built_for(n_features):
    graph, _ = planted(60, features=communities().x if n_features else None)
    for structure in ("degree", "auto"):
        first = quick(GCL, structure=structure).fit(graph)
        again = quick(GCL, encoder=first.encoder_).fit(graph)
        assert again.settings_["structure"] == first.settings_["structure"]


def test_a_stored_fit_is_not_reused_for_other_ids(tmp_path):
    for first_id in (0, 1000):
        graph, _ = planted(60, node_ids=np.arange(60) + first_id)
        quick(GCL, memory=tmp_path).fit(graph).transform(graph)  # A warning would be an error.


@pytest.mark.parametrize("n_features", [4, 100])
def test_communities_make_up_for_features_that_are_noise(n_features):
    graph, y = planted(features=np.random.default_rng(0).normal(size=(300, n_features)))
    model = quick(GCL, n_components=32)
    rows = model.fit_transform(graph)
    assert model.settings_["structure_weight"] >= 1
    assert accuracy(rows[:60], y[:60], rows[60:], y[60:]) > 0.9


def test_strong_features_keep_a_model_free_of_its_graph():
    _, y = planted()
    model = quick(GCL).fit(planted(features=np.eye(3)[y].repeat(14, axis=1))[0])
    assert (model.settings_["structure"], model.settings_["structure_weight"]) == ("degree", 0)


@given(graph=graphs(min_nodes=2))
def test_hops_side_by_side_follow_the_formula(graph):
    links = graph.adjacency.toarray().T * (1 - np.eye(graph.n_nodes))
    mean = normalize(links, "l1")
    expected = np.hstack([np.linalg.matrix_power(mean, n) @ graph.features for n in range(3)])
    plain = {"feature_scaling": None, "edge_scaling": None, "scale_output": False}
    model = FeaturePropagation(side_by_side=True, **plain).fit(graph)
    for budget in ("auto", 1e-7):
        assert_allclose(
            model.set_params(memory_budget=budget).transform(graph), expected, atol=1e-5
        )


def test_a_class_that_follows_from_the_neighbours_features_is_found():
    grid = Graph.from_networkx(nx.grid_2d_graph(50, 50))
    is_mine = np.random.default_rng(0).random(2500) < 0.3
    graph = Graph(grid.edge_index, is_mine.astype(float))
    y = grid.adjacency @ is_mine - 2 * is_mine >= 1
    rows = quick(GCL, n_components=32).fit_transform(graph)
    smoothed = FeaturePropagation().fit_transform(graph)
    ours, theirs = (accuracy(z[::2], y[::2], z[1::2], y[1::2]) for z in (rows, smoothed))
    assert ours > 0.9 > theirs + 0.1


def heavy(graph, unit, features):
    weights = unit * np.random.default_rng(0).lognormal(0, 3, graph.n_edges)
    return Graph(graph.edge_index, features, edge_weight=weights)


@pytest.mark.parametrize("has_features", [True, False])
@pytest.mark.engine
def test_the_unit_of_weights_does_not_matter(estimator_class, graph, has_features):
    features = graph.features if has_features else None
    # Powers of two, which leave the rounding alone.
    small, large = (
        quick(estimator_class).fit_transform(heavy(graph, unit, features))
        for unit in (2.0**-20, 2.0**30)
    )
    assert_array_equal(small, large)
    constant = Graph(graph.edge_index, features, edge_weight=np.full(graph.n_edges, 1e6))
    plain = quick(estimator_class).fit_transform(Graph(graph.edge_index, features))
    assert_array_equal(quick(estimator_class).fit_transform(constant), plain)


@given(weights=st.lists(st.floats(2**-60, 2**60, width=32), min_size=3, max_size=3))
def test_weights_follow_the_formula(weights):
    star = Graph([[1, 2, 3, 4], [0] * 4], np.eye(5), edge_weight=[*weights, 0], directed=True)
    logs = np.log(np.array(weights) / np.median(weights))
    expected = np.where(logs >= 0, 1 + np.abs(logs), 1 / (1 + np.abs(logs)))
    model = FeaturePropagation(n_hops=1, side_by_side=True, scale_output=False)
    assert_allclose(model.fit_transform(star)[0, 6:], [*expected / expected.sum(), 0], atol=1e-6)
    raw = model.set_params(edge_scaling=None).fit_transform(star)[0, 6:9]
    assert_allclose(raw, np.array(weights) / sum(weights), atol=1e-6)
