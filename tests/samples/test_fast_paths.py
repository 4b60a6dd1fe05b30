"""What saves time in mini-batches gives what the plain way does."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import normalize
from torch.testing import assert_close

from skgcl import GRACE, Graph
from skgcl._features import InputEncoding, _matrix
from skgcl._graph import record_of
from skgcl._tensors import Features, features_of, for_products
from skgcl.augment import Compose, EdgeRemoving, FeatureMasking
from skgcl.nn import GCN, GIN, GraphSAGE
from tests.helpers import quick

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
    dense = np.random.default_rng(seed).random((6, 1 + seed % 3), np.float32)
    assert_allclose(for_products(matrix, 3) @ torch.from_numpy(dense), matrix @ dense, atol=1e-6)
