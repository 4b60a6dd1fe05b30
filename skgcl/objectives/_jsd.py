"""The Jensen-Shannon objective."""

from torch import Tensor
from torch.nn import functional as F

from skgcl.objectives._pairs import PairObjective, masked_mean


class JSDLoss(PairObjective):
    r"""Classify pairs as positive or negative, by their inner product :math:`s`.

    .. math:: \mathrm{mean}\,\mathrm{softplus}(-s^+) + \mathrm{mean}\,\mathrm{softplus}(s^-)

    Both means are taken for each anchor. With as many negatives as positives, this is twice DGI's
    binary cross-entropy.

    Parameters
    ----------
    intra_view : bool, default=False
        Whether the other rows of the anchor's own view are negatives too.

    Examples
    --------
    >>> import torch
    >>> from skgcl.objectives import JSDLoss
    >>> JSDLoss()(torch.zeros(3, 2), torch.zeros(3, 2))
    tensor(1.3863)
    """

    def __init__(self, *, intra_view: bool = False) -> None:
        super().__init__()
        self.intra_view = intra_view

    def _anchor_losses(
        self, anchors: Tensor, samples: Tensor, positives: Tensor, negatives: Tensor
    ) -> Tensor:
        scores = anchors @ samples.T
        return masked_mean(F.softplus(-scores), positives) + masked_mean(
            F.softplus(scores), negatives
        )
