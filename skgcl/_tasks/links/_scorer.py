"""The score of a pair, and the contrast that learns it from hidden edges."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from skgcl._storage import network_record
from skgcl._tasks.links._paths import BANDS
from skgcl._tensors import sent
from skgcl._utils.dense import linear
from skgcl.nn._internal import arguments_of

_N_TRAITS = 6
# Of rows, two hops and longer paths. They bring the three to one scale.
_FIRST_LOG_SCALES = (0.7, 0.7, 2.5)
_EVIDENCE_LOG_SCALE = 4.0
_FIRST_FILTER_WEIGHT = 0.5
# Between two types the aim is short lists, and within one it is to tell all pairs apart.
_FOCUS_WITH_FILTERS = 0.5


def signed_log(values: Tensor) -> Tensor:
    """Return ``asinh``, which torch does not vectorise."""
    return (values.square() + 1).sqrt().add(values.abs()).log().copysign(values)


def typical_sizes(signals: Iterable[Tensor]) -> Tensor:
    """Return each signal's mean size where it is not 0, and 0 for one that always is."""
    return torch.stack([each[each != 0].float().abs().mean() for each in signals]).nan_to_num()


def mean_by_owner(losses: Tensor, owners: Tensor, n_owners: int, focus: float) -> Tensor:
    """Average the positives' losses, so that each node counts once, however many it has.

    With a `focus` it is a soft minimum, in which a positive that no list could reach counts less.
    """
    # bincount would read its length from the device.
    shares = 1 / losses.new_zeros(n_owners).index_add_(0, owners, torch.ones_like(losses))[owners]
    if not focus:
        return losses @ shares / shares.sum()
    return -((shares / shares.sum()).log() - focus * losses).logsumexp(dim=0) / focus


class End(NamedTuple):
    """What is known of some nodes, at one end of a pair."""

    rows: Tensor
    spectrum: Tensor
    degrees: Tensor
    affinities: Tensor | None = None


class Prepared(NamedTuple):
    """Some nodes' factors of each term of the score."""

    rows: Tensor
    spectrum: Tensor
    scales: Tensor
    bias: Tensor


class _Scaled(torch.autograd.Function):
    """Paths times both ends' scales, plus a product of rows that those have scaled already.

    All of that is proportional to each scale, so the gradient of one takes no product of matrices.
    """

    @staticmethod
    def forward(
        ctx: Any, paths: Tensor | None, plus: Tensor | None, of_sources: Tensor, of_targets: Tensor
    ) -> Tensor:
        if paths is None:
            total = cast(Tensor, plus).detach()
        else:
            total = (paths * of_sources).mul_(of_targets)
            total = total if plus is None else total.add_(plus)
        ctx.save_for_backward(total, of_sources, of_targets)
        return total

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        total, *scales = ctx.saved_tensors
        by_logs = gradient * total
        to_plus = gradient if ctx.needs_input_grad[1] else None
        return None, to_plus, *(by_logs.sum_to_size(each.shape) / each for each in scales)


@network_record
class LinkScorer(nn.Module):
    """Adds up the likeness of two rows, the logarithms of their paths, and their popularity.

    Every term is a product of matrices, so that all targets can be ranked exactly.
    """

    filters: tuple[str, ...] = ()

    def __init__(self, is_symmetric: bool, filters: Sequence[str] = ()) -> None:
        super().__init__()
        self._arguments = arguments_of(locals())
        n_sides = 1 if is_symmetric else 2
        # From a node's degrees to the logarithms of its three scales, and to its bias.
        self.by_degree = nn.Parameter(torch.zeros(n_sides, _N_TRAITS, 4))
        self.bands = nn.Parameter(torch.full((len(BANDS),), 0.3))
        self.weights = nn.Parameter(torch.ones(2))
        self.calibration = nn.Parameter(torch.tensor([1.0, -2.0]))
        if filters:
            self.filters = tuple(filters)
            # From a node's degrees to the logarithm of its scale for each filter.
            self.filter_scales = nn.Parameter(torch.zeros(n_sides, _N_TRAITS, len(filters)))
            self.filter_weights = nn.Parameter(torch.full((len(filters),), _FIRST_FILTER_WEIGHT))
            self.filter_units = nn.Buffer(torch.ones(len(filters)))

    def prepare(self, end: End, side: int) -> Prepared:
        """Apply the weights that concern one end."""
        own, logs = side % len(self.by_degree), end.degrees.log1p()
        traits = [torch.ones_like(logs[:, 0]), *(logs.T - 1.5), (logs[:, 0] - 1.5) ** 2 / 4]
        traits += [(end.degrees[:, 0] == count).to(logs.dtype) for count in (0, 1)]
        learnt = torch.stack(traits, dim=1) @ self.by_degree[own]
        scales = (learnt[:, :3] + sent(np.array(_FIRST_LOG_SCALES, "f"), learnt.device)).exp()
        if self.filters:
            more = (torch.stack(traits, dim=1) @ self.filter_scales[own] / 4).exp()
            scales = torch.cat([scales, more / self.filter_units.sqrt()], dim=1)
        fixed = scales.detach()  # `forward` finds their gradients at less cost.
        spectrum = end.spectrum * fixed[:, 2:3]
        if side == 0:
            sizes = sent(np.diff(BANDS, prepend=0), spectrum.device)
            spectrum = spectrum * self.bands.repeat_interleave(sizes, output_size=BANDS[-1])
        lengths = torch.linalg.vector_norm(end.rows, dim=1, keepdim=True).clamp(min=1e-12)
        return Prepared(end.rows * (fixed[:, :1] / lengths), spectrum, scales, learnt[:, 3])

    def forward(
        self, sources: Prepared, targets: Prepared, two: Tensor | None, three: Tensor, *more: Tensor
    ) -> Tensor:
        """Score pairs, or given matrices of paths every target with every source."""
        is_paired = three.ndim == 1

        def product(of_sources: Tensor, of_targets: Tensor) -> Tensor:
            if is_paired:
                return torch.linalg.vecdot(of_sources, of_targets)
            return linear(of_targets, of_sources.T)

        def scaled(column: int, paths: Tensor | None, plus: Tensor | None = None) -> Tensor:
            ends = sources.scales[:, column], targets.scales[:, column]
            return _Scaled.apply(paths, plus, ends[0], ends[1] if is_paired else ends[1][:, None])

        far = scaled(2, three, product(sources.spectrum, targets.spectrum)).relu().log1p()
        likeness = scaled(0, None, product(sources.rows, targets.rows))
        scores = likeness.addcmul(far, self.weights[1])
        if two is not None:
            scores = scores.addcmul_(scaled(1, two).log1p(), self.weights[0])
        for place, filtered in enumerate(more):
            scores = scores.addcmul_(
                signed_log(scaled(3 + place, filtered)), self.filter_weights[place]
            )
        return scores.add_(sources.bias).add_(targets.bias if is_paired else targets.bias[:, None])

    def log_odds(self, scores: Tensor) -> Tensor:
        """Put scores on the scale on which an edge and a random non-edge are equally likely."""
        return scores * self.calibration[0].abs() + self.calibration[1]


