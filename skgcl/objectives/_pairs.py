"""Objectives that score anchors against positive and negative samples."""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from skgcl._utils.part import check_params
from skgcl._utils.random import generators, replayable
from skgcl.exceptions import PairingError
from skgcl.mining import Debiased, Mining
from skgcl.mining._internal import values_per_anchor
from skgcl.objectives._base import Objective

# The most scores held at once. A GPU needs larger blocks to keep busy.
_BLOCK_SCORES = 2**22
_GPU_BLOCK_SCORES = 2**25

MaskRows = Callable[[int, int], tuple[Tensor, Tensor]]


class PairObjective(Objective):
    """The base of objectives with negatives: write :meth:`anchor_losses`, and :meth:`score` too.

    The base pairs the views, applies the mining, and works through the anchors in blocks, so that
    memory stays bounded.

    Parameters
    ----------
    intra_view : bool, default=False
        Whether the other rows of the anchor's own view are negatives too.
    mining : Mining, optional
        Chooses, adds or weighs negatives.
    """

    # Debiased and Hardness rewrite a term of the loss, which only some losses have.
    _takes_reweighting: ClassVar[bool] = False

    def __init__(self, *, intra_view: bool = False, mining: Mining | None = None) -> None:
        super().__init__()
        self.intra_view = intra_view
        self.mining = mining

    def score(self, anchors: Tensor, samples: Tensor) -> Tensor:
        """Return all similarities, higher for closer; by default ``anchors @ samples.mT``."""
        return anchors @ samples.mT

    def anchor_losses(self, scores: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        """Return a loss for each row of `scores`, finite even if a mask marks nothing in it."""
        raise NotImplementedError(f"{type(self).__name__} must define anchor_losses.")

    def _check_params(self) -> None:
        if self.mining is None:
            return
        if not isinstance(self.mining, Mining):
            raise ValueError(f"mining must be None or from skgcl.mining, got {self.mining!r}.")
        check_params(self.mining)
        if isinstance(self.mining, Debiased) and not self._takes_reweighting:
            raise PairingError(
                f"{type(self.mining).__name__} mining works with InfoNCE and JSD only. With "
                f"{type(self).__name__}, choose mining from [None, 'mixing', 'ring']."
            )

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
            Marks negative pairs, none of which may be positive; by default all others.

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
        def block_totals(anchors: Tensor, start: int, stop: int) -> Tensor:
            positives, negatives = masks(start, stop)
            block = anchors[start:stop]
            scores = self.score(block, samples)
            if self.mining is not None:
                scores, negatives = self.mining.mine(block, samples, scores, negatives, self.score)
                positives = F.pad(positives, (0, scores.shape[1] - len(samples)))
            counted = (_any_in_row(positives) * _any_in_row(negatives)).to(anchors.dtype)
            losses = self.anchor_losses(scores, positives, negatives)
            return torch.stack([(losses * counted).sum(), counted.sum()])

        extra = 0 if self.mining is None else values_per_anchor(self.mining, samples.shape[1])
        limit = _BLOCK_SCORES if anchors.is_cpu else _GPU_BLOCK_SCORES
        n_anchors, step = len(anchors), max(1, limit // (len(samples) + extra))
        if n_anchors <= step:
            total, count = block_totals(anchors, 0, n_anchors)
        else:
            # Each block is computed again in the backward pass instead of being kept. Outside a
            # fit, the tensor argument tells checkpoint which device's random numbers to replay.
            is_in_fit = bool(generators())
            blocks = [
                checkpoint(
                    replayable(block_totals) if is_in_fit else block_totals,
                    *(anchors, start, min(start + step, n_anchors)),
                    use_reentrant=False,
                    preserve_rng_state=not is_in_fit,
                )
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


def as_weights(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """Return a mask as ones and zeros. The CPU's kernels for bytes are many times faster."""
    return mask.view(torch.uint8).to(dtype)


def _any_in_row(mask: Tensor) -> Tensor:
    return mask.view(torch.uint8).amax(dim=1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Average each row over its marked entries, giving 0 where there are none."""
    weights = as_weights(mask, values.dtype)
    return (values * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)
