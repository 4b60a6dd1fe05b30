"""Objectives that score anchors against positive and negative samples."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from skgcl.objectives._base import Objective

# The most scores held at once.
_BLOCK_SCORES = 2**22

MaskRows = Callable[[int, int], tuple[Tensor, Tensor]]


class PairObjective(Objective):
    """Works through anchors block by block; a subclass writes the loss of one block."""

    intra_view: bool

    def forward(
        self,
        first: Tensor,
        second: Tensor,
        positives: Tensor | None = None,
        negatives: Tensor | None = None,
    ) -> Tensor:
        """Return the mean loss over anchors.

        Parameters
        ----------
        first : Tensor of shape (n_first, width)
            One view's embeddings.
        second : Tensor of shape (n_second, width)
            The other view's. Without `positives`, equal rows of the two are positive pairs, all
            others are negative, and each view serves as anchors in turn.
        positives : bool Tensor of shape (n_first, n_second), optional
            Marks positive pairs. Only `first` then serves as anchors, and those of its rows that
            lack a positive or a negative are left out.
        negatives : bool Tensor of shape (n_first, n_second), optional
            Marks negative pairs, by default all that are not positive.

        Returns
        -------
        Tensor
            A scalar.
        """
        if positives is None and negatives is None:
            self._check_paired(first, second)
            return self._paired_loss(self._prepare(first), self._prepare(second))
        masks = self._check_masks(first, second, positives, negatives)
        return self._mean_over_anchors(self._prepare(first), self._prepare(second), masks)

    def _prepare(self, embeddings: Tensor) -> Tensor:
        return embeddings

    def _anchor_losses(
        self, anchors: Tensor, samples: Tensor, positives: Tensor, negatives: Tensor
    ) -> Tensor:
        """Return a finite loss for each anchor, even one without positives or negatives."""
        raise NotImplementedError

    def _paired_loss(self, first: Tensor, second: Tensor) -> Tensor:
        n_pairs = len(first)
        columns = torch.arange(n_pairs * (2 if self.intra_view else 1), device=first.device)

        def masks(start: int, stop: int) -> tuple[Tensor, Tensor]:
            rows = columns[start:stop, None]
            return columns == rows, columns % n_pairs != rows

        losses = [
            self._mean_over_anchors(
                own, torch.cat([other, own]) if self.intra_view else other, masks
            )
            for own, other in ((first, second), (second, first))
        ]
        return (losses[0] + losses[1]) / 2

    def _mean_over_anchors(self, anchors: Tensor, samples: Tensor, masks: MaskRows) -> Tensor:
        def block_totals(start: int, stop: int) -> Tensor:
            positives, negatives = masks(start, stop)
            counted = (positives.any(dim=1) & negatives.any(dim=1)).to(anchors.dtype)
            losses = self._anchor_losses(anchors[start:stop], samples, positives, negatives)
            return torch.stack([(losses * counted).sum(), counted.sum()])

        n_anchors, step = len(anchors), max(1, _BLOCK_SCORES // len(samples))
        if n_anchors <= step:
            total, count = block_totals(0, n_anchors)
        else:
            # Each block is computed again in the backward pass instead of being kept.
            blocks = [
                checkpoint(block_totals, start, min(start + step, n_anchors), use_reentrant=False)
                for start in range(0, n_anchors, step)
            ]
            total, count = torch.stack(blocks).sum(dim=0)
        return total / count.clamp(min=1)

    def _check_masks(
        self, first: Tensor, second: Tensor, positives: Tensor | None, negatives: Tensor | None
    ) -> MaskRows:
        self._check_params()
        if positives is None:
            raise ValueError("Got negatives without positives. Pass both masks.")
        if self.intra_view:
            raise ValueError(
                "intra_view=True needs paired rows, but masks already name every negative. Set "
                "intra_view=False, and append the anchors to the samples to contrast them too."
            )
        shape = (len(first), len(second))
        for name, mask in (("positives", positives), ("negatives", negatives)):
            if mask is not None and (mask.shape != shape or mask.dtype != torch.bool):
                raise ValueError(
                    f"{name} must be a boolean mask of shape {shape}, got {mask.dtype} of shape "
                    f"{tuple(mask.shape)}."
                )
        others = ~positives if negatives is None else negatives
        return lambda start, stop: (positives[start:stop], others[start:stop])


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Average each row over its marked entries, giving 0 where there are none."""
    weights = mask.to(values.dtype)
    return (values * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)