@network_record
class RelationScorer(LinkScorer):
    """Also adds what the other relations say: three more kinds of path, and the nodes' roles."""

    def __init__(self, is_symmetric: bool, filters: Sequence[str] = ()) -> None:
        super().__init__(is_symmetric, filters)
        # For each walk, the logarithm of its scale, and its weight.
        self.of_walks = nn.Parameter(torch.tensor([[_EVIDENCE_LOG_SCALE, 0.7]]).repeat(3, 1))
        # For a node without such a link, and for one that has shown what it is.
        self.of_affinity = nn.Parameter(torch.tensor([[1.0, 0.0]]).repeat(len(self.by_degree), 1))

    def prepare(self, end: End, side: int) -> Prepared:
        """Apply the weights that concern one end."""
        prepared, weights = super().prepare(end, side), self.of_affinity[side % len(self.by_degree)]
        weight = torch.where(end.degrees[:, 0] > 0, weights[1], weights[0])
        return prepared._replace(bias=prepared.bias + weight * cast(Tensor, end.affinities))

    def forward(
        self, sources: Prepared, targets: Prepared, two: Tensor | None, three: Tensor, *more: Tensor
    ) -> Tensor:
        """Score pairs, or given matrices of paths every target with every source."""
        scores = super().forward(sources, targets, two, three, *more[3:])
        # Where a pair is its own reverse, the first two walks are each other's.
        places = (0, len(self.by_degree) - 1, 2)
        for place, paths in zip(places, more[:3], strict=True):
            log_scale, weight = self.of_walks[place]
            scores = scores.addcmul((paths * log_scale.exp()).log1p(), weight)
        return scores


class EdgeBatch(NamedTuple):
    """Some sources and targets on a graph from which a fold of the pairs is hidden."""

    number: int
    """Which scorer it is for."""
    sources: End
    targets: End
    walks: tuple[Tensor | None, ...]
    hidden: Tensor
    """The row and the column of each hidden edge."""
    is_candidate: Tensor
    """False for the edges, hidden or not."""
    sample_index: Tensor
    source_offsets: Tensor
    """What hiding the fold has given away, which the scorer is not to learn."""
    target_offsets: Tensor


class EdgeContrast(nn.Module):
    """InfoNCE in which a source's hidden neighbours are its positives.

    That ranks one source's targets. A logistic loss beside it makes scores of all sources compare.
    """

    def __init__(self, scorers: list[LinkScorer]) -> None:
        super().__init__()
        self.scorers = nn.ModuleList(scorers)

    def forward(self, batch: EdgeBatch) -> Tensor:
        """Return the loss."""
        scorer: Any = self.scorers[batch.number]
        ends: Any = scorer.prepare(batch.sources, 0), scorer.prepare(batch.targets, 1)
        focus = _FOCUS_WITH_FILTERS if scorer.filters else 0
        # A focus stretches the best scores by this factor, and so what the offsets must take up.
        offsets = (each / (1 - focus) for each in (batch.source_offsets, batch.target_offsets))
        ends = tuple(
            end._replace(bias=end.bias + own.flatten())
            for end, own in zip(ends, offsets, strict=True)
        )
        scores = scorer(*ends, *batch.walks)
        positives, owners = scores[tuple(batch.hidden)], batch.hidden[1]
        negatives = scores.masked_fill(~batch.is_candidate, -1e4)
        losses = F.softplus(negatives.logsumexp(dim=0)[owners] - positives)
        contrast = mean_by_owner(losses, owners, scores.shape[1], focus)
        missed = F.softplus(-scorer.log_odds(positives)).mean()
        false = F.softplus(scorer.log_odds(negatives)).sum() / batch.is_candidate.sum().clamp(min=1)
        return contrast + (missed + false) / 2
