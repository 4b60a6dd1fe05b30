"""What saves time on a large graph gives what the plain way does."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import normalize
from torch.testing import assert_close

from skgcl import GCL, GRACE, Graph
from skgcl._features import InputEncoding, _communities, _matrix
from skgcl._graph import record_of
from skgcl._output import EncoderBlock
from skgcl._output._blocks import learn_projection
from skgcl._output._smoothing import Hops, Smoothed
from skgcl._tensors import Features, edges_of, features_of, for_products
from skgcl._utils import buffers
from skgcl._utils.cache import BoundedCache
from skgcl.augment import (
    Compose,
    EdgeRemoving,
    FeatureDropout,
    FeatureMasking,
    NodeDropping,
    NodeShuffling,
)
from skgcl.data import GraphBatch
from skgcl.nn import GAT, GCN, GIN, MLP, GraphSAGE
from tests.helpers import graphs, quick, small_graphs

RANDOM = np.random.default_rng(0)
EDGES = RANDOM.integers(200, size=(2, 600))
WORDS = sp.random_array((200, 70), density=0.1, format="csr", dtype=np.float32, random_state=RANDOM)


def on_host(features, device="cpu"):
    graph = record_of(Graph(EDGES, features))
    return InputEncoding.learn(graph, "auto", False).on_host(graph, torch.device(device))


@pytest.mark.parametrize("features", [WORDS, WORDS.toarray()], ids=["sparse", "dense"])
def test_kept_features_are_those_of_each_batch_and_need_no_read_of_the_device(features):
    plain, draw = on_host(features), (np.arange(5, 20), (3, 2), 0)
    assert plain.keeping_features(1000).resident is None
    kept, simulated = (on_host(features, each).keeping_features(1e6) for each in ("cpu", "meta"))
    assert kept.resident is not None
    assert_array_equal(kept.around(*draw).features, expected := plain.around(*draw).features)
    first = features_of(simulated.around(*draw))[:15]
    assert (first @ torch.ones(70, 2, device="meta")).shape == (15, 2)
    assert len(expected) > 15


def test_a_fit_encodes_the_features_no_more_often_for_more_steps(monkeypatch):
    calls, counts, scale = [], [], _matrix._unit_rows
    monkeypatch.setattr(_matrix, "_unit_rows", lambda rows: calls.append(1) or scale(rows))
    for n_epochs in (1, 3):
        quick(GRACE, batch_size=50, max_epochs=n_epochs).fit(Graph(EDGES, WORDS))
        counts.append(len(calls))
    assert 2 * counts[0] == counts[1] > 0


@pytest.mark.parametrize("cls", [GCN, GIN, GraphSAGE])
def test_skipping_unread_entries_changes_no_row_or_gradient(cls, monkeypatch):
    batch = on_host(WORDS).around(np.arange(30), (4, 4), 0)
    view, encoder = Compose([EdgeRemoving(0.5), FeatureMasking(0.5)])(batch), cls(70, 8)
    read_by, shares = Features.read_by, []

    def counting(features, matrix):
        fewer = read_by(features, matrix)
        shares.append(len(fewer.stored_values) / len(features.stored_values))
        return fewer

    def run(variant):
        monkeypatch.setattr(Features, "read_by", variant)
        rows = encoder._embed_seeds(view)
        return rows, torch.autograd.grad(rows.square().sum(), list(encoder.parameters()))

    assert_close(run(counting), run(lambda features, _: features))
    assert 0 < max(shares) < 0.7


@given(st.integers(0, 99), st.sampled_from([1e-30, 1, 1e30]))
def test_rows_get_length_one_and_products_are_scipy_s(seed, size):
    matrix = sp.random_array((9, 6), density=0.2, format="csr", dtype=np.float32, random_state=seed)
    scaled, expected = matrix * np.float32(size), normalize(matrix).toarray()
    assert_allclose(_matrix._unit_rows(scaled).toarray(), expected, atol=1e-6)
    assert_allclose(_matrix._unit_rows(scaled.toarray()), expected, atol=1e-6)
    rows = np.random.default_rng(seed).random((6, 1 + seed % 3), np.float32)
    assert_allclose(for_products(matrix, 3) @ torch.from_numpy(rows), matrix @ rows, atol=1e-6)


@pytest.mark.parametrize("features", [WORDS, WORDS.toarray()[:, :9]], ids=["sparse", "dense"])
@pytest.mark.parametrize("cls", [GCN, GIN, GraphSAGE, GAT, MLP])
@pytest.mark.parametrize("last", [FeatureMasking(0.5), FeatureDropout(0.5), NodeShuffling()])
def test_reading_the_kept_features_in_place_changes_no_row_or_gradient(features, cls, last):
    encoder, plain = cls(features.shape[1], 32), on_host(features)

    def run(graph):
        torch.manual_seed(0)
        view = Compose([EdgeRemoving(0.5), last])(graph.around(np.arange(30), (4, 4), 0))
        rows = encoder._embed_seeds(view)
        return rows, torch.autograd.grad(rows.square().sum(), list(encoder.parameters()))

    assert_close(run(plain.keeping_features(1e6)), run(plain), atol=1e-4, rtol=1e-4)


@given(graphs(min_nodes=3), st.data())
def test_spreading_in_pieces_is_propagating_on_the_whole(graph, data):
    record = record_of(graph)
    host = InputEncoding.learn(record, None, False).on_host(record, torch.device("cpu"))
    nodes = np.array(sorted(data.draw(st.sets(st.integers(0, graph.n_nodes - 1), min_size=1))))
    for encoder in (Smoothed(GCN(3, 4).eval(), 2), Hops(2, None, "sum")):
        with torch.no_grad():
            expected = encoder(host.whole())[nodes]
            assert_allclose(encoder._embed_in_pieces(host, nodes, 1), expected, atol=1e-4)


def shop(size=300):
    rows = [RANDOM.integers(size, size=(3 * size, 2)) for _ in range(2)]
    names = ("user", "buys", "item"), ("user", "uses", "tag")
    tables = [pd.DataFrame(each, columns=["from", "to"]) for each in rows]
    return Graph.from_tables(dict(zip(names, tables, strict=True)))


@pytest.mark.parametrize("width", [8, 7], ids=["equal groups", "unequal groups"])
def test_kinds_of_edges_are_kept_apart_in_pieces_too(width):
    record = record_of(shop())
    encoding = InputEncoding.learn(record, "auto", False, "both", "log", relations=True)
    host, nodes = encoding.on_host(record, torch.device("cpu")), np.arange(5, 800, 9)
    assert host.scales is not None
    encoder = GCN(encoding.width, width, hidden_dim=8).eval()
    with torch.no_grad():
        expected = encoder(host.whole())[nodes]
        assert_allclose(encoder._embed_in_pieces(host, nodes, 20), expected, atol=1e-5)


@pytest.mark.parametrize("features", [WORDS, WORDS.toarray()], ids=["sparse", "dense"])
def test_runs_of_columns_give_the_smoothing_and_the_projection_of_all(features, monkeypatch):
    graph, encoder = on_host(features).whole(), GCN(70, 10).eval()
    monkeypatch.setattr(buffers, "LARGE_BYTES", 64)
    monkeypatch.setattr(buffers, "COLUMNS_AT_ONCE", 4)
    step = edges_of(graph).normalized.to_dense()
    with torch.no_grad():
        mixture = 0.75 * step + 0.25 * torch.eye(200)
        assert_close(Smoothed(encoder, 2)(graph), mixture @ mixture @ encoder(graph))
    spread = (step @ step @ graph.features).double()
    start = torch.from_numpy(np.random.RandomState(0).standard_normal((70, 10)))
    expected = torch.linalg.qr((spread.T @ spread).matrix_power(2) @ start).Q
    found = learn_projection(graph, 10).double()
    assert_close(found @ found.T, expected @ expected.T, atol=1e-3, rtol=0)


@pytest.mark.parametrize("budget", ["auto", 0.002], ids=["whole", "in pieces"])
@pytest.mark.parametrize("size", [300, 9000], ids=["all learnt from", "some learnt from"])
def test_fit_transform_smooths_once_and_gives_the_rows_of_transform(size, budget, monkeypatch):
    arrays = RANDOM.integers(size, size=(2, 3 * size)), RANDOM.random((size, 150), "f")
    model, calls, rows = quick(GCL, max_epochs=0, memory_budget=budget), [], EncoderBlock.rows
    monkeypatch.setattr(EncoderBlock, "rows", lambda *given: calls.append(1) or rows(*given))
    at_once = model.fit_transform(Graph(*arrays).nodes[::-2])
    assert len(calls) == 1
    assert_allclose(at_once, model.fit(Graph(*arrays)).transform(Graph(*arrays))[::-2], atol=1e-5)


def test_a_weighted_typed_graph_s_communities_are_found_once(monkeypatch):
    calls, placed = [], _communities._placed
    monkeypatch.setattr(_communities, "_placed", lambda *given: calls.append(1) or placed(*given))
    graph = shop(30)
    assert record_of(graph).is_weighted
    quick(GCL, max_epochs=0).fit(graph).transform(graph)
    assert len(calls) == 1


def test_a_section_of_a_section_keeps_its_entries_in_the_host():
    host = BoundedCache(0)
    host.make_room(80)
    found = [host.section("a").section(b).get("key", lambda: np.ones(10)) for b in "bbc"]
    assert found[0] is found[1] is not found[2]


@pytest.mark.parametrize("readout", ["sum", "mean", "max"])
@pytest.mark.parametrize("hooked", [None, "", "readout"])
def test_layers_that_are_pooled_apart_give_the_pooled_whole(readout, hooked):
    batch = NodeDropping(0.3)(GraphBatch.from_graphs(small_graphs()[0]))
    encoder = GIN(batch.n_features, 12, hidden_dim=4, n_layers=3, concatenate=True, readout=readout)
    if hooked is not None:
        encoder.get_submodule(hooked).register_forward_hook(lambda _, __, rows: rows.flip(1))
    results = [
        (rows, torch.autograd.grad(rows.square().sum(), list(encoder.parameters())))
        for rows in (encoder.embed_graphs(batch), encoder.readout(encoder(batch), batch))
    ]
    assert_close(*results)
