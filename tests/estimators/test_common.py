"""What every estimator owes, on tables, nodes and graphs alike."""

import copy
import inspect
import pickle
import random
import re

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing, estimator_checks
from sklearn.utils.validation import check_is_fitted
from torch_geometric.data import Batch, InMemoryDataset

from skgcl import GCL, FeaturePropagation, Graph, SpectralFeatures, WeisfeilerLehman, _methods
from skgcl._tensors._sparse import SparseMatrix
from tests.helpers import ALL_ESTIMATORS, ESTIMATORS, METHODS, communities, quick, small_graphs


def assert_near(actual, expected):
    assert_allclose(actual, expected, atol=2e-3)


def test_every_method_is_found():
    names = {cls.__name__ for cls in ESTIMATORS}
    assert names >= {"GRACE", "DGI", "GraphCL", "MVGRL", "BGRL", "BarlowTwins", "VICReg"}
    assert names >= {"GCL", "InfoGraph", "GCA", "CCASSG", "FeaturePropagation"}
    assert set(_methods.ESTIMATORS) == set(ALL_ESTIMATORS)


@pytest.mark.filterwarnings("ignore")
@estimator_checks.parametrize_with_checks(
    [cls(max_epochs=2, n_components=32) for cls in METHODS]
    + [FeaturePropagation(), FeaturePropagation(n_components=2)]
    + [SpectralFeatures(n_components=8), WeisfeilerLehman(n_components=8)]
)
@pytest.mark.engine
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_param_validation",
        "check_set_output_transform_pandas",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
@pytest.mark.engine
def test_scikit_learn_s_further_checks(estimator_class, check):
    getattr(estimator_checks, check)(estimator_class.__name__, quick(estimator_class))


def test_each_parameter_is_documented(estimator_class):
    section = estimator_class.__doc__.split("Parameters\n")[1].split("Attributes\n")[0]
    documented = re.findall(r"^(\w+) : ", section, flags=re.MULTILINE)
    assert sorted(documented) == sorted(inspect.signature(estimator_class).parameters)


def test_fit_sets_the_attributes_and_leaves_the_parameters(method, samples):
    X, _ = samples
    model = quick(method)
    before = joblib.hash(model.get_params())
    assert not [name for name in ("encoder_", "history_", "n_iter_") if hasattr(model, name)]
    embedding = model.fit_transform(X)
    assert joblib.hash(model.get_params()) == before
    assert (embedding.shape, embedding.dtype) == ((len(X), 8), np.float32)
    assert np.isfinite(embedding).all()
    assert isinstance(model.encoder_, torch.nn.Module)
    assert (model.n_iter_, model.device_) == (3, "cpu")
    assert model.history_[:, "epoch"] == [1, 2, 3]
    assert "auto" not in model.settings_.values()
    assert_array_equal(model.transform(X), embedding)


def test_training_lowers_the_loss_and_moves_the_embedding(method, samples):
    X, _ = samples
    trained = quick(method, max_epochs=30, learning_rate=0.003, augmentation="ER(0.2)").fit(X)
    losses = trained.history_[:, "train_loss"]
    assert np.mean(losses[-10:]) < np.mean(losses[:5])
    untrained = quick(method, max_epochs=0).fit(X)
    assert untrained.n_iter_ == 0
    assert not np.allclose(untrained.transform(X), trained.transform(X), atol=0.01)


def test_a_seed_fixes_every_bit_and_labels_change_none(method, samples):
    X, y = samples
    first = quick(method).fit_transform(copy.deepcopy(X), y)
    assert_array_equal(quick(method).fit_transform(copy.deepcopy(X), y[::-1]), first)
    assert not np.allclose(quick(method, random_state=1).fit_transform(X), first)


@pytest.mark.parametrize("random_state", [0, None])
def test_global_random_state_is_left_as_found(estimator_class, samples, random_state):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return joblib.hash((random.getstate(), legacy, torch.get_rng_state().numpy()))

    before = states()
    quick(estimator_class, random_state=random_state).fit(samples[0]).transform(samples[0])
    assert states() == before


def test_a_row_does_not_depend_on_the_other_samples(estimator_class, samples):
    X, _ = samples
    model = quick(estimator_class).fit(X)
    everything = model.transform(X)
    for rows in ([5], [9, 2, 2, 30]):
        assert_near(model.transform(_safe_indexing(X, rows)), everything[rows])


def test_unseen_nodes_are_embedded_on_their_own_graph(estimator_class, graph):
    model = quick(estimator_class, structure="roles").fit(graph)
    larger = Graph.from_pyg(communities(90, seed=1))
    union = Graph.from_scipy(
        sp.block_diag([larger.adjacency, graph.adjacency]),
        np.vstack([larger.features, graph.features]),
    )
    assert_near(
        model.transform(union), np.vstack([model.transform(larger), model.transform(graph)])
    )


