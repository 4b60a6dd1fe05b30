import gc
import pickle
import weakref
from functools import partial

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from torch_geometric.data import Batch, Data, InMemoryDataset

from skgcl import Graph, GraphCL
from skgcl._graph import _packing, _subsets, graph_of
from skgcl._graph._packing import pack
from skgcl.data import Graphs
from tests.helpers import collections, molecules, quick, small_graphs


def assert_same(ours, expected):
    np.testing.assert_array_equal(ours.boundaries, expected.boundaries)
    ours, expected = graph_of(ours.graph), graph_of(expected.graph)
    for name in ("edge_index", "edge_weight", "categorical_features", "categorical_edge_attr"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(expected, name))
    for name in ("features", "edge_attr")[: 1 + bool(expected.n_edges)]:
        values = [getattr(each, name) for each in (ours, expected)]
        np.testing.assert_array_equal(*(v.toarray() if hasattr(v, "nnz") else v for v in values))


def as_dataset(members, kind=InMemoryDataset, **options):
    dataset = kind(**options)
    dataset.data, dataset.slices = dataset.collate(members)
    return dataset


@given(collections() | collections(sparse=True), st.lists(st.integers(-2, 1), min_size=1))
def test_a_subset_packs_as_the_same_list_would(members, positions):
    positions = [position * (len(members) // 2) for position in positions]
    graphs = Graphs(members)
    assert_same(pack(graphs[positions]), pack([members[each] for each in positions]))
    assert_same(pack(list(graphs[::-1])), pack(members[::-1]))


def test_named_columns_follow_their_graphs():
    members = [
        Graph(
            [[0], [1]],
            pd.DataFrame({"kind": [kind, "z"], "size": [1.0, size]}),
            edge_attr=pd.DataFrame({"tie": [kind]}),
        )
        for size, kind in enumerate("abc")
    ]
    graph = graph_of(pack(Graphs(members)[[2, 0]]).graph)
    assert graph.features.to_dict("list") == {"kind": list("czaz"), "size": [1, 2, 1, 0]}
    assert graph.edge_attr["tie"].tolist() == list("ccaa")


def test_selections_and_their_ids():
    rings = Graphs(pd.Series([nx.cycle_graph(size) for size in (3, 4, 5)], index=list("abc")))
    assert repr(rings[1:]) == "Graphs(n_graphs=2, n_nodes=9, n_edges=18, n_features=0)"
    assert [rings[key].n_nodes for key in (0, -1, np.int32(1), torch.tensor(1))] == [3, 5, 4, 4]
    for key in (slice(0, 3, 2), [0, 2], [True, False, True], (np.array([0, -1]), ...)):
        assert rings[key].ids.tolist() == ["a", "c"]
        assert rings[key].shape == (2,)
    assert Graphs(list(rings))[[2, 0]].ids.tolist() == [2, 0]
    assert Graphs(rings[1:], ids=[7, 8])[::-1].ids.tolist() == [8, 7]


@pytest.mark.parametrize("key", [3, [0, 3], [True], "a", 0.5, (0, 1), [[0]], True])
def test_bad_keys_are_refused(key):
    with pytest.raises(IndexError):
        Graphs(molecules(3))[key]


def test_bad_input_is_refused():
    graphs = Graphs(molecules(3))
    with pytest.raises(TypeError, match="sequence of graphs, got Data"):
        Graphs(molecules(3)[0])
    with pytest.raises(ValueError, match="2 ids for 3 graphs"):
        Graphs(graphs, ids=[1, 2])
    with pytest.raises(ValueError, match="0 graphs"):
        quick(GraphCL).fit(graphs[[]])
    with pytest.raises(TypeError, match="Put an skgcl estimator before"):
        LogisticRegression().fit(graphs, [0, 1, 0])


def test_equal_selections_share_one_packing_that_dies_with_the_whole():
    graphs = Graphs(molecules())
    assert pack(graphs) is pack(graphs[:]) is pack(Graphs(graphs))
    assert pack(graphs[2:5]) is pack(graphs[1:][[1, 2, 3]]) is not pack(graphs[[4, 3, 2]])
    subset, kept = weakref.ref(pack(graphs[2:5]).graph), pack(graphs[:2]).graph
    gc.disable()
    try:
        del graphs
        assert subset() is None
    finally:
        gc.enable()
    assert kept.fingerprint(False) == pickle.loads(pickle.dumps(kept)).fingerprint(False)


@pytest.mark.parametrize("max_bytes", [0, 2**20], ids=["large folds", "small folds"])
def test_a_search_trains_once_for_each_fold(trainings, monkeypatch, max_bytes):
    monkeypatch.setattr(_subsets, "_MAX_REMEMBERED_BYTES", max_bytes)
    members, y = small_graphs()
    pipe = make_pipeline(quick(GraphCL), LogisticRegression())
    search = GridSearchCV(pipe, {"logisticregression__C": [1, 10]}, cv=2).fit(Graphs(members), y)
    assert len(trainings) == 2 + 1
    scores = [search.cv_results_[f"split{fold}_test_score"][0] for fold in range(2)]
    assert scores == cross_val_score(pipe, members, y, cv=2).tolist()


@pytest.mark.slow
def test_a_search_in_two_processes_equals_one_in_this(n_threads):
    members, y = small_graphs()
    pipe, grid = make_pipeline(quick(GraphCL), LogisticRegression()), {"graphcl__tau": [0.2, 1]}
    search = partial(GridSearchCV, pipe, grid, cv=2, scoring="neg_log_loss", refit=False)
    with joblib.parallel_config("loky", inner_max_num_threads=n_threads):
        results = [search(n_jobs=n_jobs).fit(Graphs(members), y) for n_jobs in (1, 2)]
    np.testing.assert_array_equal(*(each.cv_results_["mean_test_score"] for each in results))


def test_ids_reach_pandas_output():
    train, test = train_test_split(Graphs(molecules(8), ids=list("abcdefgh")), random_state=0)
    model = quick(GraphCL).set_output(transform="pandas").fit(train)
    assert model.transform(test).index.tolist() == test.ids.tolist() == ["g", "c"]


@pytest.mark.parametrize("has_features", [True, False])
def test_pyg_s_joined_tensors_are_packed_without_reading_each_graph(has_features, monkeypatch):
    members = molecules()
    for data in members:
        data.edge_weight = torch.rand(data.num_edges)
        if not has_features:
            data.num_nodes, data.x = data.num_nodes, None
    whole, some = pack(members), pack([members[each] for each in (5, 2, 5, -1)])
    monkeypatch.setattr(_packing, "_read", None)
    assert_same(pack(Batch.from_data_list(members)), whole)
    assert_same(pack(as_dataset(members)), whole)
    assert_same(pack(as_dataset(members)[[5, 2, 5, -1]]), some)


def test_a_dataset_s_transform_and_own_get_are_respected():
    class Blank(InMemoryDataset):
        def get(self, idx):
            return blank(super().get(idx))

    def blank(data):
        return Data(x=0 * data.x, edge_index=data.edge_index)

    for dataset in (as_dataset(molecules(), transform=blank), as_dataset(molecules(), Blank)):
        assert not pack(dataset).graph.node_columns.values.any()


@pytest.mark.parametrize("join", [as_dataset, Batch.from_data_list])
def test_a_fault_in_joined_tensors_names_its_graph(join):
    members = molecules()
    members[3].edge_index[0, 0] = members[3].num_nodes
    with pytest.raises(ValueError, match="Graph 3 of the collection"):
        pack(join(members))
