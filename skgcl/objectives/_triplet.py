"""The triplet margin objective."""

from torch import Tensor

from skgcl.mining import Mining
from skgcl.objectives._pairs import PairObjective, masked_mean


class TripletLoss(PairObjective):
    r"""Keep each anchor's positives nearer than its negatives, by Euclidean distance :math:`d`.

    .. math:: \max(\mathrm{mean}\,d^+ - \mathrm{mean}\,d^- + \epsilon, 0)

    There is one hinge for each anchor, not one for each triplet.

    Parameters
    ----------
    margin : float, default=1.0
        :math:`\epsilon`.
    intra_view : bool, default=False
        Whether the other rows of the anchor's own view are negatives too.
    mining : Ring or HardMixing, optional
        Chooses or adds negatives, the nearest being the hardest.
    """

    def __init__(
        self, margin: float = 1.0, *, intra_view: bool = False, mining: Mining | None = None
    ) -> None:
        super().__init__(intra_view=intra_view, mining=mining)
        self.margin = margin

    def _check_params(self) -> None:
        super()._check_params()
        self._check_range("margin", 0)

    def score(self, anchors: Tensor, samples: Tensor) -> Tensor:
        """Return minus the distances."""
        # Centred first, since the expansion below loses precision far from the origin.
        centre = anchors.detach().mean(dim=-2, keepdim=True)
        anchors, samples = anchors - centre, samples - centre
        lengths = anchors.square().sum(-1)[..., None] + samples.square().sum(-1)[..., None, :]
        # The floor keeps the gradient finite where two points coincide.
        return -(lengths - 2 * anchors @ samples.mT).clamp(min=1e-12).sqrt()

    def anchor_losses(self, scores: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        """Return each anchor's hinge."""
        return (
            masked_mean(scores, negatives) - masked_mean(scores, positives) + self.margin
        ).relu()
