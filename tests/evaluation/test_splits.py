import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_validate
from torch_geometric.data import Batch, Data

from skgcl.evaluation import Splits, from_pyg_split, random_split
from tests.helpers import communities, small_graphs


@given(st.integers(20, 3000), st.integers(0, 99))
def test_ten_disjoint_seeded_splits_of_10_10_80(n_samples, seed):
    splits = random_split(n_samples, random_state=seed)
    assert len({np.concatenate(split).tobytes() for split in splits}) == len(splits) == 10
    for split in splits:
        assert sorted(np.concatenate(split)) == list(range(n_samples))
        assert list(map(len, split)) == pytest.approx(np.array([1, 1, 8]) * n_samples / 10, abs=1)
    assert_array_equal(splits[9].test, random_split(n_samples, random_state=seed)[9].test)


def test_samples_are_counted_in_any_input(graph):
    inputs = (graph, graph.nodes, communities(), Batch.from_data_list(small_graphs(60)[0]))
    assert {random_split(X).n_samples for X in inputs} == {60}


def test_as_cv_it_never_touches_a_test_label():
    splits, y = random_split(50, 1), np.ones(50)
    y[splits[0].test] = np.nan
    result = cross_validate(DummyRegressor(), y[:, None], y, cv=splits, return_indices=True)
    assert_array_equal(result["indices"]["test"][0], splits[0].valid)
    with pytest.raises(ValueError, match="made for 50 samples, but X has 49"):
        next(splits.split(y[1:]))


def test_pyg_masks_with_a_column_per_split():
    eye = torch.eye(5, dtype=torch.bool)
    data = Data(train_mask=eye[:, :2], val_mask=eye[:, 2:4], test_mask=eye[4])
    assert np.array(list(from_pyg_split(data)))[..., 0].tolist() == [[0, 2, 4], [1, 3, 4]]
    assert len(from_pyg_split(Data(train_mask=eye[0], val_mask=eye[1], test_mask=eye[2]))) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: random_split(3), "0 for training"),
        (lambda: random_split(100, train_size=0.5), "-30 for validation"),
        (lambda: from_pyg_split(Data()), "no train_mask"),
        (lambda: Splits([([0], [1], [1])], 3), "Sample 1 occurs twice"),
        (lambda: Splits([([0], [1], [3])], 3), "test part"),
        (lambda: Splits([{"train": [0], "test": [1]}], 3), "has 2 of these"),
    ],
)
def test_bad_splits_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
