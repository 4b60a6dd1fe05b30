"""Sums of each node's events, with weights that halve at several rates."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import DAY, pair_keys
from skgcl._features._relations import Relations
from skgcl._features._times import event_ages
from skgcl._graph import GraphRecord, memoized

N_COUNTS = 5
_N_SCALES, _MAX_RATIO = (4, 6), 4
_MAX_ROLES = 8
# So much of a partner of no distinction joins each mean, so that old news fades out.
_PRIOR_PARTNERS = 0.5


def half_lives_of(graph: GraphRecord, given: Sequence[Any] | None = None) -> tuple[Any, ...]:
    """Check some time scales, or find them: from a node's typical gap to half of the history.

    For dates they are spelled in days, as in "30D".
    """
    clock = graph.provenance.clock
    if given is None:
        found = _time_scales(graph) / (DAY if clock.are_dates else 1)
        spelled = [np.format_float_positional(each, 3, False, False, "-") for each in found]
        return tuple(f"{each}D" if clock.are_dates else float(each) for each in spelled)
    if not given or not all(lengths := [clock.duration("half_lives", each) for each in given]):
        raise ValueError(f"half_lives={given!r} must list some lengths of time above 0.")
    pairs = zip(given, lengths, strict=True)
    return tuple(each if isinstance(each, str) else _plain(own, graph) for each, own in pairs)


def _plain(length: float, graph: GraphRecord) -> str | float:
    return f"{length:f}s" if graph.provenance.clock.are_dates else length


@memoized()
def _time_scales(graph: GraphRecord) -> np.ndarray:
    ages = np.tile(event_ages(graph), 2)
    by_node = pd.Series(ages).groupby(graph.edge_rows.ends.ravel()).agg(["min", "max", "nunique"])
    span = np.fmax.reduce(ages, initial=0) or (DAY if graph.provenance.clock.are_dates else 1)
    gaps = ((by_node["max"] - by_node["min"]) / (by_node["nunique"] - 1)).dropna().to_numpy()
    shortest = min(np.median(gaps) if gaps.size else np.inf, span / 16)
    count = np.clip(1 + math.ceil(math.log(span / 2 / shortest, _MAX_RATIO)), *_N_SCALES)
    return np.geomspace(shortest, span / 2, count)


def learn_roles(graph: GraphRecord, relations: Relations) -> np.ndarray:
    """Give each kind of event a number by its relation and side, or -1. The rarest share one."""
    unsigned = np.arange(len(relations.scales)) & ~2
    counts = np.bincount(unsigned[relations.messages(graph).kinds], minlength=len(unsigned))
    ranks = np.argsort(np.argsort(-counts, kind="stable")).clip(max=_MAX_ROLES - 1)
    return np.where(counts > 0, ranks, -1)[unsigned]


class Role(NamedTuple):
    """The events that nodes have on one side of a relation, sorted by node and oldest first."""

    owners: np.ndarray
    partners: np.ndarray
    rows: np.ndarray
    """Their places among the graph's events."""
    ages: np.ndarray
    pointers: np.ndarray
    """Where each node's begin."""

    def weights(self, half_lives: np.ndarray) -> np.ndarray:
        """Return each event's weight at each half-life."""
        return np.exp2(-self.ages[:, None] / half_lives)

    def sums(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Add up a column for each node, under each column of weights."""
        arrays = values.astype(float, copy=False), np.arange(len(values)), self.pointers
        by_node = sp.csr_array(arrays, (len(self.pointers) - 1, len(values)))
        return (by_node @ weights).astype(np.float32)

    def counts(self, weights: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the logs of the events, occasions and partners; the last and the first weight."""
        is_first, is_last = (
            np.diff(self.owners, **{end: -1}) != 0 for end in ("prepend", "append")
        )
        # The lines of one order share their time, and are one occasion.
        is_occasion = is_first | (np.diff(self.ages, prepend=0) != 0)
        pairs = pair_keys(np.stack([self.owners, self.partners]), len(self.pointers), ordered=True)
        for each in (np.ones(len(pairs)), is_occasion, ~pd.Index(pairs).duplicated(keep="last")):
            yield np.log1p(self.sums(each, weights))
        yield from (self.sums(each, weights) for each in (is_last, is_first))

    def of_partners(self, rows: np.ndarray, half_lives: np.ndarray) -> np.ndarray:
        """Return the mean of some rows over each node's recent partners."""
        weights = self.weights(half_lives).mean(axis=1)
        totals = np.bincount(self.owners, weights, len(rows)) + _PRIOR_PARTNERS
        shares = (weights / totals[self.owners]).astype(np.float32)
        return sp.csr_array((shares, self.partners, self.pointers), (len(rows),) * 2) @ rows


@memoized(lambda relations, roles: (relations.key, roles.tobytes()))
def by_role(graph: GraphRecord, relations: Relations, roles: np.ndarray) -> list[Role]:
    """Sort a graph's events into the roles that were learnt. One without a time is always new."""
    events, owners, partners, kinds = relations.messages(graph)
    ages, own, found = np.tile(np.nan_to_num(event_ages(graph)), 2), roles[kinds], []
    for role in range(roles.max(initial=0) + 1):
        chosen = np.flatnonzero(own == role)
        chosen = chosen[np.lexsort([-ages[chosen], owners[chosen]])]
        pointers = np.searchsorted(owners[chosen], np.arange(graph.n_nodes + 1))
        rows = chosen % max(len(events), 1)
        found.append(Role(owners[chosen], partners[chosen], rows, ages[chosen], pointers))
    return found
