"""What skgcl's other packages may use of this one, beyond its public names."""

from collections.abc import Callable

from torch import Tensor

from skgcl.mining._base import Mining
from skgcl.mining._reweighting import Debiased


def values_per_anchor(mining: Mining, width: int) -> int:
    """Count the numbers held for each anchor besides its scores, which bounds a block."""
    return mining._values_per_anchor(width)


def negative_weights(mining: Debiased, scores: Tensor, negatives: Tensor) -> Tensor:
    """Return each negative's share of its anchor's mean."""
    return mining._weights(scores, negatives)


def corrected_mean(mining: Debiased, over_negatives: Tensor, over_positives: Tensor) -> Tensor:
    """Take the false negatives' expected part out of a mean."""
    return mining._corrected_mean(over_negatives, over_positives)


def log_mass(
    mining: Debiased,
    log_sum: Callable[[float], Tensor],
    positive_logits: Tensor,
    count: Tensor,
    tau: float,
) -> Tensor:
    """Return the logarithm of InfoNCE's corrected sum over the negatives."""
    return mining._log_mass(log_sum, positive_logits, count, tau)
