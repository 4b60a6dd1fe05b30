"""The objective of masked autoencoders."""

from dataclasses import dataclass

import torch
from torch import Tensor

from skgcl.objectives._base import Objective, unit_rows


@dataclass(eq=False, repr=False)
class ScaledCosineLoss(Objective):
    r"""Point each reconstruction :math:`z` at its original :math:`x`, as GraphMAE does.

    .. math:: \mathrm{mean}\,(1 - \cos(z_i, x_i))^\gamma

    Parameters
    ----------
    gamma : float, default=2.0
        At least 1. Higher values weigh down the rows that are nearly right.

    Examples
    --------
    >>> import torch
    >>> from skgcl.objectives import ScaledCosineLoss
    >>> ScaledCosineLoss(gamma=3)(torch.eye(2), -torch.eye(2))
    tensor(8.)
    """

    gamma: float = 2.0

    def _check_params(self) -> None:
        self._check_range("gamma", 1)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Return the loss of the reconstructions `first` for the originals `second`."""
        self._check_paired(first, second, min_rows=1)
        errors = 1 - torch.linalg.vecdot(unit_rows(first), unit_rows(second))
        return errors.clamp(min=0).pow(self.gamma).mean()  # Rounding can pass a cosine of 1.
