"""Finding the few nodes that matter among many, in a bounded number of trials."""

import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

Group = tuple[int, ...]
# Yields groups to take away, is sent the effect of each, and returns the effects of single nodes.
Search = Generator[list[Group], list[float], dict[int, float]]

_FIRST_SHARE = 4  # One trial in so many goes to the first groups.


class _Lead(NamedTuple):
    nodes: Group
    effect: float
    is_measured: bool
    """If not, the effect is what a larger group's has left."""


def search(nodes: Group, k: int, n_trials: int, merit: Callable[[float], float]) -> Search:
    """Try each node, or if they are too many, halve the most promising groups again and again.

    Every effect that is returned was measured by taking that node away alone.
    """
    n_groups = len(nodes) if len(nodes) <= n_trials else max((n_trials - k) // _FIRST_SHARE, 1)
    groups = [tuple(each.tolist()) for each in np.array_split(nodes, n_groups)]
    effects = yield groups
    leads = [_Lead(*each, True) for each in zip(groups, effects, strict=True)]
    for n_left in range(n_trials - n_groups, 0, -1):
        # Between a group's sum, which favours large ones, and its mean, which hides one cause.
        leads.sort(key=lambda lead: -merit(lead.effect) / math.sqrt(len(lead.nodes)))
        if (lead := next((each for each in leads[:k] if not _is_done(each)), None)) is None:
            break
        leads.remove(lead)
        is_urgent = n_left <= k - sum(map(_is_done, leads))
        size = 1 if is_urgent else max(len(lead.nodes) // 2, 1)
        (effect,) = yield [lead.nodes[:size]]
        leads.append(_Lead(lead.nodes[:size], effect, True))
        if rest := lead.nodes[size:]:
            leads.append(_Lead(rest, lead.effect - effect, False))
    return {lead.nodes[0]: lead.effect for lead in leads if _is_done(lead)}


def _is_done(lead: _Lead) -> bool:
    return lead.is_measured and len(lead.nodes) == 1
