import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from skgcl import Graph
from skgcl.datasets import make_shop


@pytest.mark.parametrize("size", [8, 600])
def test_the_tables_fit_together_and_a_seed_repeats_them(size):
    customers, friends, products, orders = tables = make_shop(size)
    for one, other in zip(tables, make_shop(size), strict=True):
        assert_frame_equal(one, other)
    assert not orders.equals(make_shop(size, random_state=1)[3])
    assert Graph.from_pandas(friends, customers, label="subscribed").n_nodes == size
    nodes = {"customer": customers, "product": products}
    assert Graph.from_pandas(orders, nodes, bipartite=True, time="date").n_nodes == size + 120
    assert orders["date"].is_monotonic_increasing
    assert {*orders["date"].dt.year} == {2024}


def test_friends_tend_to_share_the_label():
    customers, friends, *_ = make_shop()
    labels = customers.set_index("customer")["subscribed"]
    assert np.mean(labels[friends["source"]].array == labels[friends["target"]].array) > 0.58
