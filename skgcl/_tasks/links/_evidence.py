"""What a graph's other relations say about the links of one.

It is all counted on the graph at hand, so that a thousand relations need no weights of their own.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns import host_ranges
from skgcl._graph import GraphRecord, memoized
from skgcl._tasks.links._link_types import LinkType
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._roles import Roles, marks
from skgcl._tasks.links._walk import VisitorRows, Walk, normalized, normalizing
from skgcl._utils.cache import size_in_bytes
from skgcl._utils.sparse import entries, pieces

_MAX_RULES = 64
_PRIOR = 5  # As many unlinked cases are added to each share, so that two examples make no rule.
_SURE = 20.0  # In log odds.
_PATHS_AT_ONCE = 2**19


class _Ties(NamedTuple):
    """Each node's distinct partners by role, sorted by owner and then by partner."""

    owners: np.ndarray
    partners: np.ndarray
    roles: np.ndarray
    groups: np.ndarray
    """Numbers the ties that have one partner and one role: a city's people, an item's viewers."""
    group_keys: np.ndarray
    """Each group's role times the number of nodes, plus its partner. They ascend."""
    group_sizes: np.ndarray

    @classmethod
    @memoized()
    def of(cls, graph: GraphRecord) -> "_Ties":
        listed, size = Roles.of(graph), graph.n_nodes
        keys, groups = np.unique(listed.roles * np.int64(size) + listed.partners, False, True)
        owners, groups = marks(listed.owners, groups, (size, len(keys))).nonzero()
        roles, partners = np.divmod(keys[groups], size)
        order, sizes = np.lexsort([partners, owners]), np.bincount(groups, minlength=len(keys))
        return cls(owners[order], partners[order], roles[order], groups[order], keys, sizes)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sources and targets are numbered within their types."""

    walks: tuple[Walk, Walk, Walk]
    """Through sources like the source, through targets like the target, and by rules."""
    affinities: tuple[np.ndarray, np.ndarray]
    """For each source and target, how far its other roles raise the log chance of a link."""
    direct: sp.csr_array
    """The log odds of the pairs that another relation joins already."""
    rows_of_visiting_targets: VisitorRows

    @classmethod
    def of(cls, graph: GraphRecord, link: LinkType, paths: Paths) -> Self:
        """Count how the other relations go with the links in `paths`."""
        ties, roles, size = _Ties.of(graph), Roles.of(graph), graph.n_nodes
        own = [roles.in_relation(graph, link, side) for side in (0, 1)]
        links = (paths.links != 0).astype(np.float32)
        is_other = ~np.isin(ties.roles, own[0] + own[1])
        # A directed relation's own reverse is evidence too.
        is_direct = ~np.isin(ties.roles, own[0]) if graph.is_directed else is_other
        likely, direct = _overlaps(ties, is_direct, paths, links, size)
        weights, ends = links + likely, (paths.sources, paths.targets)
        blended = normalized(weights, 1)
        sources, targets = (_likeness(ties, is_other, nodes, size) for nodes in ends)
        walks = (
            Walk([sources, sources.T.tocsr(), blended]),
            Walk([blended, targets, targets.T.tocsr()], None, normalizing(weights)),
            _by_rules(ties, paths, links, size),
        )
        one, other = (_affinity(ties, is_other, ends[s], links.sum(axis=1 - s) > 0) for s in (0, 1))
        return cls(walks, (one, other), direct, normalizing(weights.T))

    @property
    def nbytes(self) -> int:
        """The size of all that is held."""
        return size_in_bytes([*self.walks, *self.affinities, self.direct])

    @cached_property
    def turned(self) -> Self:
        """The evidence from the targets to the sources."""
        first = self.walks[0].turned(self.rows_of_visiting_targets)
        second, third = (each.turned() for each in self.walks[1:])
        return replace(self, walks=(first, second, third), direct=self.direct.T.tocsr())


def _overlaps(
    ties: _Ties, chosen: np.ndarray, paths: Paths, links: sp.csr_array, size: int
) -> tuple[sp.csr_array, sp.csr_array]:
    """For the pairs with another edge: the share of such pairs that are links, and the log odds."""
    places = np.full((2, size), -1)
    places[0, paths.sources], places[1, paths.targets] = map(np.arange, links.shape)
    rows, columns = places[0, ties.owners], places[1, ties.partners]
    chosen = chosen & (rows >= 0) & (columns >= 0)
    cells, roles = (rows[chosen], columns[chosen]), ties.roles[chosen]
    n_pairs, n_links = np.bincount(roles)[roles], np.bincount(roles, entries(links, *cells))[roles]
    among_links = n_links / max(links.nnz, 1)
    n_linked = [
        np.count_nonzero(paths.n_neighbors[each]) for each in (paths.sources, paths.targets)
    ]
    among_others = (n_pairs - n_links + 1) / np.prod(n_linked, dtype=float)
    log_odds = np.log(np.maximum(among_links / among_others, np.exp(-_SURE)))
    likely = sp.csr_array((n_links / (n_pairs + _PRIOR), cells), links.shape, np.float32)
    return likely, sp.csr_array((log_odds, cells), links.shape, np.float32)


def _likeness(ties: _Ties, chosen: np.ndarray, nodes: np.ndarray, size: int) -> sp.csr_array:
    """Return rows whose products count the groups that two nodes share, small ones the most."""
    chosen = chosen & (ties.group_sizes[ties.groups] > 1)
    shape = size, len(ties.group_keys)
    return normalized(marks(ties.owners[chosen], ties.groups[chosen], shape)[nodes], 1)


def _affinity(
    ties: _Ties, chosen: np.ndarray, nodes: np.ndarray, has_link: np.ndarray
) -> np.ndarray:
    shape = max(ties.owners.max(initial=0), nodes.max(initial=0)) + 1, ties.roles.max(initial=0) + 1
    members = marks(ties.owners[chosen], ties.roles[chosen], shape)[nodes]
    n_roles = members.sum(axis=1)
    usual = (has_link.sum() + 1) / ((has_link | (n_roles > 0)).sum() + 1)
    shares = (members.T @ has_link + usual) / (members.sum(axis=0) + 1)
    return (members @ np.log(shares / usual) / np.maximum(n_roles, 1)).astype(np.float32)


def _by_rules(ties: _Ties, paths: Paths, links: sp.csr_array, size: int) -> Walk:
    """Count each common neighbour by the share of such paths that join the ends of a link."""
    n_groups, n_roles = len(ties.group_keys), ties.roles.max(initial=0) + 1
    members = marks(ties.owners, ties.groups, (size, n_groups))
    roles, partners = np.divmod(ties.group_keys, size)
    first, last = members[paths.sources], members[paths.targets]
    of_sources, of_targets = (
        sp.csr_array((each.sum(axis=0, dtype=float), (roles, partners)), (n_roles, size))
        for each in (first, last)
    )
    rows, columns = links.nonzero()
    hits = _count_paths(ties, paths.sources[rows], paths.targets[columns], size, n_roles).tocoo()
    shares = hits.data / (entries(of_sources @ of_targets.T, hits.row, hits.col) + _PRIOR)
    # By a threshold, since an order among equals would follow the order of the tables.
    is_kept = shares > (np.sort(shares)[-_MAX_RULES - 1] if len(shares) > _MAX_RULES else 0)
    middle = sp.csr_array((n_groups, n_groups), dtype=np.float32)
    for one, other, share in zip(*(e[is_kept] for e in (hits.row, hits.col, shares)), strict=True):
        starts = np.arange(*np.searchsorted(roles, [one, one + 1]))
        wanted = np.int64(other) * size + partners[starts]
        stops = np.searchsorted(ties.group_keys, wanted).clip(max=n_groups - 1)
        is_met = ties.group_keys[stops] == wanted
        middle += np.float32(share) * marks(starts[is_met], stops[is_met], middle.shape)
    return Walk([first, middle, last.T.tocsr()])


def _count_paths(
    ties: _Ties, sources: np.ndarray, targets: np.ndarray, size: int, n_roles: int
) -> sp.csr_array:
    """Count the pairs' common neighbours, by the source's role and the target's."""
    keys, counts = ties.owners * np.int64(size) + ties.partners, sp.csr_array((n_roles, n_roles))
    pointers = np.searchsorted(ties.owners, np.arange(size + 1))
    degrees = np.diff(pointers)
    is_turned = degrees[sources] > degrees[targets]  # Only the shorter list is gone through.
    short, long = np.where(is_turned, [targets, sources], [sources, targets])
    for piece in pieces(degrees[short], _PATHS_AT_ONCE):
        near = host_ranges(pointers[short[piece]], pointers[short[piece] + 1])
        pairs = piece.repeat(degrees[short[piece]])
        wanted = long[pairs] * np.int64(size) + ties.partners[near]
        starts, stops = (np.searchsorted(keys, wanted, side) for side in ("left", "right"))
        found = ties.roles[np.stack([near.repeat(stops - starts), host_ranges(starts, stops)])]
        found = np.where(is_turned[pairs].repeat(stops - starts), found[::-1], found)
        counts += sp.csr_array((np.ones(found.shape[1]), tuple(found)), counts.shape)
    return counts
