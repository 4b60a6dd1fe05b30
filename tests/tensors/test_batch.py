import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from torch.testing import assert_close
from torch.utils.data import ConcatDataset, DataLoader
from torch_geometric.data import Batch, Data

from skgcl import Graph
from skgcl.data import GraphBatch, GraphLoader
from tests.helpers import collections, dense_adjacency, small_graphs


@given(collections() | collections(sparse=True), st.randoms())
def test_a_cut_equals_packing_those_graphs(graphs, random):
    chosen = random.sample(range(len(graphs)), 2)
    cut = GraphBatch.from_graphs(graphs)._select(np.array(chosen), torch.tensor(chosen))
    packed = GraphBatch.from_graphs([graphs[number] for number in chosen])
    for name in ("features", "edge_index", "edge_weight", "graph_index"):
        assert_close(getattr(cut, name), getattr(packed, name))


@given(collections())
def test_packing_is_block_diagonal(graphs):
    blocks = [torch.tensor(graph.adjacency.toarray().T) for graph in graphs]
    assert_close(dense_adjacency(GraphBatch.from_graphs(graphs)), torch.block_diag(*blocks))


@given(st.integers(2, 70), st.integers(2, 33))
def test_loader_yields_each_graph_once_and_never_alone(n_graphs, batch_size):
    graphs = GraphBatch.from_graphs([Graph([], [[number]]) for number in range(n_graphs)])
    loader = GraphLoader(graphs, batch_size)
    batches = list(loader)
    assert len(batches) == len(loader)
    assert all(2 <= batch.n_graphs <= max(batch_size, 3) for batch in batches)
    seen = torch.cat([batch.features for batch in batches]).flatten()
    assert sorted(seen.tolist()) == list(range(n_graphs))


def test_attributes_and_weights_are_packed_with_their_edges():
    graphs = [Graph([[0], [1]], edge_attr=[[5, 6]], edge_weight=[2]), nx.empty_graph(1)]
    batch = GraphBatch.from_graphs(graphs)._select(np.array([1, 0]), torch.tensor([1, 0]))
    assert batch.edge_index.tolist() == [[2, 1], [1, 2]]
    assert batch.edge_attr.tolist() == [[5, 6], [5, 6]]
    assert batch.edge_weight.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("member", "message"),
    [
        (Data(x=torch.full((2, 4), torch.nan)), "Graph 1 of the collection: .*NaN at node 0"),
        (Data(x=torch.ones(2, 4), edge_index=torch.tensor([[0], [2]])), "Graph 1 .* node 2"),
        (Data(x=torch.ones(0, 4)), "Graph 1 .*empty"),
        (Data(x=torch.ones(2, 3)), "Graph 1 has 3 node features, but graph 0 has 4"),
        (nx.path_graph(3), "Graph 1 has 0 node features"),
        (Graph([[0], [1]], np.ones((2, 4)), edge_attr=[1]), "Graph 1 has 1 edge attributes"),
        (Batch.from_data_list(small_graphs(3)[0]), "Graph 1 .*a Batch of 3"),
        (None, "Graph 1 .*NoneType"),
    ],
)
def test_the_faulty_member_is_named(member, message):
    (first, last), _ = small_graphs(2)
    with pytest.raises((ValueError, TypeError), match=message):
        GraphBatch.from_graphs([first, member, last])


def test_torch_datasets_are_collections_and_other_containers_are_explained():
    graphs, _ = small_graphs(3)
    assert GraphBatch.from_graphs(ConcatDataset([graphs, graphs])).n_graphs == 6
    for X in (iter(graphs), dict(enumerate(graphs)).values(), DataLoader(graphs)):
        with pytest.raises(TypeError, match="Pass a list of graphs"):
            GraphBatch.from_graphs(X)


def test_views_check_their_shapes(graph):
    with pytest.raises(ValueError, match=r"features must have shape \(60, 12\), got \(3, 12\)"):
        GraphBatch.from_graphs(graph).with_features(torch.ones(3, 12))
