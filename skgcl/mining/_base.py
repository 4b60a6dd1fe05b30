"""What every mining strategy is."""

from collections.abc import Callable

from torch import Tensor

from skgcl._utils.part import Part

Scorer = Callable[[Tensor, Tensor], Tensor]


class Mining(Part):
    """The base of all mining strategies; one that chooses negatives writes :meth:`mine`."""

    def mine(
        self, anchors: Tensor, samples: Tensor, scores: Tensor, negatives: Tensor, score: Scorer
    ) -> tuple[Tensor, Tensor]:
        """Choose or add negatives for a block of anchors.

        Parameters
        ----------
        anchors : Tensor of shape (n_anchors, width)
            The block's anchors.
        samples : Tensor of shape (n_samples, width)
            Everything that they are compared with.
        scores : Tensor of shape (n_anchors, n_samples)
            The objective's similarities; higher is closer.
        negatives : bool Tensor of shape (n_anchors, n_samples)
            Marks the true negatives, which never include an anchor itself or its positives.
        score : callable
            Gives the similarities of further samples, batched as ``a @ b.mT`` is.

        Returns
        -------
        scores, negatives : Tensor
            As given, or changed, or with columns for new negatives appended.
        """
        return scores, negatives

    def _values_per_anchor(self, width: int) -> int:
        """Count the numbers held for each anchor besides its scores, which bounds a block."""
        return 0
