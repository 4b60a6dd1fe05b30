"""What a node has done lately, and what its partners have."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from skgcl._features._decay import N_COUNTS, by_role, learn_roles
from skgcl._features._profiles import Profiles
from skgcl._features._relations import Relations
from skgcl._features._times import Period, event_ages
from skgcl._graph import GraphRecord, memoized
from skgcl._storage import record

# Beside a node's own summaries, the length of its partners'.
PARTNER_LENGTH = 0.4
_PARTNER_WIDTH = 48
# So many events of no distinction join each mean, so that old news fades out.
_PRIOR_EVENTS = 1.0
# A smaller spread is what is left of old events, and must not be magnified.
_LEAST_SPREAD = 0.02
# In standard deviations. Beyond this a summary counts by its logarithm, or hubs would decide a fit.
_LINEAR_UP_TO = 2.0
_ROWS_TO_LEARN_FROM = 2**15


@record
@dataclass(frozen=True, eq=False)
class Recency:
    """Counts, sums and means of a node's events in each role and at each half-life.

    A row follows from ages alone, and no half-life is infinite, so rows of any two dates compare.
    """

    profiles: Profiles
    """Says which columns the events have, and their units."""
    half_lives: np.ndarray
    roles: np.ndarray
    """The role of each kind of event."""
    moments: np.ndarray
    """The mean and the spread of each column in each role. A spread of 0 leaves it out."""
    mean: np.ndarray
    """A row for each type of node."""
    scale: np.ndarray
    axes: np.ndarray
    """The principal axes of the summaries, along which partners are described."""
    partner_scale: float = 1.0

    @classmethod
    def learn(
        cls, graph: GraphRecord, relations: Relations, profiles: Profiles, half_lives: Sequence[Any]
    ) -> Self:
        """Learn from the training graph."""
        scales = np.sort([graph.provenance.clock.duration("half_lives", h) for h in half_lives])
        roles, columns = learn_roles(graph, relations), [c for c, _ in _columns(graph, profiles)]
        rows = [role.rows for role in by_role(graph, relations, roles)]
        moments = [_moments(column[own]) for own in rows for column in columns]
        shaped, unknown = np.reshape(moments, (len(rows), len(columns), 2)), np.zeros(0)
        self = cls(profiles, scales, roles, shaped, unknown, unknown, unknown)

        nodes, weights = _active(graph, scales[-2:][0])
        measured, types = self._measure(graph, relations), _types(graph, relations)
        mean, scale = _standardising(measured[nodes], types[nodes], weights, relations)
        self = replace(self, mean=mean, scale=scale)
        own = self._scaled(measured, types)
        self = replace(self, axes=_principal_axes(own[nodes], weights))
        partners = self.of_partners(graph, relations, own @ self.axes)[nodes]
        square = weights @ np.square(partners).sum(axis=1)
        return replace(self, partner_scale=PARTNER_LENGTH / math.sqrt(square or 1))

    @property
    def n_roles(self) -> int:
        """The number of roles."""
        return len(self.moments)

    @property
    def own_width(self) -> int:
        """The number of columns before the partners'."""
        return len(self.axes)

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.own_width + self.n_roles * self.axes.shape[1]

    @property
    def key(self) -> Hashable:
        """Tells what is cached for these summaries from what is for others."""
        arrays = self.half_lives, self.roles, self.moments, self.mean, self.scale, self.axes
        return self.profiles.key, self.partner_scale, *(each.tobytes() for each in arrays)

    @memoized(lambda self, relations: (self.key, relations.key))
    def rows(self, graph: GraphRecord, relations: Relations) -> np.ndarray:
        """Return each node's standardised summaries, and then its partners' in each role."""
        own = self._scaled(self._measure(graph, relations), _types(graph, relations))
        partners = self.of_partners(graph, relations, own @ self.axes)
        return np.hstack([own, partners * np.float32(self.partner_scale)])

    def of_partners(self, graph: GraphRecord, relations: Relations, rows: np.ndarray) -> np.ndarray:
        """Return the mean of some rows over each node's recent partners, in each role."""
        roles = by_role(graph, relations, self.roles)
        return np.hstack([role.of_partners(rows, self.half_lives[:2]) for role in roles])

    def _measure(self, graph: GraphRecord, relations: Relations) -> np.ndarray:
        """Return all roles' counts, and then all their means and sums."""
        counts: list[np.ndarray] = []
        amounts, columns = [], list(_columns(graph, self.profiles))
        for role, moments in zip(by_role(graph, relations, self.roles), self.moments, strict=True):
            counts += role.counts(weights := role.weights(self.half_lives))
            for (averaged, added), (mean, spread) in zip(columns, moments, strict=True):
                if not spread:
                    continue
                scores = (averaged[role.rows] - mean) / spread
                total = role.sums(~np.isnan(scores), weights) + _PRIOR_EVENTS
                amounts.append(role.sums(np.nan_to_num(scores), weights) / total)
                if added is not None:
                    amounts.append(np.arcsinh(role.sums(added[role.rows], weights)))
        return np.hstack([*counts, *amounts])

    def _scaled(self, measured: np.ndarray, types: np.ndarray) -> np.ndarray:
        """Standardise rows by their nodes' types, and bring them to a length of about 1."""
        is_count = np.arange(measured.shape[1]) < self.n_roles * N_COUNTS * len(self.half_lives)
        n_counts, n_others = (np.count_nonzero(self.scale[:, c], 1) for c in (is_count, ~is_count))
        # Many attributes would drown the counts, so together they weigh at most twice as much.
        kept = np.minimum(n_others, 2 * n_counts)
        shares = np.where(is_count, 1, (kept / n_others.clip(1))[:, None])
        factors = _LINEAR_UP_TO * np.sqrt(shares / (n_counts + kept).clip(1)[:, None])
        scores = (measured - self.mean[types]) * (self.scale / np.float32(_LINEAR_UP_TO))[types]
        return np.arcsinh(scores, out=scores) * factors.astype(np.float32)[types]


