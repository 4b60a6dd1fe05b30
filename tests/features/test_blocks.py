"""The list of blocks that an encoder's input is made of."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgcl import Graph
from skgcl._columns import to_dense
from skgcl._features import CommunityInput, EdgeWeighting, FeatureInput, InputEncoding
from skgcl._graph import record_of
from tests.helpers import communities, ring

DATA = communities()


def learnt(has_features, structure, relations=False):
    graph = record_of(Graph(DATA.edge_index, DATA.x if has_features else None))
    return graph, InputEncoding.learn(graph, "auto", False, structure, "log", relations)


def columns(encoding, graph):
    return to_dense(encoding.node_columns(graph).matrix)


CASES = [
    (True, "degree", False, "features", "features"),
    (True, "roles", False, "features roles", "features"),
    (True, "both", True, "features communities roles profiles", "features profiles"),
    (False, "degree", True, "degree profiles", "degree profiles"),
    (False, "roles", False, "degree", "degree"),
    (False, "communities", False, "communities", "communities"),
    (False, "both", False, "communities roles", "roles"),
]


@pytest.mark.parametrize(("has_features", "structure", "relations", "names", "plain"), CASES)
def test_each_block_fills_its_named_slice(has_features, structure, relations, names, plain):
    graph, encoding = learnt(has_features, structure, relations)
    assert list(encoding.slices) == names.split()
    assert list(encoding.plain().slices) == plain.split()
    assert encoding.has_features == has_features
    own = [columns(encoding.only(block), graph) for block in encoding.blocks]
    whole = columns(encoding, graph)
    assert_array_equal(whole, np.hstack(own))
    for rows, where in zip(own, encoding.slices.values(), strict=True):
        assert_array_equal(whole[:, where], rows)
    assert whole.shape[1] == encoding.width


def test_beside_communities_the_other_blocks_have_half_their_length():
    graph, encoding = learnt(True, "both")
    whole = columns(encoding, graph)
    lengths = {
        n: np.sqrt((whole[:, s] ** 2).sum(axis=1).mean()) for n, s in encoding.slices.items()
    }
    assert lengths == pytest.approx({"features": 0.5, "communities": 1, "roles": 0.5}, abs=0.02)
    assert_allclose(columns(encoding.plain(), graph).std(axis=0), 1, atol=1e-4)
    assert encoding.structure == "both"


def test_growing_changes_only_the_communities_of_a_copy():
    _, encoding = learnt(True, "communities")
    edges = np.hstack([DATA.edge_index, [[0], [60]]])
    grown = encoding.grown(record_of(Graph(edges, np.vstack([DATA.x, DATA.x[:1]]))))
    assert grown.find(FeatureInput) is encoding.find(FeatureInput)
    assert [len(e.find(CommunityInput).communities.ids) for e in (encoding, grown)] == [60, 61]


def test_without_relations_a_weight_counts_by_its_size():
    graph = record_of(Graph(ring(3), edge_weight=[-2, 2, 2 * np.e], directed=True))
    weighting = EdgeWeighting.learn(graph, "log", relations=False)
    assert_allclose(np.sort(weighting.transform(graph).edge_weight), [1, 1, 2], rtol=1e-6)
    assert weighting.edge_scales(graph) is None


def test_with_relations_each_direction_has_its_scales():
    graph = record_of(Graph([[0], [1]], directed=True))
    weighting = EdgeWeighting.learn(graph, None, relations=True)
    assert_array_equal(weighting.transform(graph).adjacency.toarray(), [[0, 1], [1, 0]])
    scales, rows = weighting.edge_scales(graph)
    assert np.linalg.matrix_rank(scales[rows]) == 2
