"""Sampled neighbourhoods, against the whole graph."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from torch.testing import assert_close

from skgcl import Graph
from skgcl._features._encoding import InputEncoding
from skgcl._graph import record_of
from skgcl._tensors import with_shuffled_twins
from skgcl._tensors._loader import Shard
from skgcl._tensors._node_loader import NodeLoader
from skgcl._tensors._sampling import Sampler
from skgcl.augment import EdgeRemoving
from skgcl.augment._centrality import node_centrality
from skgcl.augment._combine import as_augmentor
from skgcl.nn._encoders import ENCODERS
from tests.helpers import graphs


def on_host(graph):
    encoding = InputEncoding.learn(record_of(graph), None, with_edge_attr=True)
    return encoding.on_host(record_of(graph), torch.device("cpu"), torch.float64)


def encoder_for(name, **options):
    make = partial(ENCODERS[name], edge_dim=2) if name == "gine" else ENCODERS[name]
    return make(3, 4, hidden_dim=5, activation="tanh", **options).double()


def some_nodes(data, graph):
    nodes = st.lists(st.integers(0, graph.n_nodes - 1), min_size=1, max_size=3, unique=True)
    return np.array(sorted(data.draw(nodes)))


@pytest.mark.parametrize("name", ENCODERS)
@given(graph=graphs() | graphs(sparse=True), data=st.data())
def test_with_every_neighbour_rows_and_gradients_are_exact(name, graph, data):
    seeds, host = some_nodes(data, graph), on_host(graph)
    encoder = encoder_for(name, concatenate=data.draw(st.booleans()))
    results = []
    for rows in (
        encoder._embed_seeds(host.around(seeds, (None, None))),
        encoder(host.whole())[seeds],
    ):
        weights = list(encoder.parameters())
        results.append((rows, torch.autograd.grad(rows.sum(), weights, materialize_grads=True)))
    assert_close(*results, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("name", ENCODERS)
@given(graph=graphs() | graphs(sparse=True), size=st.integers(1, 30), data=st.data())
def test_layer_by_layer_is_exact_for_any_piece_size(name, graph, size, data):
    nodes, host, encoder = some_nodes(data, graph), on_host(graph), encoder_for(name, n_layers=3)
    with torch.no_grad():
        expected = encoder(host.whole())[nodes]
        assert_allclose(encoder._embed_in_pieces(host, nodes, size), expected, atol=1e-5)


@given(graph=graphs(min_nodes=4), fanout=st.integers(1, 3), data=st.data())
def test_a_sample_holds_real_edges_and_keeps_each_degree(graph, fanout, data):
    seeds, whole = some_nodes(data, graph), record_of(graph).incoming
    nodes, sizes, incoming, entries, _ = Sampler(whole).sample(
        seeds, (fanout, fanout), np.random.default_rng(0)
    )
    assert_array_equal(nodes[: len(seeds)], seeds)
    assert len(set(nodes)) == len(nodes) == sizes[-1]
    assert np.diff(incoming.indptr).max() <= fanout
    targets = np.repeat(nodes, np.diff(incoming.indptr))
    assert_array_equal([nodes[incoming.indices], targets], graph.edge_index[:, entries])
    inner = slice(sizes[1])
    assert_allclose(incoming.sum(axis=1)[inner], whole.sum(axis=1)[nodes[inner]], rtol=1e-5)


@pytest.mark.parametrize("weights", [np.full(7, 2.0), np.array([0, 1, 5, 0.5, 2, 0, 1.5])])
def test_sampled_sums_are_unbiased(weights):
    n_seeds = 20_000
    matrix = sp.csr_array(
        (np.tile(weights, n_seeds), np.tile(np.arange(7), n_seeds), 7 * np.arange(n_seeds + 1)),
        shape=(n_seeds, n_seeds),
    )
    sample = Sampler(matrix).sample(np.arange(n_seeds), (3,), np.random.default_rng(0))
    assert_allclose(sample.incoming.sum(axis=0)[:7] / n_seeds, weights, rtol=0.05)


@pytest.mark.parametrize("augmentation", ["EA(0.9)", "EF(0.5)+ND", "RWS+FD+NS", "FM+PPR+ER"])
def test_shedding_rows_changes_no_view(graph, augmentation):
    host = on_host(Graph(graph.edge_index, graph.features[:, :3]))
    view = as_augmentor(augmentation)(host.around(np.arange(4), (2, 2), random_seed=0))
    encoder = encoder_for("gcn")
    for each, n_seeds in ((view, 4), (with_shuffled_twins(view), 8)):
        assert_close(encoder._embed_seeds(each), encoder(each)[:n_seeds])


def test_diffusion_and_centrality_come_from_the_whole_graph(graph):
    host, seeds = on_host(Graph(graph.edge_index, graph.features[:, :3])), np.array([3, 5])
    sample, diffuse, encoder = (
        host.around(seeds, (None, None)),
        as_augmentor("PPR"),
        encoder_for("gcn"),
    )
    expected = encoder(diffuse(host.whole()))[seeds]
    assert_close(encoder._embed_seeds(diffuse(sample)), expected, atol=1e-5, rtol=0)
    ranks = node_centrality(host.whole(), "pagerank")
    assert_close(node_centrality(sample, "pagerank"), ranks[sample._origin.nodes])
    with pytest.raises(ValueError, match="Put it first"):
        diffuse(EdgeRemoving()(sample))


def test_removing_edges_lowers_the_degrees_that_are_out_of_sight(graph):
    sample = on_host(graph).around(np.arange(4), (None,))
    halved = sample.with_edge_weight(sample.edge_weight / 2)
    assert_close(halved._edges.unseen, sample._edges.unseen / 2)


def seeds_and_edges(loader):
    torch.manual_seed(0)
    return [(b.sample_index.tolist(), b.edge_index.tolist()) for b in loader]


def test_a_pass_has_each_seed_once_however_it_is_shared_or_prefetched(graph):
    loader = NodeLoader(on_host(graph), 16, (2, 2))
    batches = seeds_and_edges(loader)
    assert sorted(seed for seeds, _ in batches for seed in seeds) == list(range(60))
    loader.prefetch = True
    assert seeds_and_edges(loader) == batches
    parts = [seeds_and_edges(NodeLoader(loader.graph, 16, (2, 2), Shard(n, 2))) for n in (0, 1)]
    for (seeds, _), (first, _), (second, _) in zip(batches, *parts, strict=True):
        assert sorted(first + second) == seeds
