import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from numpy.testing import assert_array_equal
from torch_geometric.data import Data, HeteroData

from skgcl import GRACE, Graph
from skgcl._utils.cache import BoundedCache
from tests.helpers import communities, graphs, quick

PATH = [[0, 1], [1, 2]]


@given(graphs())
def test_converters_agree(graph):
    data = Data(
        x=torch.tensor(graph.features).double(),
        edge_index=torch.tensor(graph.edge_index),
        edge_weight=torch.tensor(graph.edge_weight),
    )
    network = nx.from_scipy_sparse_array(graph.adjacency, create_using=nx.DiGraph)
    nx.set_node_attributes(network, dict(enumerate(graph.features)), "x")
    for other in (
        Graph.from_pyg(data),
        Graph.from_networkx(network),
        Graph.from_scipy(graph.adjacency, graph.features),
        Graph.from_scipy(graph.adjacency.toarray(), graph.features),
    ):
        assert_array_equal(other.adjacency.toarray(), graph.adjacency.toarray())
        assert_array_equal(other.features, graph.features, strict=True)


def test_direction_repeats_and_loops():
    edges, weights = [[0, 0, 1, 2], [1, 1, 2, 2]], [1, 2, 5, 7]
    directed = Graph(edges, edge_weight=weights, directed=True)
    assert directed.adjacency.toarray().tolist() == [[0, 3, 0], [0, 0, 5], [0, 0, 7]]
    undirected = Graph(edges, edge_weight=weights)
    assert undirected.adjacency.toarray().tolist() == [[0, 3, 0], [3, 0, 5], [0, 5, 7]]
    assert Graph([[0, 1], [1, 0]]).edge_weight.tolist() == [1, 1]


def test_attributes_follow_their_edges():
    graph = Graph([[2, 0], [1, 1]], edge_attr=[[21], [10]])
    by_edge = dict(zip(map(tuple, graph.edge_index.T), graph.edge_attr[:, 0], strict=True))
    assert by_edge == {(2, 1): 21, (1, 2): 21, (0, 1): 10, (1, 0): 10}


@pytest.mark.filterwarnings("ignore:Sparse")
def test_pyg_sparse_tensors():
    adjacency = torch.tensor([[0.0, 2], [0, 0]])
    graph = Graph.from_pyg(Data(x=torch.eye(2).to_sparse(), adj_t=adjacency.T.to_sparse()))
    assert sp.issparse(graph.features)
    assert_array_equal(graph.adjacency.toarray(), adjacency)


def test_sparse_features_stay_sparse_and_bags_of_words_become_so():
    assert sp.issparse(Graph(PATH, sp.csr_matrix(np.ones((3, 2)))).features)
    assert sp.issparse(Graph(PATH, np.eye(3, 500)).features)
    assert isinstance(Graph(PATH, np.ones((3, 500))).features, np.ndarray)


