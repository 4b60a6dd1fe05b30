"""Strategies that change what negatives weigh. They suit InfoNCE and the Jensen-Shannon loss."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from skgcl.mining._base import Mining


class Debiased(Mining):
    r"""Discount negatives that are really of the anchor's class (Chuang et al., 2020).

    With InfoNCE, the sum over an anchor's :math:`Q` negatives becomes

    .. math:: \max\left(\frac{\sum_j e^{s_j / \tau} - Q \tau^+ e^{s^+ / \tau}}{1 - \tau^+},
              Q e^{-1 / \tau}\right)

    With the Jensen-Shannon loss, the negatives' term becomes

    .. math:: \max\left(\frac{\mathrm{mean}\,\mathrm{softplus}(s^-)
              - \tau^+ \mathrm{mean}\,\mathrm{softplus}(s^+)}{1 - \tau^+}, 0\right)

    PyGCL adds the correction there, which counts false negatives twice; here it is subtracted.

    Parameters
    ----------
    tau_plus : float, default=0.1
        The probability that a negative shares the anchor's class. 0 changes nothing.
    """

    def __init__(self, tau_plus: float = 0.1) -> None:
        self.tau_plus = tau_plus

    def _check_params(self) -> None:
        self._check_range("tau_plus", 0, 1, ends="[)")

    def _log_weighted_sum(self, log_sum: Callable[[float], Tensor], log_count: Tensor) -> Tensor:
        """Return the log of InfoNCE's sum over negatives, from ``log sum exp(power * logit)``."""
        return log_sum(1)

    def _weights(self, scores: Tensor, negatives: Tensor) -> Tensor:
        """Return weights that sum to 1 over each anchor's negatives."""
        return negatives.to(scores.dtype) / negatives.sum(dim=1, keepdim=True).clamp(min=1)

    def _log_mass(
        self, log_sum: Callable[[float], Tensor], positive_logits: Tensor, count: Tensor, tau: float
    ) -> Tensor:
        """Return the log of the corrected sum, working in logs so that nothing overflows."""
        log_count = count.clamp(min=1).log()
        total = self._log_weighted_sum(log_sum, log_count)
        if self.tau_plus == 0:
            return total
        log_false_share = math.log(self.tau_plus) + log_count + positive_logits - total
        has_rest = log_false_share < 0
        # The stand-in keeps the branch that is not taken from giving NaN gradients.
        rest = -torch.expm1(torch.where(has_rest, log_false_share, -1))
        corrected = (total + rest.log() - math.log1p(-self.tau_plus)).where(has_rest, -torch.inf)
        return torch.maximum(corrected, log_count - 1 / tau)

    def _corrected_mean(self, over_negatives: Tensor, over_positives: Tensor) -> Tensor:
        return ((over_negatives - self.tau_plus * over_positives) / (1 - self.tau_plus)).relu()


class Hardness(Debiased):
    r"""Weigh negatives by how hard they are, and then debias (Robinson et al., 2021).

    An anchor's negatives weigh :math:`e^{\beta s / \tau}` with InfoNCE and :math:`e^{\beta s}`
    with the Jensen-Shannon loss, normalised to a mean of 1 over the negatives alone. PyGCL's
    Jensen-Shannon version favours easy negatives; this one favours hard ones.

    Parameters
    ----------
    beta : float, default=1.0
        How strongly hard negatives are favoured. 0 gives :class:`Debiased`.
    tau_plus : float, default=0.1
        The probability that a negative shares the anchor's class.
    """

    def __init__(self, *, beta: float = 1.0, tau_plus: float = 0.1) -> None:
        super().__init__(tau_plus)
        self.beta = beta

    def _check_params(self) -> None:
        super()._check_params()
        self._check_range("beta", 0)

    def _log_weighted_sum(self, log_sum: Callable[[float], Tensor], log_count: Tensor) -> Tensor:
        return log_sum(1 + self.beta) - log_sum(self.beta) + log_count

    def _weights(self, scores: Tensor, negatives: Tensor) -> Tensor:
        lowest = torch.finfo(scores.dtype).min
        return (self.beta * scores).masked_fill(~negatives, lowest).softmax(dim=1)
