"""How often and how lately some nodes, and pairs of them, have had events."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._features import period_of
from skgcl._graph import GraphRecord
from skgcl._tasks.links._link_types import LinkType, row_weights, rows_of_type
from skgcl._tasks.links._paths import Paths
from skgcl._utils.sparse import entries

N_RATES = 4  # Three half-lives, and no decay.
N_TRAITS = 2 * N_RATES + 8
POPULARITY = 2  # The trait that is the log of the recent partners.
# The last traits: having nothing at all; columns but no edge; no link; only a basket.
IS_BLANK, IS_UNTRIED, IS_NEW, IS_VISITOR = range(-4, 0)
N_FACTS = 5 * N_RATES + 2
# Added to counts, so that a logarithm tells a fading target from one that has none.
_FEW = 0.3


class LinkEvents(NamedTuple):
    """Some events, whose sources and targets are numbered within their types."""

    ends: np.ndarray
    times: np.ndarray
    """NaN for one that has always been there."""

    @classmethod
    def of(
        cls, graph: GraphRecord, paths: Paths, chosen: np.ndarray, is_reversed: bool = False
    ) -> "LinkEvents":
        """Return the chosen edge rows between two types, each once for every way that it runs."""
        ends, times = graph.edge_rows.ends[:, chosen], graph.event_times[chosen]
        if not graph.is_directed:
            ends, times = np.hstack([ends, ends[::-1]]), np.tile(times, 2)
        ends, places = ends[::-1] if is_reversed else ends, np.full((2, graph.n_nodes), -1)
        places[0, paths.sources], places[1, paths.targets] = map(np.arange, paths.links.shape)
        cells = np.take_along_axis(places, ends, axis=1)
        return cls(cells, times).take((cells >= 0).all(axis=0) & (ends[0] != ends[1]))

    @classmethod
    def of_links(cls, graph: GraphRecord, link: LinkType, paths: Paths) -> "LinkEvents":
        """Return those that are links of a type."""
        found = cls.of(
            graph, paths, rows_of_type(graph, link.edge_types) & (row_weights(graph) > 0)
        )
        return found.take(entries(paths.links, *found.ends) > 0)

    def take(self, chosen: np.ndarray) -> "LinkEvents":
        """Return some of them."""
        return LinkEvents(self.ends[:, chosen], self.times[chosen])


class _Tally(NamedTuple):
    """For each distinct key, at each rate of decay. Events at one moment count once."""

    keys: np.ndarray
    counts: np.ndarray
    latest: np.ndarray
    """The weight of the latest event."""
    earliest: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, ages: np.ndarray, half_lives: np.ndarray) -> "_Tally":
        order = np.lexsort([ages, keys])
        keys, ages = keys[order], ages[order]
        is_other = (np.diff(keys, prepend=-1) != 0) | (np.diff(ages, prepend=0) != 0)
        keys, weights = keys[is_other], np.exp2(-ages[is_other, None] / half_lives)
        starts, stops = (np.flatnonzero(np.diff(keys, **{e: -1})) for e in ("prepend", "append"))
        counts = np.add.reduceat(weights, starts) if len(starts) else weights
        return cls(
            keys[starts], *(e.astype("f") for e in (counts, weights[starts], weights[stops]))
        )


@dataclass(frozen=True, eq=False)
class Activity:
    """What the times add to the links of one type."""

    recent: sp.csr_array
    """The links, each weighted by its latest event at the longest half-life."""
    traits: tuple[np.ndarray, np.ndarray]
    """A row for each source, and for each target."""
    pairs: tuple[sp.csr_array, sp.csr_array]
    """From each side, the pairs that have had any event, with their row of `facts` plus one."""
    facts: sp.csr_array

    @classmethod
    def of(
        cls,
        graph: GraphRecord,
        link: LinkType,
        paths: Paths,
        half_lives: tuple[float, ...],
        direct: sp.csr_array | None,
    ) -> Self:
        """Count the events. `direct` has the log odds that other relations give some pairs."""
        rates, shape = np.array([*half_lives, np.inf]), paths.links.shape

        def tally(events: LinkEvents, side: int | None = None) -> _Tally:
            keys = (
                np.ravel_multi_index((*events.ends,), shape) if side is None else events.ends[side]
            )
            # From the latest event, and not from a cut-off, which a graph to serve from lacks.
            return _Tally.of(keys, np.nan_to_num(period_of(graph).ages(events.times)), rates)

        events, is_link = LinkEvents.of_links(graph, link, paths), row_weights(graph) > 0
        is_other = is_link & ~rows_of_type(graph, link.edge_types)
        others = [
            LinkEvents.of(graph, paths, is_other),
            LinkEvents.of(graph, paths, ~is_link),
            LinkEvents.of(graph, paths, is_link & graph.is_directed, is_reversed=True),
        ]
        own, *tallies = map(tally, (events, *others))
        ends = np.unravel_index(own.keys, shape)
        keys = np.unique(np.concatenate([each.keys for each in (own, *tallies)]))
        cells = np.unravel_index(keys, shape)
        odds = np.zeros(len(keys)) if direct is None else entries(direct, *cells)
        weights = np.log1p(entries(paths.links, *ends))
        blocks = [(own.keys, np.column_stack([own.latest, weights]))]
        blocks += [(each.keys, np.log1p(each.counts)) for each in (own, *tallies)]
        blocks += [(keys, np.arcsinh(odds)[:, None] / 2)]
        pairs = sp.csr_array((np.arange(1, len(keys) + 1), cells), shape)
        describes = graph.node_columns.describes
        one, other = (
            _traits(
                own, ends[side], tally(events, side), paths.degrees[side][:, 1], describes(name)
            )
            for side, name in enumerate(link.sides)
        )
        return cls(
            sp.csr_array((own.latest[:, -2], ends), shape),
            (one, other),
            (pairs, pairs.T.tocsr()),
            sp.hstack([_spread(keys, *block) for block in blocks], "csr", np.float32),
        )

    def popularity(self, side: int) -> np.ndarray:
        """Return a little more than each node's number of recent partners."""
        return self.recent.sum(axis=1 - side) + _FEW


