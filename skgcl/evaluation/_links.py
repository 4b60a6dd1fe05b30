"""Scoring predicted links and recommendations, beside what needs no training."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from sklearn.base import clone
from sklearn.metrics import average_precision_score, roc_auc_score

from skgcl._graph import are_linked, record_of
from skgcl._samples import PairSamples
from skgcl._tasks import BlockScores, Candidates, Paths, Walk, link_model_of, singular_factors
from skgcl._utils.messages import warn
from skgcl._utils.part import check_count
from skgcl.data import Nodes, Pairs
from skgcl.evaluation._edge_split import EdgeSplit
from skgcl.evaluation._non_edges import non_edges

_SVD_RANK = 64


class _Contender(NamedTuple):
    of_pairs: Callable[[np.ndarray, np.ndarray], Any]
    of_sources: BlockScores


def link_evaluation(estimator: Any, held_out: EdgeSplit | Pairs, *, k: int = 20) -> pd.DataFrame:
    """Score a link predictor beside popularity, Adamic-Adar, SVD and the item-item filter.

    ROC-AUC and average precision tell the held-out edges from as many non-edges. For the other
    metrics, each source ranks all targets that it has no edge to, and the sources are averaged.

    Parameters
    ----------
    estimator : LinkPredictor or None
        Unless it is fitted, a clone is fitted on the graph of the pairs. None gives the baselines.
    held_out : EdgeSplit or Pairs
        A split, whose test part is scored, or true edges on a graph that lacks them.
    k : int, default=20
        The length of the lists for recall and NDCG.

    Returns
    -------
    DataFrame
        A row for each method, with ``roc_auc``, ``average_precision``, ``recall@k``, ``ndcg@k`` and
        ``mrr``, the mean reciprocal rank of a source's first hit.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.evaluation import link_evaluation, split_edges
    >>> link_evaluation(None, split_edges(nx.les_miserables_graph())).index.tolist()
    ['popularity', 'Adamic-Adar', 'SVD', 'item-item']
    """
    check_count("k", k)
    X, y = _labelled(held_out)
    samples = PairSamples.of(X)
    graph, ends = samples.graph, samples.ends
    if estimator is not None and not hasattr(estimator, "estimator_"):
        estimator = clone(estimator).fit(X.graph)
    types = graph.type_codes[ends]
    scores: dict[str, np.ndarray] = {}
    ranked: dict[str, list[np.ndarray]] = {}
    for one, other in np.unique(types, axis=1).T:
        sides = graph.node_types[one], graph.node_types[other]
        chosen, candidates = (
            (types[0] == one) & (types[1] == other),
            Candidates.between(graph, sides),
        )
        sources = np.searchsorted(candidates.sources, ends[0, chosen])
        targets = np.searchsorted(candidates.targets, ends[1, chosen])
        is_edge = y[chosen] == 1
        true = sp.csr_array(
            (is_edge[is_edge], (sources[is_edge], targets[is_edge])), candidates.known.shape
        )
        if one == other and not graph.is_directed:
            true = sp.csr_array(true + true.T)
        contenders = _baselines(Paths.of(graph, sides))
        if estimator is not None:
            model = link_model_of(estimator)
            own = model.score_pairs(samples.take(np.flatnonzero(chosen)))
            contenders[type(estimator).__name__] = _Contender(
                lambda *_, own=own: own, model.block_scores(graph, sides)
            )
        for name, contender in contenders.items():
            scores.setdefault(name, np.empty(len(y)))[chosen] = contender.of_pairs(sources, targets)
            ranked.setdefault(name, []).extend(_ranking(candidates, contender.of_sources, true, k))
    table = {
        name: [
            roc_auc_score(y, own),
            average_precision_score(y, own),
            *np.vstack(ranked[name]).mean(axis=0),
        ]
        for name, own in scores.items()
    }
    columns = ["roc_auc", "average_precision", f"recall@{k}", f"ndcg@{k}", "mrr"]
    return pd.DataFrame.from_dict(table, orient="index", columns=columns)


def _labelled(held_out: Any) -> tuple[Pairs, np.ndarray]:
    if isinstance(held_out, EdgeSplit):
        return held_out.X_test, held_out.y_test
    if not isinstance(held_out, Pairs) or not len(held_out):
        raise ValueError(
            f"held_out is {held_out!r:.80}, which holds no pairs. Pass split_edges(graph), or "
            "graph.pairs(sources, targets) of true edges that the graph lacks."
        )
    graph, ends = held_out.graph, held_out.positions.T
    if (known := are_linked(record_of(graph), ends)).any():
        warn(
            f"{known.sum()} of the {len(known)} held-out pairs are edges of their graph, such as "
            f"{held_out[known].ids[0]}, so the scores are false. Build the graph without them."
        )
    sources, targets = np.hstack(
        [ends, non_edges(record_of(graph), ends, False, np.random.RandomState(0), ends)]
    )
    return Pairs(Nodes(graph, sources), Nodes(graph, targets)), np.repeat([1, 0], len(known))


def _baselines(paths: Paths) -> dict[str, _Contender]:
    def of_walk(walk: Walk) -> _Contender:
        return _Contender(walk.of_pairs, lambda sources: walk.between(sources, None).T.contiguous())

    def of_factors(*factors: np.ndarray) -> _Contender:
        left, right = map(torch.from_numpy, factors)
        return _Contender(
            lambda u, v: torch.linalg.vecdot(left[u], right[v]), lambda u: left[u] @ right.T
        )

    plain = replace(paths, links=(paths.links != 0).astype(np.float32))
    degrees = np.maximum(np.diff(plain.neighbors.indptr), 2)
    adamic_adar = plain.two_hops(1 / np.log(degrees))
    if not plain.share_neighbors:  # Between two types, the shortest paths have two nodes inside.
        weights = [
            sp.diags_array(1 / np.log(degrees[each]), dtype=np.float32)
            for each in (plain.sources, plain.targets)
        ]
        back = plain.links.T.tocsr()
        adamic_adar = Walk([plain.links @ weights[1], back @ weights[0]], back)
    return {
        "popularity": of_factors(*(each[:, :1] + 1 for each in plain.degrees)),
        "Adamic-Adar": of_walk(adamic_adar),
        "SVD": of_factors(*singular_factors(plain.links, _SVD_RANK)),
        "item-item": of_walk(Walk([plain.links, plain.transposed], plain.transposed)),
    }


@torch.no_grad()
def _ranking(
    candidates: Candidates, score: BlockScores, true: sp.csr_array, k: int
) -> list[np.ndarray]:
    """Return each source's recall, NDCG and reciprocal rank. Ties count as if in random order."""
    results, discounts = [], 1 / np.log2(np.arange(k) + 2)
    gains = np.append(0, discounts.cumsum())
    for sources, scores in candidates.blocks(score, np.flatnonzero(np.diff(true.indptr))):
        rows, columns = true[sources].nonzero()
        scores, size = scores.cpu(), min(k, scores.shape[1])
        own, best = scores.numpy()[rows, columns], scores.topk(size).values.numpy()
        above, last = (best[rows] > own[:, None]).sum(axis=1), best[:, -1]
        n_tied = (best[rows] == own[:, None]).sum(axis=1)
        n_all_tied = np.where(
            own == last[rows], (scores.numpy() == last[:, None]).sum(axis=1)[rows], n_tied
        )
        shares = np.isfinite(own) / np.maximum(n_all_tied, 1)
        counts = np.bincount(rows)
        recall = np.bincount(rows, shares * n_tied) / counts
        ndcg = (
            np.bincount(rows, shares * (gains[above + n_tied] - gains[above]))
            / gains[np.minimum(counts, k)]
        )
        first = np.maximum.reduceat(own, np.append(0, counts.cumsum()[:-1]))
        n_above, n_equal = (
            (compare(scores.numpy(), first[:, None])).sum(axis=1)
            for compare in (np.greater, np.equal)
        )
        results.append(
            np.column_stack([recall, ndcg, np.isfinite(first) / (n_above + (n_equal + 1) / 2)])
        )
    return results