def test_unseen_graphs_are_embedded_whatever_their_node_order(estimator_class):
    model = quick(estimator_class).fit(small_graphs()[0])
    graph = Graph.from_pyg(small_graphs(seed=1)[0][1])
    flipped = Graph(graph.n_nodes - 1 - graph.edge_index, graph.features[::-1])
    first, second, lone = model.transform([graph, flipped, Graph([], np.ones((1, 4)))])
    assert_near(first, second)
    assert not np.allclose(first, lone)


def test_without_transduction_only_the_subgraph_is_seen(estimator_class, graph):
    subgraph = Graph.from_scipy(graph.adjacency[:40, :40], graph.features[:40])
    inductive = quick(estimator_class, transductive=False).fit(graph.nodes[:40]).transform(graph)
    whole = quick(estimator_class, transductive=False).fit(subgraph)
    assert_array_equal(inductive, whole.transform(graph))
    assert not np.allclose(inductive, quick(estimator_class).fit(graph.nodes[:40]).transform(graph))


def test_every_form_of_one_graph_gives_the_same_and_stays_unchanged(estimator_class, graph):
    data = communities()
    network = nx.from_scipy_sparse_array(graph.adjacency)
    nx.set_node_attributes(network, dict(enumerate(graph.features.astype(float))), "x")
    expected = quick(estimator_class).fit_transform(graph.nodes)
    for X in (graph, data, network):
        assert_array_equal(quick(estimator_class).fit_transform(X), expected)
    torch.testing.assert_close(data.to_dict(), communities().to_dict())


@pytest.mark.engine
def test_every_form_of_a_collection_gives_the_same(estimator_class):
    graphs, _ = small_graphs()
    dataset = InMemoryDataset()
    dataset.data, dataset.slices = InMemoryDataset.collate(graphs)
    converted = np.array([Graph.from_pyg(graph) for graph in graphs])
    expected = quick(estimator_class).fit_transform(graphs)
    for X in (
        tuple(graphs),
        Batch.from_data_list(graphs),
        dataset,
        converted,
        pd.Series(converted),
    ):
        assert_array_equal(quick(estimator_class).fit_transform(X), expected)


@pytest.mark.parametrize("as_collection", [False, True])
def test_sparse_features_are_never_expanded(method, graph, as_collection, monkeypatch):
    monkeypatch.setattr(SparseMatrix, "to_dense", None)
    expand = sp.csr_array.toarray  # Other matrices, such as those of subtrees, may be expanded.
    monkeypatch.setattr(sp.csr_array, "toarray", lambda m: None if 500 in m.shape else expand(m))
    bags = sp.random_array((60, 500), density=0.02, random_state=0)
    sparse = Graph.from_scipy(graph.adjacency, bags)
    X = [sparse, Graph([], bags)] * 2 if as_collection else sparse
    params = {"batch_size": 2} if as_collection else {}
    assert np.isfinite(quick(method, **params).fit_transform(X)).all()


def test_edge_weights_are_used(estimator_class, graph):
    weights = np.random.default_rng(0).uniform(0.1, 5, graph.n_edges)
    weighted = Graph(graph.edge_index, graph.features, edge_weight=weights)
    for wrap in (lambda each: each, lambda each: [each, Graph([], graph.features[:3])]):
        model = quick(estimator_class).fit(wrap(graph))
        assert not np.allclose(model.transform(wrap(weighted)), model.transform(wrap(graph)))


@pytest.mark.filterwarnings("ignore:The embedding has collapsed")
def test_graphs_without_features_or_edges_get_a_row_per_sample(method):
    stars = [nx.star_graph(size) for size in range(1, 34)]  # Leaves one over from batches of 32.
    for X, n_rows, params in (
        (nx.barbell_graph(5, 3), 13, {}),
        (nx.cycle_graph(6), 6, {}),
        (Graph([], np.eye(3)), 3, {}),
        (Graph([[0], [1]], n_nodes=5), 5, {}),
        (stars, 33, {"batch_size": 32}),
    ):
        embedding = quick(method, **params).fit_transform(X)
        assert embedding.shape == (n_rows, 8)
        assert np.isfinite(embedding).all()


def test_clone_forgets_and_pickle_remembers(estimator_class, samples):
    X, _ = samples
    model = quick(estimator_class).fit(X)
    stored = pickle.dumps(model)
    assert b"skgcl._graph._record" not in stored
    assert_array_equal(pickle.loads(stored).transform(X), model.transform(X))
    with pytest.raises(NotFittedError):
        clone(model).transform(X)


def test_pandas_output_is_indexed_by_id(estimator_class, graph):
    named = Graph(graph.edge_index, graph.features, node_ids=[f"n{i}" for i in range(60)])
    model = quick(estimator_class).set_output(transform="pandas")
    frame = model.fit_transform(named.nodes.loc[["n7", "n3"]])
    assert frame.index.tolist() == ["n7", "n3"]
    assert frame.columns[-1] == f"{estimator_class.__name__.lower()}7"
    pd.testing.assert_frame_equal(model.transform(named).loc[["n7", "n3"]], frame)
    series = pd.Series([Graph([], graph.features), named], index=["a", "b"])
    assert model.fit_transform(series).index.tolist() == ["a", "b"]


