"""The Jensen-Shannon objective."""

import torch
from torch import Tensor
from torch.nn import functional as F

from skgcl.mining import Debiased
from skgcl.mining._internal import corrected_mean, negative_weights
from skgcl.objectives._pairs import PairObjective, as_weights, masked_mean


class JSDLoss(PairObjective):
    r"""Classify pairs as positive or negative, by their inner product :math:`s`.

    .. math:: \mathrm{mean}\,\mathrm{softplus}(-s^+) + \mathrm{mean}\,\mathrm{softplus}(s^-)

    Both means are taken for each anchor. With as many negatives as positives, this is twice DGI's
    binary cross-entropy.

    Parameters
    ----------
    intra_view : bool, default=False
        Whether the other rows of the anchor's own view are negatives too.
    mining : Mining, optional
        Any strategy of :mod:`skgcl.mining`.

    Examples
    --------
    >>> import torch
    >>> from skgcl.objectives import JSDLoss
    >>> JSDLoss()(torch.zeros(3, 2), torch.zeros(3, 2))
    tensor(1.3863)
    """

    _takes_reweighting = True

    def anchor_losses(self, scores: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        """Return each anchor's two means, added."""
        if not isinstance(self.mining, Debiased):
            # No pair is of both kinds, so one pass with the positives' signs flipped serves both.
            pulls, pushes = (as_weights(mask, scores.dtype) for mask in (positives, negatives))
            losses = F.softplus(scores * (pushes - pulls))
            pulls, pushes = (each.div_(each.sum(1, True).clamp(min=1)) for each in (pulls, pushes))
            return torch.linalg.vecdot(losses, pulls.add_(pushes))
        if_negative = F.softplus(scores)
        weighted = (negative_weights(self.mining, scores, negatives) * if_negative).sum(dim=1)
        repulsion = corrected_mean(self.mining, weighted, masked_mean(if_negative, positives))
        return masked_mean(F.softplus(-scores), positives) + repulsion