def test_networkx_keeps_ids_order_and_chosen_attributes():
    network = nx.MultiGraph()
    network.add_node((1, 2), age=3, vector=[1, 2], label=0)
    network.add_node("a", age=4, vector=[5, 6], label=1)
    network.add_edges_from([("a", (1, 2), {"cost": 2}), ("a", (1, 2), {"cost": 3})])
    graph = Graph.from_networkx(network, features=["age", "vector"], weight="cost")
    assert graph.node_ids.tolist() == [(1, 2), "a"]
    assert graph.features.tolist() == [[3, 1, 2], [4, 5, 6]]
    assert graph.edge_weight.tolist() == [5, 5]
    with pytest.warns(UserWarning, match=r"\['age', 'label', 'vector'\] are not used"):
        assert Graph.from_networkx(network).features is None
    with pytest.raises(ValueError, match="no attribute 'height'"):
        Graph.from_networkx(network, features="height")
    with pytest.raises(ValueError, match="No edge has the attribute 'price'"):
        Graph.from_networkx(network, features=None, weight="price")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": [[0], [np.nan], [0]]}, "NaN at node 1, column 0"),
        ({"features": sp.csr_array([[0, 0], [0, 0], [0, np.inf]])}, "infinity.* node 2, column 1"),
        ({"features": [[1e300], [0], [0]]}, "beyond float32"),
        ({"features": [["a"], ["b"], ["c"]]}, "not a table of numbers"),
        ({"features": np.ones((3, 1)) * 1j}, "complex"),
        ({"features": np.ones((2, 1))}, r"Edge 1 \(1 -> 2\) points to node 2, which is missing"),
        ({"features": np.ones((3, 1)), "n_nodes": 4}, "3 rows for 4 nodes"),
        ({"edge_index": [[0], [-1]]}, "node -1"),
        ({"edge_index": [[0, 1], [1, 2], [2, 0]]}, "Transpose"),
        ({"edge_index": [[0.5], [1]]}, "integer"),
        ({"edge_index": []}, "empty"),
        ({"edge_weight": [1, np.nan]}, "NaN at edge 1"),
        ({"edge_weight": [1]}, "1 rows for 2 edges"),
        ({"edge_index": [[0, 0], [1, 1]], "edge_attr": [1, 2]}, "listed twice"),
        ({"node_ids": ["a", "b", "a"]}, "'a' occurs twice"),
    ],
)
def test_bad_arrays_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Graph(**{"edge_index": PATH} | arguments)


def test_other_inputs_are_refused():
    with pytest.raises(ValueError, match="HeteroData is empty"):
        Graph.from_pyg(HeteroData())
    with pytest.raises(ValueError, match="square"):
        Graph.from_scipy(np.ones((2, 3)))


def test_graph_is_immutable_also_after_pickling():
    features = np.ones((3, 1), dtype=np.float32)
    graph = Graph(PATH, features)
    features[0] = 9
    for each in (graph, pickle.loads(pickle.dumps(graph))):
        assert each.features[0, 0] == 1
        with pytest.raises(ValueError, match="read-only"):
            each.features[0] = 2
        with pytest.raises(AttributeError):
            each.features = features


def test_equal_graphs_hash_alike_whatever_they_were_used_for():
    used, fresh = Graph.from_pyg(communities()), Graph.from_pyg(communities())
    quick(GRACE).fit_transform(used.nodes.loc[[1, 2]])
    assert joblib.hash(used.nodes) == joblib.hash(fresh.nodes)
    assert joblib.hash(used.nodes) != joblib.hash(Graph.from_pyg(communities(seed=1)).nodes)


def test_cache_forgets_the_least_recently_used():
    cache, computed = BoundedCache(max_bytes=4), []
    for key in ["aa", "bb", "aa", "cc", "toolong", "aa", "bb"]:
        cache.get(key, lambda key=key: computed.append(key) or key, len)
    assert computed == ["aa", "bb", "cc", "toolong", "bb"]


def test_computing_one_entry_does_not_block_another():
    cache = BoundedCache()
    with ThreadPoolExecutor(1) as pool:

        def wait_for_another_thread():
            return pool.submit(cache.get, "inner", lambda: "done", len).result(timeout=30)

        assert cache.get("outer", wait_for_another_thread, len) == "done"


def test_pyg_graphs_without_x_or_edge_index_are_read_whole():
    with pytest.warns(UserWarning, match="data.x = data.pos"):
        assert (
            Graph.from_pyg(Data(pos=torch.ones(5, 3), edge_index=torch.tensor(PATH))).n_nodes == 5
        )
    adjacency = torch.tensor([[0.0, 2], [0, 0]])
    assert_array_equal(Graph.from_pyg(Data(adj=adjacency)).adjacency.toarray(), adjacency)


def test_a_frame_in_another_order_than_the_ids_is_refused():
    frame = pd.DataFrame({"size": [1, 2, 3]}, index=["c", "a", "b"])
    with pytest.raises(ValueError, match=r"features.loc\[node_ids\]"):
        Graph(PATH, frame, node_ids=["a", "b", "c"])
