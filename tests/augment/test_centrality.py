import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch

from skgcl import Graph
from skgcl.augment import EdgeRemoving, FeatureMasking
from skgcl.augment._centrality import CENTRALITIES, node_centrality
from skgcl.data import GraphBatch

NETWORK = nx.les_miserables_graph()
REFERENCES = {
    "degree": lambda: dict(NETWORK.degree(weight="weight")),
    "pagerank": lambda: nx.pagerank(NETWORK, tol=1e-10, max_iter=500),
    "eigenvector": lambda: nx.eigenvector_centrality_numpy(NETWORK, weight="weight"),
}


def plain_rates(importance, p):
    logs = np.log(importance)
    return np.minimum(p * (logs.max() - logs) / (logs.max() - logs.mean()), 0.7)


def removal_rates(draw):
    return 1 - np.mean([draw().numpy() != 0 for _ in range(1500)], axis=0)


@pytest.mark.parametrize("measure", CENTRALITIES)
def test_centralities_equal_networkx_s_whatever_else_is_in_the_batch(measure):
    expected = np.array([REFERENCES[measure]()[node] for node in NETWORK])
    actual = node_centrality(GraphBatch.from_graphs([NETWORK, nx.star_graph(300)]), measure)[:77]
    assert (actual / actual.sum()).numpy() == pytest.approx(expected / expected.sum(), abs=2e-4)


def test_edge_rates_follow_gca_s_formula_within_each_graph():
    batch = GraphBatch.from_graphs([nx.lollipop_graph(4, 4), nx.complete_graph(9)])
    degrees = np.bincount(batch.edge_index[0])[batch.edge_index].mean(axis=0)
    rates = removal_rates(lambda: EdgeRemoving(0.3, "degree")(batch).edge_weight)
    assert rates[:20] == pytest.approx(plain_rates(degrees[:20], 0.3), abs=0.05)
    assert rates[20:] == pytest.approx(np.full(72, 0.3), abs=0.05)


@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
def test_feature_rates_follow_gca_s_formula_beside_an_empty_column(storage):
    features = np.array([[1, 0, -2, 9, 0], [1, 1, 0, 0, 0], [0, 0, 1, 1, 0]])
    batch = GraphBatch.from_graphs(Graph([[0, 0], [1, 2]], storage(features)))
    rates = removal_rates(lambda: FeatureMasking(0.3, "degree")(batch).features.abs().sum(dim=0))
    assert rates[:4] == pytest.approx(
        plain_rates(np.abs(features).T[:4] @ [2, 1, 1], 0.3), abs=0.05
    )


@pytest.mark.parametrize("measure", CENTRALITIES)
def test_a_regular_graph_gets_even_rates(measure):
    ring = GraphBatch.from_graphs(
        Graph(np.array(nx.cycle_graph(2000).edges).T, torch.ones(2000, 2000))
    )
    for kept in (
        EdgeRemoving(0.3, measure)(ring).edge_weight,
        FeatureMasking(0.3, measure)(ring).features,
    ):
        assert kept.mean().item() == pytest.approx(0.7, abs=0.03)
