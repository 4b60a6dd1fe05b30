"""Large products and buffers give what the plain ones do."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from torch.nn import functional as F
from torch.testing import assert_close

from skgcl._output._joining import joining_axes
from skgcl._tensors import SparseMatrix, _sparse, for_products
from skgcl._utils import buffers, dense, workplace
from skgcl._utils.subspace import leading_eigenvectors
from skgcl.nn._layers import Linear
from skgcl.objectives import InfoNCELoss
from tests.helpers import using_threads

sizes = st.integers(4, 40)


@pytest.fixture
def convolving(monkeypatch):
    """Take the way of large products on AMD's processors, on any processor and for small ones."""
    for name, value in {"_LEAST_WORK": 1, "_STEP": 4, "_ROWS_AT_ONCE": 16}.items():
        monkeypatch.setattr(dense, name, value)
    monkeypatch.setattr(dense, "_has_idle_vectors", lambda: True)


def layouts(n_rows, n_columns):
    return (
        torch.randn(n_rows, n_columns),
        torch.randn(n_columns, n_rows).T,
        torch.randn(n_rows, 2 * n_columns)[:, ::2],
    )


def test_a_convolution_is_the_product_in_any_layout(convolving):
    @given(sizes, sizes, sizes)
    def check(n_rows, depth, n_columns):
        for left in layouts(n_rows, depth):
            for right in layouts(depth, n_columns):
                assert dense.suits_convolution(left, right)
                expected = left @ right
                with torch.autocast("cpu", torch.bfloat16):
                    assert_close(dense.matmul(left, right), expected, atol=1e-4, rtol=0)

    check()


@pytest.mark.parametrize("n_rows", [9, 37])
def test_layers_and_the_loss_have_the_plain_gradients(convolving, monkeypatch, n_rows):
    layer, weight = Linear(7, 6), torch.randn(6, 5, requires_grad=True)
    rows = torch.randn(2 * n_rows, 7, requires_grad=True)

    def run(first, second):
        loss = InfoNCELoss(intra_view=True)(*second(first(rows).relu_(), weight).split(n_rows))
        return loss, torch.autograd.grad(loss, [rows, weight, *layer.parameters()])

    ours = run(layer, dense.linear)
    monkeypatch.setattr(dense, "_has_idle_vectors", lambda: False)
    assert_close(ours, run(lambda x: F.linear(x, layer.weight, layer.bias), torch.matmul))


def test_a_layer_has_a_second_derivative(convolving):
    rows, weight = (torch.randn(size, 6, requires_grad=True) for size in (9, 6))

    def penalised(multiply):
        (slope,) = torch.autograd.grad(multiply(rows, weight).sin().sum(), rows, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), [rows, weight])

    assert_close(penalised(dense.linear), penalised(torch.matmul), atol=1e-3, rtol=1e-4)


def test_a_large_sparse_product_goes_in_pieces(monkeypatch):
    matrix = sp.random_array((50, 30), density=0.1, format="csr", dtype="f", random_state=0)
    for module in (buffers, _sparse):
        monkeypatch.setattr(module, "LARGE_BYTES", 256)
    monkeypatch.setattr(_sparse, "_PIECE_BYTES", 7 * 4 * 8)
    rows = torch.randn(30, 8, requires_grad=True)
    ours = SparseMatrix.from_scipy(matrix, rows.device, rows.dtype) @ rows
    plain = torch.from_numpy(matrix.toarray()) @ rows
    assert not ours.untyped_storage().resizable()  # It is numpy's.
    assert_close(*([e, *torch.autograd.grad(e.square().sum(), rows)] for e in (ours, plain)))


def test_a_decomposition_goes_to_the_fit_s_device_if_it_fits_the_budget():
    matrix = sp.eye_array(100, dtype="f", format="csr")
    with workplace.working_on(torch.device("meta"), 10**5):
        devices = [for_products(matrix, width).values.device.type for width in (8, 128)]
    assert (*devices, for_products(matrix, 8).values.device.type) == ("meta", "cpu", "cpu")


@given(st.integers(0, 99))
def test_the_leading_eigenvectors_are_numpy_s(seed):
    axes = np.linalg.qr(np.random.default_rng(seed).standard_normal((30, 30))).Q
    expected = np.array([4, -3, 2, *[0.1] * 27])
    matrix = torch.from_numpy(axes * expected @ axes.T)
    values, vectors = leading_eigenvectors(
        matrix.__matmul__, (30, 3), n_rounds=4, n_products=2, like=matrix
    )
    assert_allclose(values, expected[:3])
    assert_allclose(np.abs(vectors.numpy().T @ axes[:, :3]), np.eye(3), atol=1e-6)


def test_columns_of_zeros_cost_the_join_no_direction():
    rows = np.random.default_rng(0).standard_normal((60, 3), np.float32).repeat(8, axis=1)
    with using_threads(1):
        axes = np.vstack(joining_axes([rows, np.zeros((60, 22), "f")], np.ones(2), 16))
    assert np.linalg.matrix_rank(rows @ axes[:24], tol=1e-3) == 3
