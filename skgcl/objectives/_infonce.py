"""The InfoNCE objective."""

import torch
from torch import Tensor
from torch.nn import functional as F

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

    Examples
    --------
    >>> import torch
    >>> from skgcl.objectives import InfoNCELoss
    >>> InfoNCELoss(tau=1.0)(torch.eye(2), torch.eye(2))
    tensor(0.3133)
    """

    def __init__(
        self, tau: float = 0.5, *, intra_view: bool = False, decoupled: bool = False
    ) -> None:
        super().__init__()
        self.tau = tau
        self.intra_view = intra_view
        self.decoupled = decoupled

    def _check_params(self) -> None:
        self._check_range("tau", 0, ends="()")

    def _prepare(self, embeddings: Tensor) -> Tensor:
        # Half precision would overflow in the sums of exponentials.
        return unit_rows(embeddings.to(torch.promote_types(embeddings.dtype, torch.float32)))

    def _paired_loss(self, first: Tensor, second: Tensor) -> Tensor:
        scale = 1 / self.tau
        log_negatives = torch.stack(across_views(first, second, scale))
        if self.intra_view:
            own = torch.stack([within_view(first, scale), within_view(second, scale)])
            log_negatives = log_negatives.logaddexp(own)
        return self._pair_losses(scale * torch.linalg.vecdot(first, second), log_negatives).mean()

    def _anchor_losses(
        self, anchors: Tensor, samples: Tensor, positives: Tensor, negatives: Tensor
    ) -> Tensor:
        logits = (anchors / self.tau) @ samples.T
        # A finite floor, so that an anchor without negatives has a gradient of 0 and not NaN.
        floor = -1 / self.tau - 1000
        log_negatives = logits.masked_fill(~negatives, floor).logsumexp(dim=1, keepdim=True)
        return masked_mean(self._pair_losses(logits, log_negatives), positives)

    def _pair_losses(self, positive_logits: Tensor, log_negatives: Tensor) -> Tensor:
        margins = log_negatives - positive_logits
        return margins if self.decoupled else F.softplus(margins)
