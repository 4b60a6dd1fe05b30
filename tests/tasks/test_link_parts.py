"""The parts of a link model, against their plain formulas."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from torch.nn import functional as F

from skgcl import FeaturePropagation, Graph, LinkPredictor
from skgcl._graph import record_of
from skgcl._runtime import seeded
from skgcl._samples import NodeSamples, PairSamples
from skgcl._tasks import Candidates, LinkType, Paths, are_links, link_model_of, singular_factors
from skgcl._tasks.links import _walk
from skgcl._tasks.links._batches import EdgeBatches, Folds
from skgcl._tasks.links._link_types import linked_sides
from skgcl._tasks.links._paths import BANDS
from skgcl._tasks.links._scorer import EdgeContrast, End, LinkScorer
from tests.helpers import BUYS, communities, graphs, shop_tables

CPU, NODES = torch.device("cpu"), LinkType(("node", "node"))
GRAPH = record_of(Graph.from_pyg(communities()))
SHOP = Graph.from_tables(*shop_tables(12))


@given(graphs(min_nodes=2))
def test_walks_are_products_of_the_adjacency(graph):
    paths, size = Paths.of(record_of(graph), NODES), graph.n_nodes
    listed = graph.adjacency.toarray() * (1 - np.eye(size)) > 0
    assert_array_equal(paths.links.toarray() > 0, listed)
    linked, links = (listed | listed.T).astype(float), paths.links.toarray()
    left, right = (np.maximum(links.sum(axis=axis), 1e-6) ** -0.5 for axis in (1, 0))
    normalized = left[:, None] * links * right
    expected = {
        paths.common_neighbors: linked * np.maximum(linked.sum(axis=0), 1) ** -0.5 @ linked,
        paths.three_hops: normalized @ normalized.T @ normalized,
    }
    sources, targets = np.indices((size, size)).reshape(2, -1)
    for walk, matrix in expected.items():
        assert_allclose(walk.between(np.arange(size), None).T, matrix, atol=1e-5)
        assert_allclose(
            walk.between(np.array([1]), np.array([1, 0]))[:, 0], matrix[1, [1, 0]], atol=1e-5
        )
        assert_allclose(walk.of_pairs(sources, targets), matrix.ravel(), atol=1e-5)


def test_loops_and_negative_edges_are_no_links():
    graph = Graph([[0, 0, 1], [0, 1, 2]], edge_weight=[1, -1, 1], directed=True)
    assert_array_equal(np.argwhere(Paths.of(record_of(graph), NODES).links.toarray()), [[1, 2]])


def test_paths_between_types_are_numbered_within_them():
    paths = Paths.of(record_of(SHOP), LinkType(("item", "brand")))
    assert_array_equal(paths.links.toarray() > 0, np.arange(12)[:, None] % 3 == np.arange(3))
    assert_array_equal(paths.degrees[1][:, 0], [4, 4, 4])
    assert_array_equal(paths.turned.links.toarray(), paths.links.toarray().T)
    assert not paths.share_neighbors


@pytest.mark.parametrize("shape", [(30, 12), (12, 30)])
def test_singular_factors_give_the_nearest_matrix_of_their_rank(shape):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(shape[0], 6)) * [9, 8, 7, 1, 1, 1] @ rng.normal(size=(6, shape[1]))
    u, s, vt = np.linalg.svd(matrix)
    left, right = singular_factors(sp.csr_array(matrix, dtype=np.float32), 3)
    assert_allclose(left @ right.T, u[:, :3] * s[:3] @ vt[:3], atol=0.01)
    assert not np.any(singular_factors(sp.csr_array(shape, dtype=np.float32), 3)[0])


@pytest.mark.parametrize(("directed", "count"), [(False, 1), (True, 2)])
def test_without_direction_both_orders_of_two_types_are_one_link(directed, count):
    buys = shop_tables(6)[0][BUYS]
    edges = {BUYS: buys, ("item", "is shown to", "user"): buys[["item", "user"]]}
    assert len(linked_sides(record_of(Graph.from_tables(edges, directed=directed)))) == count


def batches(seen):
    def embed(graph):
        seen.append(graph)
        return GRAPH.node_columns.values

    with seeded(0, CPU):
        loader = EdgeBatches(Folds(GRAPH, embed, CPU).of_any_edge([NODES.sides]), 10)
        return loader, list(loader)


def test_a_batch_s_positives_are_edges_that_its_signals_lack():
    loader, drawn = batches(seen := [])
    assert len(drawn) == len(loader)
    for batch in drawn:
        # So few nodes are all among the targets, in order.
        targets, columns = batch.hidden.numpy()
        positives = np.stack([batch.sample_index.numpy()[columns], targets])
        assert are_links(GRAPH, positives, None).all()
        rest = next(each for each in seen if not are_links(each, positives, None).any())
        assert_array_equal(batch.targets.degrees[:, 0], np.diff(rest.edges.indptr))
        targets, columns = batch.is_candidate.nonzero().numpy().T
        negatives = np.stack([batch.sample_index.numpy()[columns], targets])
        assert not are_links(GRAPH, negatives, None).any()
        assert (negatives[0] != negatives[1]).all()


def test_a_graph_without_links_is_refused():
    with pytest.raises(ValueError, match="no link to learn from"):
        LinkPredictor(FeaturePropagation()).fit(Graph([[0], [0]], np.eye(3)))


@torch.no_grad()
def test_the_loss_follows_its_formula():
    batch, scorer = batches([])[1][0], LinkScorer(is_symmetric=True)
    ends = scorer.prepare(batch.sources, 0), scorer.prepare(batch.targets, 1)
    scores, is_candidate = scorer(*ends, *batch.walks).numpy(), batch.is_candidate.numpy()
    scores += (batch.source_offsets + batch.target_offsets).numpy()
    targets, sources = batch.hidden.numpy()
    by_source = []
    for source in np.unique(sources):
        rivals = logsumexp(scores[is_candidate[:, source], source])
        by_source.append(
            np.logaddexp(0, rivals - scores[targets[sources == source], source]).mean()
        )
    odds = scores - 2
    logistic = (
        np.logaddexp(0, -odds[targets, sources]).mean() + np.logaddexp(0, odds[is_candidate]).mean()
    )
    assert float(EdgeContrast([scorer])(batch)) == pytest.approx(
        np.mean(by_source) + logistic / 2, 1e-4
    )


@pytest.mark.parametrize("sides", [("user", "item"), ("item", "user")])
@torch.no_grad()
def test_a_block_of_scores_is_each_pair_s_score(sides):
    predictor = LinkPredictor(FeaturePropagation(), max_epochs=1, random_state=0).fit(SHOP)
    model, (sources, targets) = (
        link_model_of(predictor),
        (SHOP.nodes.of_type(each) for each in sides),
    )
    rows, columns = np.indices((12, 12)).reshape(2, -1)
    pairs = PairSamples.of(SHOP.pairs(sources[rows], targets[columns]))
    block = model.ranker(pairs.graph, LinkType(sides)).of_sources(np.arange(12))
    assert_allclose(block.ravel(), model.score_pairs(pairs), atol=1e-4)
    with pytest.raises(ValueError, match="joins the types"):
        model.ranker(pairs.graph, LinkType(("user", "brand")))


def test_candidates_leave_out_known_edges_and_rank_the_rest():
    candidates = Candidates.of(NodeSamples.of(SHOP.nodes.of_type("user")), None)
    assert candidates.link.sides == ("user", "item")
    _, best = candidates.best(
        lambda own: -torch.arange(12.0).repeat(len(own), 1), np.array([0, 2]), 2
    )
    assert best.tolist() == [[1, 2], [0, 3]]
    with pytest.raises(ValueError, match="Say which to recommend"):
        Candidates.of(NodeSamples.of(SHOP.nodes.of_type("item")), None)


@pytest.mark.parametrize("path_cost", [0, 10**9], ids=["path by path", "whole columns"])
@pytest.mark.parametrize("has_last", [False, True])
def test_either_way_of_walking_gives_the_product_on_the_device(path_cost, has_last, monkeypatch):
    monkeypatch.setattr(_walk, "_PATH_COST", path_cost)
    first, second, last = (
        sp.random_array((400, 400), density=0.002, format="csr", dtype="f", random_state=seed)
        for seed in range(3)
    )
    walk, sources = _walk.Walk([first, second], last if has_last else None), np.arange(300)
    expected = (first @ second @ (last.T if has_last else sp.eye_array(400))).toarray()[sources].T
    for targets in (None, np.arange(400)[::-3]):
        own = expected if targets is None else expected[targets]
        assert_allclose(walk.between(sources, targets), own, atol=1e-6)
        simulated = walk.between(sources, targets, torch.device("meta"))
        assert (simulated.device.type, simulated.shape) == ("meta", own.shape)


def test_the_scores_have_the_gradients_of_their_formula():
    batch, scorer = batches([])[1][0], LinkScorer(False, ["filter"]).double()
    for weights in scorer.parameters():
        weights.data += 0.1 * torch.randn_like(weights)
    ends = [End(*(each.double() for each in end[:3])) for end in (batch.sources, batch.targets)]
    two, three, filtered = torch.rand(3, *batch.is_candidate.shape, dtype=torch.float64)
    one, other = scorer.prepare(ends[0], 0), scorer.prepare(ends[1], 1)
    both = other.scales.T[:, :, None] * one.scales.T[:, None]
    bands = scorer.bands.repeat_interleave(torch.tensor(np.diff(BANDS, prepend=0)))
    far = both[2] * (ends[1].spectrum * bands @ ends[0].spectrum.T + three)
    plain = (
        both[0] * (F.normalize(ends[1].rows) @ F.normalize(ends[0].rows).T)
        + scorer.weights[0] * (both[1] * two).log1p()
        + scorer.weights[1] * far.relu().log1p()
        + scorer.filter_weights[0] * (both[3] * filtered).asinh()
        + (one.bias + other.bias[:, None])
    )
    learnt = [each for each in scorer.parameters() if each is not scorer.calibration]
    torch.testing.assert_close(
        *(
            [scores, *torch.autograd.grad(scores.sin().sum(), learnt, retain_graph=True)]
            for scores in (scorer(one, other, two, three, filtered), plain)
        )
    )
