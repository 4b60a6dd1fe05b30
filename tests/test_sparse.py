"""Entries of sparse matrices and of their products, against the dense formulas."""

import numpy as np
import scipy.sparse as sp
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgcl._utils.sparse import entries, pieces, row_products


@given(st.integers(0, 999), st.sampled_from([0, 0.1, 0.9]))
def test_entries_and_row_products_follow_the_dense_formulas(seed, density):
    rng = np.random.default_rng(seed)
    left, right = rng.normal(size=(2, 7, 9)) * (rng.random((2, 7, 9)) < density)
    rows, others = rng.integers(7, size=(2, 40))
    weights, unsorted = rng.random((9, 2)), sp.csr_array(left[:, ::-1])[:, np.arange(9)[::-1]]
    assert_array_equal(entries(unsorted, rows, others + 2), left[rows, others + 2])
    found = row_products(unsorted, sp.csr_array(right), rows, others, weights)
    assert_allclose(found, left[rows] * right[others] @ weights, atol=1e-12)


def test_a_hub_s_row_is_not_listed_for_each_of_its_pairs(monkeypatch):
    star = sp.csr_array((np.ones(999), (np.zeros(999, int), np.arange(1, 1000))), (1000, 1000))
    star, listed, take = sp.csr_array(star + star.T), [], sp.csr_array.__getitem__

    def counting(matrix, key):
        listed.append((taken := take(matrix, key)).nnz)
        return taken

    monkeypatch.setattr(sp.csr_array, "__getitem__", counting)
    hub, leaves = np.zeros(50, int), np.arange(1, 51)
    assert not row_products(star, star, np.r_[hub, leaves], np.r_[leaves, hub]).any()
    assert sum(listed) == 100


def test_pieces_keep_to_their_limit():
    runs = pieces(np.array([2, 2, 9, 1, 1, 1]), 4)
    assert [each.tolist() for each in runs] == [[0, 1], [2], [3, 4, 5]]
