"""Objectives that need no negatives, because they keep an embedding's columns apart."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from skgcl.objectives._base import Objective


@dataclass(eq=False, repr=False)
class BarlowTwinsLoss(Objective):
    r"""Bring the views' cross-correlation matrix :math:`C` close to the identity.

    .. math:: \sum_i (1 - C_{ii})^2 + \lambda \sum_{i \ne j} C_{ij}^2

    Columns are standardised by :math:`\sqrt{\mathrm{var} + \epsilon}`, with the biased variance.

    Parameters
    ----------
    redundancy_weight : float or None, default=None
        :math:`\lambda`; None for 1 over the number of columns.
    eps : float, default=1e-5
        :math:`\epsilon`, which bounds the gradient of a constant column.
    """

    redundancy_weight: float | None = None
    _: KW_ONLY
    eps: float = 1e-5

    def _check_params(self) -> None:
        if self.redundancy_weight is not None:
            self._check_range("redundancy_weight", 0)
        self._check_range("eps", 0, ends="()")

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Return the loss for two views of shape (n_samples, width)."""
        self._check_paired(first, second)
        n_samples, width = first.shape
        first, second = _standardize(first, self.eps), _standardize(second, self.eps)
        correlation = first.T @ second / n_samples
        weight = 1 / width if self.redundancy_weight is None else self.redundancy_weight
        invariance = (1 - correlation.diagonal()).square().sum()
        return invariance + weight * _off_diagonal_squares(correlation)


@dataclass(kw_only=True, eq=False, repr=False)
class VICRegLoss(Objective):
    r"""Keep the views close, each column spread out, and the columns uncorrelated.

    .. math:: \lambda\,\mathrm{MSE}(U, V) + \mu\,(v(U) + v(V)) + \gamma\,(c(U) + c(V))

    With the unbiased covariance matrix :math:`C` of a view's :math:`d` columns,
    :math:`v = \mathrm{mean} \max(0, 1 - \sqrt{C_{ii} + \epsilon})` and
    :math:`c = \sum_{i \ne j} C_{ij}^2 / d`. This follows the paper. Its authors' code halves the
    variance term, which ``variance_weight=12.5`` reproduces.

    Parameters
    ----------
    invariance_weight : float, default=25.0
        :math:`\lambda`.
    variance_weight : float, default=25.0
        :math:`\mu`.
    covariance_weight : float, default=1.0
        :math:`\gamma`.
    eps : float, default=1e-4
        :math:`\epsilon`, which bounds the gradient of a constant column.
    """

    invariance_weight: float = 25.0
    variance_weight: float = 25.0
    covariance_weight: float = 1.0
    eps: float = 1e-4

    def _check_params(self) -> None:
        for name in ("invariance_weight", "variance_weight", "covariance_weight"):
            self._check_range(name, 0)
        self._check_range("eps", 0, ends="()")

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Return the loss for two views of shape (n_samples, width)."""
        self._check_paired(first, second)
        loss = self.invariance_weight * F.mse_loss(first, second)
        for view in (first, second):
            covariance = _Covariance.apply(view)
            shortfall = F.relu(1 - (covariance.diagonal() + self.eps).sqrt()).mean()
            redundancy = _off_diagonal_squares(covariance) / view.shape[1]
            loss = loss + self.variance_weight * shortfall + self.covariance_weight * redundancy
        return loss


@dataclass(eq=False, repr=False)
class CCALoss(Objective):
    r"""CCA-SSG's loss: correlate the views, and decorrelate each one's columns.

    .. math:: -\mathrm{tr}(C_{12}) + \lambda (\lVert C_{11} - I \rVert^2
              + \lVert C_{22} - I \rVert^2)

    :math:`C` are correlation matrices, standardised as in :class:`BarlowTwinsLoss`.

    Parameters
    ----------
    redundancy_weight : float, default=1e-3
        :math:`\lambda`.
    eps : float, default=1e-5
        Added to each variance, which bounds the gradient of a constant column.
    """

    redundancy_weight: float = 1e-3
    _: KW_ONLY
    eps: float = 1e-5

    def _check_params(self) -> None:
        self._check_range("redundancy_weight", 0)
        self._check_range("eps", 0, ends="()")

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Return the loss for two views of shape (n_samples, width)."""
        self._check_paired(first, second)
        n_samples, width = first.shape
        first, second = _standardize(first, self.eps), _standardize(second, self.eps)
        loss = -(first * second).sum() / n_samples
        identity = torch.eye(width, dtype=first.dtype, device=first.device)
        for view in (first, second):
            correlation = _Covariance.apply(view) * ((n_samples - 1) / n_samples)
            loss = loss + self.redundancy_weight * (correlation - identity).square().sum()
        return loss


def _standardize(view: Tensor, eps: float) -> Tensor:
    # Batch norm is this standardisation in one fused kernel.
    return F.batch_norm(view, None, None, training=True, eps=eps)


def _off_diagonal_squares(matrix: Tensor) -> Tensor:
    return (matrix - matrix.diagonal().diag()).square().sum()


class _Covariance(torch.autograd.Function):
    """The columns' covariance matrix, with one product in the backward pass instead of two."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        centred = rows - rows.mean(dim=0)
        ctx.save_for_backward(centred)
        return centred.T @ centred / (len(rows) - 1)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (centred,) = ctx.saved_tensors
        # Its columns already sum to zero, so the centring has no gradient of its own.
        return centred @ ((gradient + gradient.T) / (len(centred) - 1))
