"""The walks of the classic recommenders, against their plain formulas."""

from itertools import combinations

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import normalize

from skgcl._tasks.links import _filters
from skgcl._tasks.links._scorer import mean_by_owner, signed_log

seeds = given(st.integers(0, 999))
quickly = settings(max_examples=8, derandomize=True, deadline=None)


def some_links(seed, shape=(14, 9), density=0.3):
    return (np.random.default_rng(seed).random(shape) < density).astype(np.float32)


def assert_walks(walks, expected, where=True):
    """Compare every way of reading a filter with a matrix."""
    for walk, matrix, mask in zip(
        walks, (expected, expected.T), (where, np.transpose(where)), strict=True
    ):
        sources, targets = map(np.arange, matrix.shape)
        pairs = walk.of_pairs(*np.indices(matrix.shape).reshape(2, -1)).reshape(matrix.shape)
        for found in (
            walk.between(sources, None).T,
            walk.between(sources, targets[::-1]).T.flip(1),
            pairs,
        ):
            assert_allclose(found.numpy() * mask, matrix * mask, atol=2e-5)


@quickly
@seeds
@pytest.mark.parametrize("n_predictors", [4, 99])
def test_each_target_is_regressed_on_the_busiest_others(n_predictors, seed):
    links = some_links(seed)
    busiest = np.argsort(-links.sum(axis=0), kind="stable")[
        : min(n_predictors, links.any(axis=0).sum())
    ]
    penalty, columns = 4 * links.sum(axis=0)[busiest].mean(), []
    for target, column in enumerate(links.T):
        others = links[:, chosen := busiest[busiest != target]]
        weights = np.linalg.solve(
            others.T @ others + penalty * np.eye(len(chosen)), others.T @ column
        )
        columns.append(normalize(links)[:, chosen] @ weights)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_filters, "_MAX_PREDICTORS", n_predictors)
        walks = _filters.ridge_filter(sp.csr_array(links), np.arange(9))
    assert_walks(walks, np.column_stack(columns), links == 0)
    source = links.sum(axis=1).argmax()
    visitor = walks[0].of_visitors(sp.csr_array(links[[source]]), None)
    assert_allclose(visitor, walks[0].between(np.array([source]), None), atol=1e-6)


def test_the_regression_holds_a_bounded_number_of_entries(monkeypatch):
    monkeypatch.setattr(_filters, "_MAX_ENTRIES", 2000)
    forth, _ = _filters.ridge_filter(sp.csr_array(some_links(0, (50, 400))), np.arange(400))
    assert forth.last.shape == (400, 4)


@quickly
@seeds
def test_the_item_filter_follows_three_hops(seed):
    links = some_links(seed)
    scaled = links / np.sqrt(np.outer(*(links.sum(axis=axis).clip(min=1) for axis in (1, 0))))
    assert_walks(_filters.item_filter(sp.csr_array(links)), scaled @ scaled.T @ scaled)


@quickly
@seeds
@pytest.mark.parametrize(
    ("form", "width"), [(np.asarray, 5), (sp.csr_array, 5), (sp.csr_array, 9000)]
)
def test_the_content_filter_adds_up_likeness_to_past_targets(form, width, seed):
    links, columns = some_links(seed), np.zeros((9, width), np.float32)
    columns[:, :5] = some_links(seed + 1, (9, 5), 0.5) * np.arange(-2, 3)
    walks = _filters.content_filter(sp.csr_array(links), form(columns))
    assert_walks(walks, links @ columns @ columns.T)


@quickly
@seeds
def test_column_pairs_are_the_products_of_a_row_s_largest_entries(seed):
    columns = some_links(seed, (7, 10), 0.7) * np.random.default_rng(seed).normal(size=(7, 10))
    largest = columns * (np.abs(columns).argsort().argsort() >= 4)
    pairs = normalize(np.column_stack([a * b for a, b in combinations(largest.T, 2)]))
    found, others = _filters.column_pairs(columns), 1 - np.eye(7)
    assert_allclose((found @ found.T).toarray() * others, pairs @ pairs.T * others, atol=1e-6)


@quickly
@seeds
def test_a_visitor_s_paths_start_as_those_of_a_source_that_has_joined(seed):
    links, basket = some_links(seed), np.eye(9, dtype=np.float32)[[1, 4, 5]].sum(axis=0)
    scaled = links / np.sqrt(np.outer(*(links.sum(axis=a).clip(min=1) for a in (1, 0))))
    first = basket / np.sqrt(3 * (links.sum(axis=0) + 1))
    found = _filters.item_filter(sp.csr_array(links))[0].of_visitors(sp.csr_array([basket]), None)
    assert_allclose(found[:, 0], first @ scaled.T @ scaled, atol=1e-6)


def test_the_compression_and_the_soft_minimum_are_the_plain_formulas():
    values = torch.tensor([-1e4, -2.0, 0.0, 0.3, 50.0])
    assert_allclose(signed_log(values), values.asinh(), rtol=1e-6)
    losses, owners, shares = torch.tensor([1.0, 9.0, 4.0]), torch.tensor([2, 2, 0]), [1, 1, 2]
    assert mean_by_owner(losses, owners, 9, 0) == pytest.approx(4.5)
    soft = -5 * np.log(np.average(np.exp(-losses.numpy() / 5), weights=shares))
    assert mean_by_owner(losses, owners, 9, 0.2) == pytest.approx(soft)
