import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgcl import GRACE
from skgcl.preprocessing import KNNGraph
from tests.helpers import quick

TRAIN, NEW = np.split(np.random.default_rng(0).normal(size=(50, 4)), [40])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_training_rows_form_the_symmetric_neighbour_graph(metric):
    expected = kneighbors_graph(TRAIN, 3, metric=metric).toarray()
    graph = KNNGraph(3, metric=metric).fit_transform(TRAIN).graph
    assert_array_equal(graph.adjacency.toarray(), np.maximum(expected, expected.T))
    assert_allclose(graph.features, TRAIN, rtol=1e-6)


def test_new_rows_hear_from_training_rows_and_are_heard_by_none():
    knn = KNNGraph(3).fit(TRAIN)
    nodes = knn.transform(np.vstack([NEW, TRAIN[7]]))
    assert nodes.positions.tolist() == [*range(40, 50), 7]
    adjacency = nodes.graph.adjacency.toarray()
    assert not adjacency[40:].any()
    nearest = np.linalg.norm(TRAIN - NEW[0], axis=1).argsort()[:3]
    assert set(adjacency[:, 40].nonzero()[0]) == set(nearest)
    assert_array_equal(adjacency[:40, :40], knn.graph_.adjacency.toarray())


def test_a_row_s_embedding_does_not_depend_on_its_batch(method):
    with pytest.warns(UserWarning, match="KNNGraph"):
        model = quick(method).fit(TRAIN)
    one_by_one = np.vstack([model.transform(row[None]) for row in NEW])
    assert_array_equal(model.transform(np.vstack([NEW, TRAIN]))[:10], one_by_one)


def test_equal_rows_share_a_node_and_sparse_rows_stay_sparse():
    knn = KNNGraph()
    nodes = knn.fit_transform(sp.csr_matrix([[1.0, 0], [0, 2], [1, 0]]))
    assert nodes.positions.tolist() == [0, 1, 0]
    assert sp.issparse(nodes.graph.features)
    assert knn.transform([[-0.0, 2], [3, 3]]).positions.tolist() == [1, 2]


def test_a_pandas_pipeline_keeps_the_index():
    frame = pd.DataFrame(TRAIN, index=[f"row{n}" for n in range(40)], columns=list("abcd"))
    pipe = make_pipeline(StandardScaler(), KNNGraph(), quick(GRACE)).set_output(transform="pandas")
    embedding = pipe.fit(frame[:30]).transform(frame[25:])
    assert embedding.index.equals(frame.index[25:])
    assert embedding.columns.tolist() == pipe.get_feature_names_out().tolist()


def test_a_failed_fit_leaves_it_unfitted():
    knn = KNNGraph(metric="nonsense")
    with pytest.raises(ValueError, match="nonsense"):
        knn.fit(TRAIN)
    with pytest.raises(NotFittedError):
        knn.transform(TRAIN)
