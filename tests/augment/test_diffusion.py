import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from torch.testing import assert_close

from skgcl.augment import EdgeRemoving, MarkovDiffusion, PPRDiffusion, _diffusion
from skgcl.augment._internal import PPRDiffusionOrderless
from skgcl.data import GraphBatch, GraphLoader
from tests.helpers import dense_adjacency, graphs, small_graphs


def plain_walk(batch):
    adjacency = dense_adjacency(batch).double()
    adjacency += torch.diag(adjacency.diagonal() == 0)
    scale = adjacency.sum(dim=1).rsqrt()
    return scale[:, None] * adjacency * scale


@given(graphs(), st.sampled_from([0, 0.3, 1]), st.integers(1, 4))
def test_markov_equals_its_series(graph, alpha, n_steps):
    batch = GraphBatch.from_graphs(graph)
    powers = [plain_walk(batch).matrix_power(power).float() for power in range(n_steps + 1)]
    expected = alpha * powers[0] + (1 - alpha) / n_steps * sum(powers[1:])
    diffusion = MarkovDiffusion(alpha, n_steps=n_steps, n_neighbors=None, tol=1e-9)
    assert_close(dense_adjacency(diffusion(batch)), expected)


def plain_ppr(batch, alpha):
    walk = plain_walk(batch)
    return (alpha * torch.linalg.inv(torch.eye(len(walk)) - (1 - alpha) * walk)).float()


@given(graphs(), st.sampled_from([0.1, 0.2, 1.0]))
def test_ppr_equals_the_closed_form(graph, alpha):
    diffusion = PPRDiffusion(alpha, n_neighbors=None, tol=1e-9)
    batch = GraphBatch.from_graphs(graph)
    for each in (batch, EdgeRemoving(0.5)(batch)):
        assert_close(dense_adjacency(diffusion(each)), plain_ppr(each, alpha))


def test_defaults_keep_the_strongest_weights_nearly_exact(graph, monkeypatch):
    monkeypatch.setattr(_diffusion, "_BLOCK_ROWS", 7)
    batch = GraphBatch.from_graphs(graph)
    sparse, exact = dense_adjacency(PPRDiffusion(n_neighbors=8)(batch)), plain_ppr(batch, 0.2)
    assert ((sparse > 0).sum(dim=1) == 8).all()
    assert (sparse - exact)[sparse > 0].abs().max() < 0.005
    assert (sparse.sum(dim=1) > 0.9 * exact.topk(8).values.sum(dim=1)).all()


@pytest.mark.parametrize("diffusion", [PPRDiffusion(), MarkovDiffusion()], ids=repr)
def test_a_large_graph_stays_sparse_and_an_isolated_node_keeps_itself(diffusion):
    network = nx.star_graph(20_000)
    network.add_node("alone")
    view = diffusion(GraphBatch.from_graphs(network))
    assert len(view.edge_weight) <= 32 * view.n_nodes
    assert (view.edge_index[1] == 0).sum() >= 1
    assert view.edge_index[:, -1].tolist() == [20_001, 20_001]
    assert view.edge_weight[-1].item() == pytest.approx(1, abs=1e-3)


def test_diffusion_runs_once_per_graph_and_only_topology_is_kept(graph, monkeypatch):
    runs, diffuse = [], PPRDiffusion._diffuse
    monkeypatch.setattr(PPRDiffusion, "_diffuse", lambda *args: runs.append(1) or diffuse(*args))
    batch = GraphBatch.from_graphs(graph)
    PPRDiffusion()(batch)
    PPRDiffusion()(GraphBatch.from_graphs(graph))
    assert_close(PPRDiffusion()(batch.with_features(-batch.features)).features, -batch.features)
    assert len(runs) == 1
    PPRDiffusion(alpha=0.5)(batch)
    assert len(runs) == 2


def test_batches_are_cut_from_one_diffusion_of_the_collection(monkeypatch):
    graphs, _ = small_graphs(6)
    expected = [PPRDiffusion()(GraphBatch.from_graphs(graphs[at : at + 2])) for at in (0, 2, 4)]
    loader = GraphLoader(GraphBatch.from_graphs(graphs), 2, shuffle=False)
    PPRDiffusion()(next(iter(loader)))
    monkeypatch.setattr(PPRDiffusion, "_diffuse", None)
    for batch, alone in zip(loader, expected, strict=True):
        assert_close(dense_adjacency(PPRDiffusion()(batch)), dense_adjacency(alone))


def test_a_hub_s_equal_neighbours_share_the_last_places():
    star = sp.csr_array(nx.to_scipy_sparse_array(nx.star_graph(10), dtype=np.float32))
    every, shared = (
        cls(n_neighbors=n)._diffuse(star).toarray()
        for cls, n in [(PPRDiffusion, None), (PPRDiffusionOrderless, 4)]
    )
    expected = np.diag(every.diagonal())
    expected[0, 1:], expected[1:, 0] = every[0, 1:] * 3 / 10, every[1:, 0]
    np.testing.assert_allclose(shared, expected, rtol=1e-6)
