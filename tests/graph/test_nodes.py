import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from skgcl import Graph

IDS = ["007", "7", "NA", 7]


@pytest.fixture
def nodes():
    return Graph([[0], [1]], node_ids=IDS).nodes


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ([3, 0, 0], [3, 0, 0]),
        (-1, [3]),
        (slice(1, None, 2), [1, 3]),
        (torch.tensor([True, False, False, True]), [0, 3]),
        (pd.Series([2, 1]), [2, 1]),
        ((np.array([2]), Ellipsis), [2]),
        ([], []),
    ],
)
def test_indexing(nodes, key, expected):
    chosen = nodes[key]
    assert chosen.positions.tolist() == expected
    assert chosen.ids.tolist() == [IDS[position] for position in expected]
    assert chosen.shape == (len(expected),)
    assert chosen.graph is nodes.graph


def test_ids_stay_distinct_and_in_the_order_asked(nodes):
    assert nodes.loc[[7, "NA", "7", "007"]].positions.tolist() == [3, 2, 1, 0]
    assert nodes[[1, 1, 0]].loc["007"].positions.tolist() == [0]


def test_unknown_ids_and_positions_are_errors(nodes):
    with pytest.raises(KeyError, match="'07'"):
        nodes.loc[["7", "07"]]
    with pytest.raises(KeyError, match="'NA'"):
        nodes[:2].loc[["NA"]]
    with pytest.raises(IndexError, match=r"nodes\.loc"):
        nodes[["7"]]
    with pytest.raises(IndexError):
        nodes[[4]]


def test_nodes_split_with_their_labels(graph):
    train, test, train_labels, _ = train_test_split(graph.nodes, np.arange(60), random_state=0)
    assert train.positions.tolist() == train_labels.tolist()
    assert len(test) == 15


def test_a_classifier_given_nodes_says_what_is_missing(graph, labels):
    with pytest.raises(TypeError, match="Put an skgcl estimator before"):
        LogisticRegression().fit(graph.nodes, labels)
