"""Strategies that change which negatives there are. They suit any objective with negatives."""

import torch
from torch import Tensor
from torch.nn import functional as F

from skgcl._utils.part import check_count
from skgcl._utils.random import rand
from skgcl.mining._base import Mining, Scorer


class Ring(Mining):
    """Keep only negatives that are neither too easy nor too hard (Wu et al., 2021).

    Each anchor ranks its true negatives from the least to the most similar, and keeps those
    between two percentiles: always at least one.

    Parameters
    ----------
    lower : float, default=50.0
        The percentile below which negatives are too easy.
    upper : float, default=95.0
        The percentile above which they are too hard, and likely of the anchor's own class.
    """

    def __init__(self, lower: float = 50.0, upper: float = 95.0) -> None:
        self.lower = lower
        self.upper = upper

    def _check_params(self) -> None:
        self._check_range("lower", 0, 100, ends="[)")
        self._check_range("upper", self.lower, 100, ends="(]")

    def mine(
        self, anchors: Tensor, samples: Tensor, scores: Tensor, negatives: Tensor, score: Scorer
    ) -> tuple[Tensor, Tensor]:
        """Return the scores, and the negatives inside the band."""
        order = scores.detach().masked_fill(~negatives, torch.inf).argsort(dim=1)
        counts = negatives.sum(dim=1, keepdim=True)
        # In whole numbers, since float32 would move an end that falls exactly on a rank.
        lower, upper = (round(each * 10**6) for each in (self.lower, self.upper))
        first, stop = counts * lower // 10**8, -(-counts * upper // 10**8)
        ranks = torch.arange(scores.shape[1], device=scores.device)
        in_band = (ranks >= first) & (ranks < stop.maximum(first + (counts > 0)))
        return scores, torch.empty_like(in_band).scatter_(1, order, in_band)


class HardMixing(Mining):
    r"""Add mixtures of each anchor's hardest negatives (Kalantidis et al., 2020).

    Of the :math:`2S` hardest, :math:`\alpha r_i + (1 - \alpha) r_{i+S}` makes :math:`S` new ones,
    with :math:`\alpha` uniform. Each is rescaled to the same mixture of its parents' lengths,
    which is 1 for InfoNCE.

    Parameters
    ----------
    n_mixed : int, default=16
        :math:`S`, or half of an anchor's negatives if that is fewer.
    """

    def __init__(self, n_mixed: int = 16) -> None:
        self.n_mixed = n_mixed

    def _check_params(self) -> None:
        check_count("HardMixing's n_mixed", self.n_mixed)

    def _values_per_anchor(self, width: int) -> int:
        return self.n_mixed * width

    def mine(
        self, anchors: Tensor, samples: Tensor, scores: Tensor, negatives: Tensor, score: Scorer
    ) -> tuple[Tensor, Tensor]:
        """Return the scores and negatives, each with a column for every mixture."""
        most = min(self.n_mixed, len(samples) // 2)
        hardest = scores.detach().masked_fill(~negatives, -torch.inf).topk(2 * most).indices
        counts = (negatives.sum(dim=1, keepdim=True) // 2).clamp(max=most)
        slots = torch.arange(most, device=scores.device)
        parents = hardest[:, :most], hardest.gather(1, slots + counts)
        alpha = rand(len(anchors), most, 1, dtype=scores.dtype, device=scores.device)

        def mix(rows: Tensor) -> Tensor:
            harder, easier = (F.embedding(parent, rows) for parent in parents)
            return torch.lerp(easier, harder, alpha)

        mixtures = F.normalize(mix(samples), dim=2) * mix(samples.norm(dim=1, keepdim=True))
        mixed_scores = score(anchors[:, None], mixtures)[:, 0]
        return torch.cat([scores, mixed_scores], 1), torch.cat([negatives, slots < counts], 1)
