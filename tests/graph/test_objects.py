"""Other libraries' objects: what is not read is named."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_array_equal
from torch_geometric import EdgeIndex
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import ToDense, ToSparseTensor

from skgcl import GCL, GRACE, Graph, Graphs
from skgcl._graph import record_of
from skgcl.exceptions import OutOfMemoryError
from tests.helpers import quick, ring

CHAIN = torch.tensor([[0, 1, 1, 2, 2], [1, 0, 2, 1, 3]])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"x": torch.eye(4), "height": torch.arange(4.0)}, r"node attributes \['height'\]"),
        ({"length": torch.arange(5.0)}, r"edge attributes \['length'\]"),
        ({"y": torch.zeros(6)}, "y has 6 rows.*num_nodes"),
        ({"x": torch.eye(4), "edge_index": None, "links": CHAIN}, "no edge_index.*'links'"),
    ],
)
def test_what_pyg_holds_besides_is_named(fields, message):
    with pytest.warns(UserWarning, match=message):
        Graph.from_pyg(Data(**{"edge_index": CHAIN} | fields))


def test_pyg_s_named_attributes_and_masks_are_read():
    data = Data(edge_index=CHAIN, height=torch.arange(5.0), kind=list("ababa"))
    assert Graph.from_pyg(data, features=["height", "kind"]).features["kind"].tolist() == data.kind
    assert Graph.from_pyg(Data(edge_index=CHAIN, train_mask=torch.ones(6) > 0)).n_nodes == 6


@pytest.mark.parametrize("name", ["feat", "node_type", "node_year", "pos"])
def test_nodes_are_counted_as_pyg_counts_them(name):
    data, typed = Data(edge_index=CHAIN, **{name: torch.arange(7)}), HeteroData()
    typed["city"][name], typed["city", "to", "city"].edge_index = data[name], CHAIN
    for each in (data, typed):
        assert Graph.from_pyg(each, features=None).n_nodes == each.num_nodes == 7


def test_an_edge_index_may_know_the_count_of_nodes():
    data = Data(edge_index=EdgeIndex(CHAIN, sparse_size=(9, 9)))
    assert Graph.from_pyg(data).n_nodes == data.num_nodes == 9


@pytest.mark.filterwarnings("ignore:Sparse (CSR|invariant):UserWarning")
@pytest.mark.parametrize("transform", [ToDense(7), ToSparseTensor(), ToSparseTensor("edge_attr")])
def test_pyg_s_other_layouts_give_the_same_graph(transform):
    data = Data(x=torch.eye(4), edge_index=CHAIN, edge_attr=CHAIN.T + 1.0)
    expected, graph = Graph.from_pyg(data), Graph.from_pyg(transform(data))
    for name in ("features", "edge_index", "edge_weight", "edge_attr"):
        assert_array_equal(getattr(graph, name), getattr(expected, name))


def test_networkx_s_attributes_are_used_or_named():
    streets = nx.MultiDiGraph()
    streets.add_nodes_from(
        (n, {"x": 8.0 + n, "y": 47.0 - n, "kind": "ab"[n % 2]}) for n in range(3)
    )
    streets.add_edges_from([(0, 1, {"length": 5}), (0, 1, {"length": 7}), (1, 2, {"length": 1})])
    with pytest.warns(UserWarning, match=r"\['kind', 'y'\] are not used.*\['length'\]") as caught:
        Graphs([streets] * 3)
    assert len(caught) == 1
    graph = Graph.from_networkx(streets, features=["x", "y", "kind"], edge_attr="length")
    assert graph.features.loc[1].tolist() == [9, 46, "b"]
    assert (graph.edge_attr["length"].tolist(), graph.edge_weight.tolist()) == ([6, 1], [2, 1])


def test_a_labelled_matrix_goes_by_its_labels():
    frame = pd.DataFrame([[0, 0, 1], [1, 0, 0], [0, 0, 0]], list("abc"), list("cab"))
    graph = Graph.from_scipy(frame)
    assert graph.node_ids[graph.edge_index.T.ravel()].tolist() == list("abbc")
    with pytest.raises(ValueError, match=r"other nodes.*bipartite=True"):
        Graph.from_scipy(frame.set_axis(list("xyz")))


def test_polars_frames_are_read():
    edges, nodes = {"from": ["a", "b"], "to": ["b", "c"]}, {"id": [*"cba"], "town": [*"xyx"]}
    expected = Graph.from_pandas(pd.DataFrame(edges), pd.DataFrame(nodes))
    graph = Graph.from_pandas(pl.DataFrame(edges), pl.DataFrame(nodes))
    assert record_of(graph).fingerprint(False) == record_of(expected).fingerprint(False)
    assert Graph(ring(3), pl.DataFrame(nodes)).feature_names == ["id", "town"]


def test_a_constant_column_is_no_feature_unless_a_model_knows_it():
    edges = pd.DataFrame(ring(6).T, columns=["from", "to"])
    nodes = pd.DataFrame({"id": range(6), "age": range(20, 26), "town": [*"aabbab"]})
    model = quick(GRACE).fit(Graph.from_pandas(edges, nodes))
    with pytest.warns(UserWarning, match=r"'town' \(constant\)"):
        later = Graph.from_pandas(edges, nodes.assign(town="a"))
    assert later.feature_names == ["age"]
    named = Graph.from_pandas(edges, nodes.assign(town="a"), features=["age", "town"])
    assert_array_equal(model.transform(later), model.transform(named))
    assert Graphs([later, Graph.from_pandas(edges, nodes)])[0].feature_names == ["age", "town"]


def test_structure_stands_in_for_a_constant_matrix():
    edges = np.array(nx.karate_club_graph().edges).T
    rows = [quick(GCL).fit_transform(Graph(edges, each)) for each in (None, np.ones((34, 2)))]
    assert_array_equal(*rows)


@pytest.mark.parametrize(
    ("X", "call"),
    [
        ("edges.csv", "Graph.read"),
        (["CCO", "CCN"], "SmilesToGraph"),
        (pd.DataFrame({"smiles": ["CCO"], "y": [1]}), "SmilesToGraph"),
        (pd.DataFrame({"src": [1, 2], "dst": [2, 3]}), "from_pandas"),
        (pl.DataFrame({"u": ["a"], "v": ["b"]}), "from_pandas"),
        (np.ones((3, 4, 4)), "from_scipy"),
        ([np.eye(2), np.eye(3)], "from_scipy"),
    ],
)
def test_what_is_not_yet_a_graph_names_the_call(X, call):
    with pytest.raises(ValueError, match=call):
        quick(GCL).fit(X)


def test_an_id_that_is_taken_for_a_position_is_named():
    advice = "every position up to .* is a node.*from_pandas"
    with pytest.warns(UserWarning, match=advice), pytest.raises(OutOfMemoryError, match=advice):
        Graph([[0], [2**61]])
