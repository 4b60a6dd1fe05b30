import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from torch.testing import assert_close

from skgcl import Graph
from skgcl.augment import EdgeAdding, EdgeFlipping, NodeDropping, RWSampling
from skgcl.data import GraphBatch
from tests.helpers import collections, dense_adjacency

batches = collections().map(GraphBatch.from_graphs)


def present_edges(batch):
    """Map each remaining edge to its weight and attributes, failing on a duplicate."""
    present = batch.edge_weight > 0
    ends = [tuple(pair) for pair in batch.edge_index.T[present].tolist()]
    assert len(set(ends)) == len(ends)
    values = batch.edge_weight[:, None]
    if batch.edge_attr is not None:
        values = torch.cat([values, batch.edge_attr], dim=1)
    return dict(zip(ends, map(tuple, values[present].tolist()), strict=True))


@given(batches, st.sampled_from([EdgeAdding(1), EdgeFlipping(0.5)]))
def test_new_edges_are_new_stay_in_their_graph_and_copy_one_of_its_edges(batch, augmentor):
    batch = NodeDropping(0.2)(batch)
    before, owner = present_edges(batch), batch.graph_index.tolist()
    templates = {(owner[source], values) for (source, _), values in before.items()}
    after = present_edges(augmentor(batch))
    if isinstance(augmentor, EdgeAdding):
        assert before.keys() <= after.keys()
    for (source, target), values in after.items():
        assert values == before.get((source, target), values)
        assert source != target or (source, target) in before
        assert (owner[target], values) in templates
        assert owner[source] == owner[target]
        assert batch.node_mask[[source, target]].all()


@pytest.mark.parametrize("p", [0.1, 0.6])
def test_p_is_the_share_of_edges_added_and_removed(p):
    batch = GraphBatch.from_graphs([nx.cycle_graph(12)] * 300)
    before = present_edges(batch).keys()
    added, flipped = (present_edges(cls(p)(batch)).keys() for cls in (EdgeAdding, EdgeFlipping))
    for changed in (added - before, flipped - before, before - flipped):
        assert len(changed) / len(before) == pytest.approx(p, abs=0.04)


def test_every_missing_edge_can_be_added_and_a_complete_graph_gets_none():
    batch = GraphBatch.from_graphs([nx.complete_graph(3), nx.path_graph(3)])
    seen = set().union(*(present_edges(EdgeAdding(0.5)(batch)) for _ in range(30)))
    assert seen - present_edges(batch).keys() == {(3, 5), (5, 3)}


@pytest.mark.parametrize("restart", [0, 0.1, 1])
@pytest.mark.parametrize(("p", "size"), [(0.2, 16), (0.75, 5), (1, 1)])
def test_a_walk_on_a_path_reaches_the_requested_size_in_one_piece(p, size, restart):
    batch = GraphBatch.from_graphs([nx.path_graph(20)] * 100)
    kept = RWSampling(p, restart=restart)(batch).node_mask.view(100, 20)
    assert (kept.sum(dim=1) == size).all()
    assert (kept.int().diff(prepend=torch.zeros(100, 1)) == 1).sum(dim=1).eq(1).all()
    assert kept[:, 0].any()
    assert kept[:, -1].any()


@given(batches)
def test_a_walk_keeps_an_induced_subgraph_of_the_remaining_nodes(batch):
    batch = NodeDropping(0.3)(batch)
    view = RWSampling(0.25)(batch)
    kept = view.node_mask
    sizes = torch.bincount(batch.graph_index[batch.node_mask])
    assert_close(torch.bincount(batch.graph_index[kept]), (0.75 * sizes).round().long())
    assert_close(dense_adjacency(view), dense_adjacency(batch) * kept * kept[:, None])


def test_a_walk_restarts_with_the_stated_probability():
    # On a long one-way ring, only a restart leads back to the start.
    ring = GraphBatch.from_graphs(nx.cycle_graph(100, create_using=nx.DiGraph))
    visits = RWSampling(restart=0.3)._walk(ring, torch.full((500,), 7))
    assert (visits[:, 1:] == 7).float().mean().item() == pytest.approx(0.3, abs=0.02)


def test_a_walk_follows_edges_by_their_weights():
    star = GraphBatch.from_graphs(Graph([[0, 0, 0], [1, 2, 3]], edge_weight=[1, 0, 3]))
    steps = RWSampling(restart=0)._walk(star, torch.zeros(4000, dtype=torch.int64))[:, 1]
    assert np.bincount(steps) / 4000 == pytest.approx([0, 0.25, 0, 0.75], abs=0.02)
