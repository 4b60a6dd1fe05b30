import networkx as nx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from torch.testing import assert_close

from skgcl import Graph
from skgcl.augment import (
    Compose,
    EdgeRemoving,
    FeatureMasking,
    NodeDropping,
    NodeShuffling,
    Views,
)
from skgcl.augment._combine import as_augmentor
from skgcl.data import GraphBatch
from tests.helpers import collections, dense_adjacency

batches = (collections() | collections(sparse=True)).map(GraphBatch.from_graphs)


@given(batches, st.sampled_from(["ER(0.5)", "ND(0.5)", "FM(0.5)", "NS", "PPR", "ER+PPR+ND+NS"]))
def test_views_keep_rows_and_boundaries_and_leave_the_input_alone(batch, text):
    before = batch.features.clone(), dense_adjacency(batch), batch.node_mask.clone()
    view = as_augmentor(text)(batch)
    assert_close((batch.features, dense_adjacency(batch), batch.node_mask), before)
    assert_close(view.graph_index, batch.graph_index)
    assert_close(*view.graph_index[view.edge_index])


@given(batches, st.sampled_from([EdgeRemoving, NodeDropping, FeatureMasking]))
def test_rate_zero_is_the_identity(batch, cls):
    assert cls(0)(batch) is batch


@pytest.mark.parametrize("p", [0.1, 0.7])
def test_p_is_the_share_removed(p):
    ring = GraphBatch.from_graphs(nx.cycle_graph(5000))
    wide = GraphBatch.from_graphs(Graph([], torch.ones(2, 5000)))
    for kept in (
        EdgeRemoving(p)(ring).edge_weight,
        NodeDropping(p)(ring).node_mask.float(),
        FeatureMasking(p)(wide).features,
    ):
        assert 1 - kept.mean().item() == pytest.approx(p, abs=0.02)


@given(batches)
def test_surviving_edges_and_columns_keep_their_values(batch):
    weights = EdgeRemoving(0.5)(batch).edge_weight
    assert ((weights == 0) | (weights == batch.edge_weight)).all()
    masked = FeatureMasking(0.5)(batch).features
    assert ((masked == 0).all(dim=0) | (masked == batch.features).all(dim=0)).all()


@given(batches, st.sampled_from([0.5, 1.0]))
def test_dropped_nodes_lose_their_edges_and_each_graph_keeps_one(batch, p):
    view = NodeDropping(p)(NodeDropping(p)(batch))
    kept = view.node_mask
    assert view.graph_index[kept].unique().tolist() == list(range(batch.n_graphs))
    assert_close(dense_adjacency(view), dense_adjacency(batch) * kept * kept[:, None])


@given(batches)
def test_shuffling_stays_inside_each_graph(batch):
    numbered = batch.with_features(torch.arange(batch.n_nodes)[:, None].expand(-1, 3))
    sources = NodeShuffling()(numbered).features[:, 0]
    assert sorted(sources.tolist()) == list(range(batch.n_nodes))
    assert_close(batch.graph_index[sources], batch.graph_index)


def test_shuffling_can_move_any_node_anywhere():
    batch = GraphBatch.from_graphs([Graph([], [[0], [1]]), Graph([], [[2], [3]])])
    assert len({tuple(NodeShuffling()(batch).features[:, 0].tolist()) for _ in range(60)}) == 4


def test_strings_parse_to_augmentors():
    parsed = as_augmentor(" er(0.3) + FeatureMasking(p=1e-1)+ND")
    assert repr(parsed) == repr(Compose([EdgeRemoving(0.3), FeatureMasking(0.1), NodeDropping()]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("XX(0.1)", "'XX' is not one of"),
        ("ER(0.1", "Cannot read"),
        ("", "Cannot read"),
        ("ER(q=0.1)", "'q'"),
        ("ER(len('a'))", "not a plain value"),
        ("ER*FM", "not an augmentor"),
        ("ER(1.5)", r"EdgeRemoving's p must be a number in \[0, 1\], got 1.5"),
        ("FM+PPR(0)", r"alpha must be a number in \(0, 1\]"),
        ("ER+" * 200, "limit"),
    ],
)
def test_bad_strings_are_explained(text, message):
    with pytest.raises(ValueError, match=message):
        as_augmentor(text)


def test_nested_parameters_can_be_cloned_and_set():
    views = Views(EdgeRemoving(0.1), Compose([NodeDropping(0.2), FeatureMasking(0.3)]))
    changed = clone(views).set_params(first__p=0.5, second__1__p=0.6, second__0=EdgeRemoving())
    assert (changed.first.p, changed.get_params()["second__1__p"]) == (0.5, 0.6)
    assert isinstance(changed.second.augmentors[0], EdgeRemoving)
    assert (views.first.p, views.second.augmentors[1].p) == (0.1, 0.3)
    with pytest.raises(ValueError, match="no parameter 'rate'"):
        views.set_params(first__rate=1)