CHANGES = {
    "activation": "tanh",
    "alpha": 0.6,
    "augmentation": "ER(0.6)+FM(0.1)",
    "batch_size": 5,
    "covariance_weight": 50.0,
    "distance_weight": 1.0,
    "encoder_norm": "layer",
    "gamma": 1.0,
    "hop_weight": 2.0,
    "mask_rate": 0.8,
    "replace_rate": 0.5,
    "structure": "roles",
    "structure_weight": 0.5,
    "feature_scaling": None,
    "feature_weight": 3.0,
    "hidden_dim": 5,
    "invariance_weight": 1.0,
    "learning_rate": 0.05,
    "max_epochs": 4,
    "max_steps": 1,
    "momentum": 0.1,
    "n_hops": 2,
    "n_layers": 5,
    "n_negatives": 2,
    "n_neighbors": 2,
    "own_weight": 2.0,
    "predictor_dim": 7,
    "projector_layers": 1,
    "predictor_norm": "layer",
    "projector_norm": "layer",
    "precision": "bfloat16",
    "readout": "max",
    "redundancy_weight": 5.0,
    "scale_output": False,
    "tau": 0.05,
    "tol": 0.05,
    "variance_weight": 1.0,
    "weight_decay": 5.0,
    "architecture": "single-branch",
    "centrality": "eigenvector",
    "mining": "ring",
    "mode": "local-local",
    "objective": "jsd",
}
TESTED_ELSEWHERE = {"n_components", "patience", "transductive", "device", "random_state"}
TESTED_ELSEWHERE |= {
    "edge_scaling",
    "relations",
    "profile_weight",
    "recency_weight",
    "input_weight",
    "kernel_weight",
    "descriptor_weight",
    "graph_feature_weight",
    "subtree_kernel",
    "half_lives",
    "text_encoder",
    "warm_start",
    "memory",
    "checkpoint",
    "fanout",
    "memory_budget",
    "data_parallel",
    "callbacks",
    "verbose",
}


def test_every_parameter_changes_the_embedding(method):
    graphs = [communities(12, seed=seed) for seed in range(10)]
    reference = quick(method).fit(graphs)
    changes = CHANGES | {"encoder": {"gin": "gcn", "gcn": "gin"}[reference.settings_["encoder"]]}
    for name in reference.get_params().keys() - TESTED_ELSEWHERE:
        needs_bootstrap = method is GCL and name in ("momentum", "predictor_norm")
        model = quick(method, **({"objective": "bootstrap"} if needs_bootstrap else {}))
        before = (model.fit(graphs) if needs_bootstrap else reference).transform(graphs)
        changed = model.set_params(**{name: changes[name]}).fit_transform(graphs)
        assert not np.allclose(changed, before, atol=1e-4), name


def faulty_inputs():
    with_nan, dangling = communities(), communities()
    with_nan.x[3, 1] = torch.nan
    dangling.edge_index[0, 0] = 60
    return [
        (with_nan, {}, "NaN at node 3, column 1"),
        (dangling, {}, "node 60, which is missing"),
        ([], {}, "empty"),
        (nx.Graph(), {}, "empty"),
        (Graph([[0], [1]]).nodes[:0], {}, "empty"),
        (Graph([], n_nodes=1), {}, "1 sample"),
        ([communities()], {}, r"dataset\[0\]"),
        (communities(), {"n_layers": 0}, "'n_layers' parameter"),
        (communities(), {"augmentation": "ER(2)"}, "p must be"),
        (communities(), {"device": "cuda:99"}, "'cuda:99' is not available"),
        (communities(), {"learning_rate": 1e30, "max_epochs": 9}, "diverged.*learning_rate"),
    ]


def test_faults_are_named_and_leave_the_estimator_as_it_was(method, graph):
    fitted = quick(method).fit(graph)
    expected = fitted.transform(graph)
    for X, params, message in faulty_inputs():
        fresh = quick(method, **params)
        for model in (fresh, fitted.set_params(**fresh.get_params())):
            with pytest.raises(ValueError, match=message):
                model.fit(X)
        with pytest.raises(NotFittedError):
            check_is_fitted(fresh)
        assert_array_equal(fitted.transform(graph), expected)


def test_transform_refuses_other_columns(estimator_class, graph):
    model = quick(estimator_class).fit(graph)
    with pytest.raises(ValueError, match=r"X has 5 features, but \w+ is expecting 12"):
        model.transform(communities(n_features=5))
    with pytest.raises(ValueError, match="X has 0 features"):
        model.transform(nx.path_graph(3))
    with pytest.raises(ValueError, match="fitted on graphs"):
        model.transform(graph.features)
