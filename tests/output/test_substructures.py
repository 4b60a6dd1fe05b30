"""Weisfeiler-Lehman counts, and the objectives that predict what a graph holds."""

from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import pairwise_distances

import skgcl
from skgcl import GCL, Graph, GraphMAE, WeisfeilerLehman
from skgcl._features import _distances
from skgcl._graph import pack
from skgcl._utils.hashing import mix
from skgcl.contrast._prediction import MaskedReconstruction
from skgcl.data import GraphBatch
from skgcl.exceptions import InputWarning, PairingError
from skgcl.nn import GCN, Encoder
from skgcl.objectives import ScaledCosineLoss
from tests.helpers import assert_same_value_and_gradient, molecules, quick, small_graphs


def subtrees(data, depth):
    """Count a graph's unfolded trees, written out in full."""
    color, network = data.x.argmax(dim=1).tolist(), nx.empty_graph(data.num_nodes)
    network.add_edges_from(data.edge_index.T.tolist())
    counts = Counter(color)
    for _ in range(depth):
        color = [(color[v], tuple(sorted(color[u] for u in network[v]))) for v in network]
        counts.update(color)
    return counts


@given(seed=st.integers(0, 99), depth=st.integers(0, 3))
def test_rows_keep_the_distances_between_plain_counts(seed, depth):
    members, _ = small_graphs(12, n_features=2, seed=seed)
    counts = pd.DataFrame(
        [{repr(k): n for k, n in subtrees(each, depth).items()} for each in members]
    )
    expected = np.log1p(counts.loc[:, counts.count() > 1].fillna(0).to_numpy())
    rows = WeisfeilerLehman(n_hops=depth, n_components=16, scale_output=False).fit_transform(
        members
    )
    assert_allclose(pairwise_distances(rows), pairwise_distances(expected), atol=0.01)


def test_a_row_follows_from_its_graph_alone_and_is_stored(tmp_path):
    members = [Graph.from_pyg(each) for each in molecules(30)]
    WeisfeilerLehman(n_components=8).fit(members[:24]).save(tmp_path / "model")
    model, new = skgcl.load(tmp_path / "model"), members[-1]
    flipped = Graph(
        new.n_nodes - 1 - new.edge_index,
        new.features[::-1],
        edge_attr=new.edge_attr,
        categorical_features=True,
        categorical_edge_attr=True,
    )
    assert_array_equal(model.transform([flipped])[0], model.transform(members)[-1])


@pytest.mark.parametrize("option", ["edge_attr", "edge_weight"])
def test_edges_colour_the_subtrees(option):
    paths = [Graph([[0, 1], [1, 2]], **{option: [1, last]}) for last in (1, 9) for _ in range(4)]
    rows = WeisfeilerLehman(n_components=2).fit_transform(paths)
    assert_array_equal(rows[0], rows[3])
    assert np.abs(rows[0] - rows[4]).max() > 1


def test_near_labels_are_told_apart():
    paths = [Graph([[0, 1], [1, 2]], [label] * 3) for label in (0, 1000, 1001) for _ in range(3)]
    assert (
        len(np.unique(WeisfeilerLehman(n_components=2).fit_transform(paths).round(3), axis=0)) == 3
    )


def test_nodes_of_one_role_share_a_row():
    rows = WeisfeilerLehman(n_components=4).fit_transform(nx.balanced_tree(3, 3))
    assert len(np.unique(rows.round(4), axis=0)) == 4
    assert_array_equal(rows[1], rows[2])


def test_measurements_are_named_and_graphs_with_nothing_in_common_get_rows(graph):
    with pytest.warns(InputWarning, match="features are not used"):
        WeisfeilerLehman(n_components=4).fit(graph)
    strangers = [Graph([], [[code]], categorical_features=True) for code in (0, 1)]
    assert_array_equal(WeisfeilerLehman(n_components=3).fit_transform(strangers), np.zeros((2, 3)))


@given(seed=st.integers(0, 99))
def test_distance_counts_equal_those_of_shortest_paths(seed):
    members, _ = small_graphs(6, seed=seed)
    kinds = [each.x.argmax(dim=1).numpy().astype(np.uint64) for each in members]
    expected = np.zeros((6, 256))
    for row, data, kind in zip(expected, members, kinds, strict=True):
        lengths = sp.csgraph.shortest_path(Graph.from_pyg(data).adjacency.toarray())
        first, second = np.nonzero(np.triu((lengths > 0) & (lengths <= 8)))
        pairs = mix(kind[first] + kind[second] + lengths[first, second].astype(np.uint64))
        row[:] = np.log1p(np.bincount((pairs % 256).astype(int), minlength=256))
    expected -= expected.mean(axis=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_distances, "_NODES_AT_ONCE", 16)
        counts = _distances.distance_counts(pack(members), np.concatenate(kinds))
    assert_allclose(counts, expected / expected.std(), atol=1e-4)


def test_a_rare_atom_does_not_give_a_far_off_row():
    members = molecules(200)
    members[0].x[:, 0] = 9
    lengths = np.linalg.norm(quick(GCL, n_components=64).fit_transform(members), axis=1)
    assert lengths[0] < 2 * np.median(lengths)


def test_distances_are_for_collections(graph):
    with pytest.raises(PairingError, match="distance_weight=1 predicts"):
        quick(GCL, distance_weight=1).fit(graph)


@pytest.mark.parametrize("gamma", [1, 2.5])
def test_the_scaled_cosine_error_follows_its_formula(gamma):
    def plain(first, second):
        return ((1 - torch.cosine_similarity(first, second)) ** gamma).mean()

    assert_same_value_and_gradient(ScaledCosineLoss(gamma), plain, torch.randn(2, 7, 5).double())


class Spy(Encoder):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, graph):
        self.seen, self.rows = graph.features, self.encoder(graph)
        return self.rows


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
def test_graphmae_masks_twice_and_scores_only_the_hidden_nodes(graph, storage):
    features = (graph.features > 1) + np.eye(12)[np.arange(60) % 12]
    batch = GraphBatch.from_graphs(Graph(graph.edge_index, storage(features)))
    encoder, decoder = Spy(GCN(12, 8)), Spy(GCN(8, 8, n_layers=1))
    options = {"widths": (12, 8), "mask_rate": 0.25, "replace_rate": 0}
    model = MaskedReconstruction(encoder, ScaledCosineLoss(), decoder=decoder, **options)
    torch.nn.init.constant_(model.token, 7)
    loss = model(batch, batch)

    is_hidden = (encoder.seen == 7).all(dim=1)
    assert is_hidden.sum() == 15
    assert torch.equal(encoder.seen[~is_hidden], batch.features[~is_hidden])
    torch.testing.assert_close(encoder.rows, encoder.encoder(batch.with_features(encoder.seen)))
    assert torch.equal((decoder.seen == 0).all(dim=1), is_hidden)
    cosines = torch.cosine_similarity(model.output(decoder.rows), batch.features)[is_hidden]
    torch.testing.assert_close(loss, ((1 - cosines) ** 2).mean())
    assert torch.autograd.grad(loss, model.token)[0].abs().min() > 0


def test_graphmae_reads_bonds():
    assert quick(GraphMAE).fit(molecules()).settings_["encoder"] == "gine"
