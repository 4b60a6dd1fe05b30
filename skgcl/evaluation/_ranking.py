"""Recall, NDCG and reciprocal rank of full lists. Ties count as if in random order."""

import numpy as np
import scipy.sparse as sp
import torch

from skgcl._tasks import BlockScores, Candidates


@torch.no_grad()
def ranking_metrics(
    candidates: Candidates, score: BlockScores, truths: list[sp.csr_array], k: int
) -> list[np.ndarray]:
    """For each set of true links, return the three metrics of each source that has any."""
    # Lists of floats: small arrays kept between large blocks would fragment the heap.
    results: list[list[list[float]]] = [[] for _ in truths]
    wanted = np.flatnonzero(sum(np.diff(each.indptr) for each in truths))
    for sources, scores in candidates.blocks(score, wanted):
        for own, true in zip(results, truths, strict=True):
            if (chosen := np.flatnonzero(np.diff(true.indptr)[sources])).size:
                some = scores if len(chosen) == len(sources) else scores[chosen]
                own += _metrics(some.cpu(), true[sources[chosen]], k).tolist()
    return [np.reshape(each, (-1, 3)) for each in results]


def _metrics(scores: torch.Tensor, true: sp.csr_array, k: int) -> np.ndarray:
    rows, columns = true.nonzero()
    size, gains = min(k, scores.shape[1]), np.append(0, np.cumsum(1 / np.log2(np.arange(k) + 2)))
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
        (compare(scores.numpy(), first[:, None])).sum(axis=1) for compare in (np.greater, np.equal)
    )
    return np.column_stack([recall, ndcg, np.isfinite(first) / (n_above + (n_equal + 1) / 2)])
