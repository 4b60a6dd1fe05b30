import networkx as nx
import pytest
import torch
from hypothesis import given, settings, strategies as st
from sklearn.base import clone
from torch.testing import assert_close

from skgcl import Graph
from skgcl.augment import (
    Compose,
    EdgeAttrDropout,
    EdgeAttrMasking,
    EdgeRemoving,
    FeatureDropout,
    FeatureMasking,
    NodeDropping,
    NodeShuffling,
    RandomChoice,
    RWSampling,
    Views,
)
from skgcl.augment._combine import as_augmentor
from skgcl.data import GraphBatch
from tests.helpers import collections, dense_adjacency, molecules

batches = (collections() | collections(sparse=True)).map(GraphBatch.from_graphs)


@settings(max_examples=150)
@given(
    batches,
    st.sampled_from(
        [
            *(f"{name}(0.5)" for name in ("ER", "EA", "EF", "ND", "RWS", "FM", "FD")),
            "NS",
            "PPR",
            "MDK",
            "ER+PPR+ND+NS+EA+RWS+FD",
            "NS+ER(0.5, 'pagerank')+FM(0.5, 'eigenvector')",
        ]
    ),
)
def test_views_keep_rows_and_boundaries_and_leave_the_input_alone(batch, text):
    before = batch.features.clone(), dense_adjacency(batch), batch.node_mask.clone()
    view = as_augmentor(text)(batch)
    assert_close((batch.features, dense_adjacency(batch), batch.node_mask), before)
    assert_close(view.graph_index, batch.graph_index)
    assert_close(*view.graph_index[view.edge_index])


@pytest.mark.parametrize("name", ["ER", "EA", "EF", "ND", "RWS", "FM", "FD", "EAM", "EAD"])
def test_rate_zero_is_the_identity(graph, name):
    batch = GraphBatch.from_graphs(graph)
    assert as_augmentor(f"{name}(0)")(batch) is batch


@pytest.mark.parametrize("p", [0.1, 0.7])
def test_p_is_the_share_removed(p):
    ring = GraphBatch.from_graphs(nx.cycle_graph(5000))
    wide = GraphBatch.from_graphs(Graph([], torch.ones(2, 5000)))
    labelled = GraphBatch.from_graphs(Graph([[0], [1]], edge_attr=torch.ones(1, 5000)))
    sparse = GraphBatch.from_graphs(Graph([], torch.eye(3000)))
    for kept in (
        EdgeRemoving(p)(ring).edge_weight,
        NodeDropping(p)(ring).node_mask.float(),
        RWSampling(p)(ring).node_mask.float(),
        FeatureMasking(p)(wide).features,
        FeatureDropout(p)(wide).features,
        FeatureDropout(p)(sparse).features.diagonal(),
        EdgeAttrMasking(p)(labelled).edge_attr,
        EdgeAttrDropout(p)(labelled).edge_attr,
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
    named = Views("ER", Compose(["ND", "FM"])).set_params(first__p=0.5, second__1__p=0.6)
    assert (named.first.p, named.second.augmentors[1].p) == (0.5, 0.6)


def test_random_choice_applies_just_so_many_of_its_steps(graph):
    batch = GraphBatch.from_graphs(graph)
    views = [RandomChoice(["ER(1)", "FM(1)"])(batch) for _ in range(20)]
    outcomes = {(bool(view.edge_weight.any()), bool(view.features.any())) for view in views}
    assert outcomes == {(True, False), (False, True)}
    both = RandomChoice(["ER(1)", "FM(1)"], n_choices=2)(batch)
    assert not both.edge_weight.any()
    assert not both.features.any()
    with pytest.raises(ValueError, match=r"n_choices must be a number in \[1, 1\], got 2"):
        RandomChoice(["ER"], 2)(batch)


def test_a_masked_category_is_a_token_of_its_own():
    batch = GraphBatch.from_graphs(molecules())
    assert batch.features.sum(dim=1).unique().tolist() == [2]
    outcomes = set()
    for _ in range(40):
        atoms, parities = FeatureMasking(0.5)(batch).features.split([4, 2], dim=1)
        outcomes.add((*atoms.sum(dim=1).unique().tolist(), *parities.sum(dim=1).unique().tolist()))
    assert outcomes == {(0, 0), (0, 1), (1, 0), (1, 1)}
    assert not EdgeAttrMasking(1)(batch).edge_attr.any()
    assert EdgeAttrDropout(0.5)(batch).edge_attr.sum(dim=1).unique().tolist() == [0, 1]


def test_masking_absent_attributes_is_refused(graph):
    with pytest.raises(ValueError, match="needs edge attributes"):
        EdgeAttrMasking()(GraphBatch.from_graphs(graph))
