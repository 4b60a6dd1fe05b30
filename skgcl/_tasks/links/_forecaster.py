"""The network that scores a pair's next link, and the contrast that learns it."""

import math
from itertools import product
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skgcl._storage import network_record
from skgcl._tasks.links._activity import (
    IS_BLANK,
    IS_NEW,
    IS_UNTRIED,
    IS_VISITOR,
    N_FACTS,
    N_TRAITS,
    POPULARITY,
)
from skgcl._tasks.links._scorer import mean_by_owner, signed_log
from skgcl.nn._internal import arguments_of

_N_HIDDEN = 16
# After the hidden units come a plain sum for any pair, and one for each of these flags at each end.
_FLAGS = (IS_NEW, IS_VISITOR)
_PLAIN, _N_UNITS = _N_HIDDEN, _N_HIDDEN + 1 + 2 * len(_FLAGS)
_FOCUS = 0.2  # A sharper one would learn the repeats alone.
_PRIOR = 0.5  # Over the number of nodes, it weighs the squared distance from the plain sum.


class Layout(NamedTuple):
    """What a network is given."""

    signals: tuple[str, ...]
    is_symmetric: bool
    """Whether a pair is its own reverse."""


class Cells(NamedTuple):
    """All that is known about a list of pairs, or about each target with each source."""

    signals: Tensor
    """Of shape (n_signals, n_pairs), or (n_signals, n_rows, n_columns)."""
    traits: tuple[Tensor, Tensor]
    """Of the sources and of the targets: the same dimensions, some of length 1, and then theirs."""
    met: Tensor
    """The flat positions of the pairs that have had an event."""
    facts: Tensor
    """A row for each of those."""


@network_record
class Forecaster(nn.Module):
    """One hidden layer over a pair's signals, and a second network for the pairs that have met.

    Few pairs have met, so the many facts about their past cost next to nothing.
    """

    def __init__(self, signals: list[str], half_lives: list[float], is_symmetric: bool) -> None:
        super().__init__()
        self._arguments = arguments_of(locals())
        self.layout, self.half_lives = Layout(tuple(signals), is_symmetric), tuple(half_lives)
        n_sides = 1 if is_symmetric else 2
        self.of_signals = nn.Parameter(torch.zeros(len(signals), _N_UNITS))
        self.of_traits = nn.Parameter(torch.zeros(n_sides, N_TRAITS, _N_UNITS))
        self.bias = nn.Parameter(torch.zeros(_N_UNITS))
        self.of_hidden = nn.Parameter(torch.zeros(_N_HIDDEN))
        self.of_facts = nn.Parameter(torch.zeros(N_FACTS, 2 * _N_HIDDEN))
        self.of_units = nn.Parameter(torch.zeros(_N_UNITS, 2 * _N_HIDDEN))
        self.of_met = nn.Parameter(torch.zeros(2 * _N_HIDDEN))
        self.calibration = nn.Parameter(torch.tensor([1.0, -2.0]))
        self.units = nn.Buffer(torch.ones(len(signals)))
        with torch.no_grad():  # Untrained, it adds up the signals and recent popularity.
            self.of_signals[:, _PLAIN] = 2 / len(signals)
            self.of_traits[:, POPULARITY, _PLAIN], self.of_traits[:, IS_BLANK, _PLAIN] = 0.5, -1

    @torch.no_grad()
    def draw_hidden_weights(self, generator: torch.Generator) -> None:
        """Tell the hidden units apart, which leaves the scores as they are."""
        # Training may meet no node without links, so the flags begin without effect.
        into_hidden = self.of_signals[:, :_N_HIDDEN], self.of_traits[:, :IS_BLANK, :_N_HIDDEN]
        for weights in (*into_hidden, self.of_facts, self.of_units):
            weights.copy_(torch.empty(weights.shape).uniform_(-0.3, 0.3, generator=generator))

    @torch.no_grad()
    def discount_untried(self, shares: tuple[float, float]) -> None:
        """Allow for the share of each side's nodes without edges that is likely to be on offer."""
        for weights, share in zip(self.of_traits, shares, strict=False):
            weights[IS_UNTRIED, _PLAIN] += math.log(share)

    def compressed(self, signals: Tensor) -> Tensor:
        """Bring raw signals to one scale, on which the large ones grow as their logarithms."""
        return signed_log(signals / self.units.view(-1, *[1] * (signals.ndim - 1)))

    def forward(self, cells: Cells) -> Tensor:
        """Score pairs whose signals are compressed."""
        signals, shape = cells.signals.flatten(1), cells.signals.shape[1:]
        one = cells.traits[0] @ self.of_traits[0] + self.bias
        other = cells.traits[1] @ self.of_traits[-1]

        def sums(units: slice) -> Tensor:
            found = (self.of_signals[:, units].T @ signals).view(-1, *shape)
            ends = (each[..., units].movedim(-1, 0).contiguous() for each in (one, other))
            return (found + next(ends)).add_(next(ends)).flatten(1)

        plain, *special = sums(slice(_PLAIN, None))
        scores = (self.of_hidden[None] @ F.silu(sums(slice(_N_HIDDEN))))[0] + plain
        for own, (flag, side) in zip(special, product(_FLAGS, (0, 1)), strict=True):
            ends = cells.traits if self.layout.is_symmetric else [cells.traits[side]] * 2
            applies = torch.maximum(*(each[..., flag] for each in ends)).expand(shape)
            scores = scores.addcmul(applies.flatten(), own)
        met = torch.unravel_index(cells.met, shape)
        units = signals[:, cells.met].T @ self.of_signals
        for end in (one, other):
            units = units + end[tuple(m % size for m, size in zip(met, end.shape, strict=False))]
        of_met = F.silu(units @ self.of_units + cells.facts @ self.of_facts) @ self.of_met
        return scores.index_add(0, cells.met, of_met).view(shape)

    def log_odds(self, scores: Tensor) -> Tensor:
        """Put scores on the scale on which a link and a random pair are equally likely."""
        return scores * self.calibration[0].abs() + self.calibration[1]


