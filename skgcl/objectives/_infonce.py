"""The InfoNCE objective."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from skgcl.mining import Debiased, Mining
from skgcl.mining._internal import log_mass
from skgcl.objectives._base import unit_rows
from skgcl.objectives._logsumexp import across_views, within_view
from skgcl.objectives._pairs import PairObjective, masked_mean


class InfoNCELoss(PairObjective):
    r"""Tell each anchor's positive from its negatives, by cosine similarity :math:`s`.

    .. math:: -\log \frac{e^{s^+ / \tau}}{e^{s^+ / \tau} + \sum_j e^{s_j^- / \tau}}

    The loss is exact, and its memory grows with the number of rows, not with its square. With
    several positives, each is scored on its own against the negatives.

    Parameters
    ----------
    tau : float, default=0.5
        The temperature.
    intra_view : bool, default=False
        Whether the other rows of the anchor's own view are negatives too, as in GRACE.
    decoupled : bool, default=False
        Whether the positive is left out of the denominator, as in GraphCL.
    mining : Mining, optional
        Any strategy of :mod:`skgcl.mining`.

    Examples
    --------
    >>> import torch
    >>> from skgcl.objectives import InfoNCELoss
    >>> InfoNCELoss(tau=1.0)(torch.eye(2), torch.eye(2))
    tensor(0.3133)
    """

    _takes_reweighting = True

    def __init__(
        self,
        tau: float = 0.5,
        *,
        intra_view: bool = False,
        decoupled: bool = False,
        mining: Mining | None = None,
    ) -> None:
        super().__init__(intra_view=intra_view, mining=mining)
        self.tau = tau
        self.decoupled = decoupled

    def _check_params(self) -> None:
        super()._check_params()
        self._check_range("tau", 0, ends="()")

    def _prepare(self, embeddings: Tensor) -> Tensor:
        # Half precision would overflow in the sums of exponentials.
        return unit_rows(embeddings.to(torch.promote_types(embeddings.dtype, torch.float32)))

    def _paired_loss(self, first: Tensor, second: Tensor) -> Tensor:
        if self.mining is not None and not isinstance(self.mining, Debiased):
            return super()._paired_loss(first, second)  # Choosing negatives needs whole rows.

        def log_sum(power: float) -> Tensor:
            scale = power / self.tau
            sums = torch.stack(across_views(first, second, scale))
            if not self.intra_view:
                return sums
            return sums.logaddexp(torch.stack([within_view(own, scale) for own in (first, second)]))

        count = first.new_full((), (len(first) - 1) * (2 if self.intra_view else 1))
        return self._losses(torch.linalg.vecdot(first, second) / self.tau, log_sum, count).mean()

    def anchor_losses(self, scores: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        """Return each anchor's mean loss over its positives."""
        logits = scores / self.tau

        def log_sum(power: float) -> Tensor:
            # A finite floor, so that an anchor without negatives has a gradient of 0 and not NaN.
            floor = -power / self.tau - 50
            return (power * logits).masked_fill(~negatives, floor).logsumexp(dim=1, keepdim=True)

        count = negatives.sum(dim=1, keepdim=True).to(scores.dtype)
        return masked_mean(self._losses(logits, log_sum, count), positives)

    def _losses(
        self, positive_logits: Tensor, log_sum: Callable[[float], Tensor], count: Tensor
    ) -> Tensor:
        """Score positives, given ``log sum exp(power * logit)`` over `count` negatives."""
        if isinstance(self.mining, Debiased):
            log_negatives = log_mass(self.mining, log_sum, positive_logits, count, self.tau)
        else:
            log_negatives = log_sum(1)
        margins = log_negatives - positive_logits
        return margins if self.decoupled else F.softplus(margins)