def traits_of_visitors(n_links: np.ndarray) -> np.ndarray:
    """Return the rows of nodes that have just had their first links, all at once."""
    everyone = np.arange(len(n_links))
    links, visits = (
        _Tally(keys, *[np.ones((len(keys), N_RATES), np.float32)] * 3)
        for keys in (everyone.repeat(n_links), everyone)
    )
    traits = _traits(links, links.keys, visits, n_links, False)
    traits[:, IS_VISITOR] = 1
    return traits


def _spread(keys: np.ndarray, own: np.ndarray, values: np.ndarray) -> sp.csr_array:
    """Return a row for each key, with these values in the rows of some."""
    cells = np.ones(len(own), "f"), (pd.Index(keys).get_indexer(own), np.arange(len(own)))
    return sp.csr_array(cells, (len(keys), len(own))) @ sp.csr_array(values)


def _traits(
    links: _Tally, owners: np.ndarray, moments: _Tally, n_neighbors: np.ndarray, has_columns: bool
) -> np.ndarray:
    """Describe nodes: partners, visits, novelty, repeats, and edges of other kinds."""
    size = len(n_neighbors)
    partners = np.column_stack([np.bincount(owners, each, size) for each in links.latest.T])
    visits, novelty = np.zeros((size, N_RATES)), np.zeros((size, 2))
    visits[moments.keys], novelty[moments.keys] = moments.counts, moments.earliest[:, 1:3]
    n_links, n_events = partners[:, -1], np.bincount(owners, links.counts[:, -1], size)
    repeats, is_new = 2 * np.log((n_events + 1) / (n_links + 1)), n_links == 0
    traits = np.column_stack([np.log(partners + _FEW) / 2, np.log1p(visits) / 2, novelty, repeats])
    if not is_new.all():  # Training may have met no newcomer, but it has met the least linked.
        traits[is_new] = traits[n_links == n_links[~is_new].min()].mean(axis=0)
    others, is_bare = np.maximum(n_neighbors - n_links, 0), n_neighbors == 0
    flags = is_bare & (not has_columns), is_bare & has_columns, is_new, np.zeros(size)
    return np.column_stack([traits, np.log1p(others) / 2, *flags]).astype(np.float32)