class WindowBatch(NamedTuple):
    """Some nodes of one side as columns, and of the other as rows, at the start of a window."""

    cells: Cells
    later: Tensor
    """The row and the column of each link in the window."""
    log_weights: Tensor
    """For each cell, how many negatives it stands for."""
    shares: Tensor
    """For each column, how many of its side's nodes it stands for, as a share of all."""
    sample_index: Tensor


class NextContrast(nn.Module):
    """InfoNCE in which a node's positives are its partners in a later window.

    That ranks one node's partners. A logistic loss beside it makes scores of all nodes compare.
    """

    def __init__(self, forecaster: Forecaster, n_nodes: int, seed: int) -> None:
        super().__init__()
        self.forecaster, self.strength = forecaster, _PRIOR / n_nodes
        self.prior = nn.Buffer(self._weights().detach())
        forecaster.draw_hidden_weights(torch.Generator().manual_seed(seed))

    def _weights(self) -> Tensor:
        named = self.forecaster.named_parameters()
        return torch.cat([each.flatten() for name, each in named if name.startswith("of_")])

    def forward(self, batch: WindowBatch) -> Tensor:
        """Return the loss."""
        cells = batch.cells._replace(signals=batch.cells.signals.float())
        scores, log_odds = cast(Tensor, self.forecaster(cells)), self.forecaster.log_odds
        positives, owners = scores[tuple(batch.later)], batch.later[1]
        totals = (scores + batch.log_weights).logsumexp(dim=0)
        contrast = mean_by_owner(
            F.softplus(totals[owners] - positives), owners, len(totals), _FOCUS
        )
        weights = batch.log_weights.exp() * batch.shares
        false = (F.softplus(log_odds(scores)) * weights).sum() / weights.sum().clamp(min=1e-9)
        missed = F.softplus(-log_odds(positives)) @ F.normalize(batch.shares[owners], 1, 0)
        distance = (self._weights() - self.prior).square().sum()
        return contrast + (missed + false) / 2 + self.strength * distance
