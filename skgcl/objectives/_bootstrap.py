"""The bootstrap objective."""

import torch
from torch import Tensor

from skgcl.objectives._base import Objective, unit_rows


class BootstrapLoss(Objective):
    r"""Point each prediction :math:`p` at its target :math:`t`, which gets no gradient.

    .. math:: -\mathrm{mean} \cos(p_i, t_i)

    Examples
    --------
    >>> import torch
    >>> from skgcl.objectives import BootstrapLoss
    >>> BootstrapLoss()(torch.eye(2), 3 * torch.eye(2))
    tensor(-1.)
    """

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Return the loss of the predictions `first` for the targets `second`."""
        self._check_paired(first, second, min_rows=1)
        cosine_sum = torch.dot(unit_rows(first).flatten(), unit_rows(second.detach()).flatten())
        return -cosine_sum / len(first)