def _columns(
    graph: GraphRecord, profiles: Profiles
) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Yield what is averaged of each amount, sign and category, and what is added up."""
    events = graph.edge_rows
    for name, values in profiles.amounts(events):
        if name in profiles.dated:  # Such as a due date, by how far it lies from the present.
            now = graph.provenance.as_of if graph.provenance.clock.are_dates else None
            ages = Period.of(values).ages(values) if now is None else now - values
            yield np.arcsinh(ages / profiles.units[name]), None
            continue
        values = values / np.float64(profiles.units[name])
        yield np.arcsinh(values), np.nan_to_num(values)
        if name in profiles.signed:
            yield (is_negative := (values < 0).astype(float)), is_negative
    for marks in profiles.marks(events):
        yield (is_marked := marks.astype(float)), is_marked


def _active(graph: GraphRecord, half_life: float) -> tuple[np.ndarray, np.ndarray]:
    """Weigh nodes by their latest event. Labels are mostly asked for the active ones."""
    youngest = np.full(graph.n_nodes, np.inf)
    np.fmin.at(youngest, graph.edge_rows.ends.ravel(), np.tile(event_ages(graph), 2))
    nodes = np.unique(graph.edge_rows.ends) if graph.n_edges else np.arange(graph.n_nodes)
    nodes = nodes[:: len(nodes) // _ROWS_TO_LEARN_FROM + 1]
    weights = np.exp2(-youngest[nodes] / half_life) + 1e-9
    return nodes, weights / weights.sum()


def _standardising(
    measured: np.ndarray, types: np.ndarray, weights: np.ndarray, relations: Relations
) -> np.ndarray:
    """Return each type's means and scales. The columns of a role that it lacks get 0."""
    mean, scale = both = np.zeros((2, len(relations.node_types), measured.shape[1]), np.float32)
    for code in np.unique(types):
        rows, own = measured[types == code], weights[types == code]
        mean[code] = np.average(rows, axis=0, weights=own)
        variances = np.average((rows - mean[code]) ** 2, axis=0, weights=own)
        scale[code] = rows.any(axis=0) / np.sqrt(variances + _LEAST_SPREAD**2)
    return both


def _principal_axes(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh((rows.T * weights) @ rows)
    axes = (axes * (variances > 1e-9))[:, ::-1][:, :_PARTNER_WIDTH]
    axes *= np.sign(np.random.RandomState(0).standard_normal(len(axes)) @ axes)
    return axes.astype(np.float32)


def _types(graph: GraphRecord, relations: Relations) -> np.ndarray:
    return pd.Index(relations.node_types).get_indexer(graph.node_types)[graph.type_codes]


def _moments(values: np.ndarray) -> tuple[float, float]:
    known = values[~np.isnan(values)]
    return (known.mean(), known.std()) if known.size and np.ptp(known) else (0.0, 0.0)
