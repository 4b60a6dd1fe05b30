"""What users would run in place of a link predictor. None of it trains."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse as sp
import torch

from skgcl._columns import DAY, to_dense
from skgcl._features import event_ages
from skgcl._graph import GraphRecord
from skgcl._tasks import (
    BlockScores,
    LinkType,
    Paths,
    Walk,
    row_weights,
    rows_of_type,
    singular_factors,
)
from skgcl._utils.sparse import entries

_SVD_RANK = 64
# EASE inverts a matrix with a row and a column for each target.
_MAX_EASE_TARGETS = 10_000
_PENALTY, _PENALTY_WITH_DECAY = 500, 100
# What is recent, and the half-life of a purchase: in days, or as shares of a history of numbers.
_DAYS, _SHARES = np.array([14, 60]), np.array([1 / 20, 1 / 5])


class Contender(NamedTuple):
    """Scores of some pairs, and of some sources with all targets."""

    of_pairs: Callable[[np.ndarray, np.ndarray], Any]
    of_sources: BlockScores


def baselines(graph: GraphRecord, link: LinkType, with_repeats: bool) -> dict[str, Contender]:
    """Return those that apply to a type of link."""
    paths = _paths(graph, link)
    plain = replace(paths, links=(paths.links != 0).astype(np.float32))
    found = {
        "popularity": _of_factors(*(each[:, :1] + 1 for each in plain.degrees)),
        "Adamic-Adar": _of_walk(_adamic_adar(plain)),
        "SVD": _of_factors(*singular_factors(plain.links, _SVD_RANK)),
        "item-item": _of_walk(Walk([plain.links, plain.transposed], plain.transposed)),
    }
    has_ease = link.sides[0] != link.sides[1] and len(plain.targets) <= _MAX_EASE_TARGETS
    if has_ease:
        found["EASE"] = _of_factors(plain.links, _ease(plain.links, _PENALTY).T)
    if not graph.has_times:
        return found | (
            {"buy again": _again(paths.links, plain.degrees[1][:, 0])} if with_repeats else {}
        )
    ages, n_days, recent, half_life = _history(graph, link, plain)
    decayed = sp.csr_array((np.exp2(-ages.data / half_life), ages.coords), ages.shape, np.float32)
    n_recent = np.bincount(ages.col, ages.data <= recent, ages.shape[1]).astype(np.float32)
    found["recent popularity"] = _of_factors(np.ones((ages.shape[0], 1), "f"), n_recent[:, None])
    if has_ease:
        trend = np.sqrt((n_recent + 1) / (plain.degrees[1][:, 0] + 10))
        found["EASE with decay"] = _of_factors(
            decayed, (_ease(decayed, _PENALTY_WITH_DECAY) * trend).T
        )
    return found | ({"buy again": _again(decayed * n_days, n_recent)} if with_repeats else {})


def _paths(graph: GraphRecord, link: LinkType) -> Paths:
    """Return a link's paths, also where it is asked for against the direction of its edges."""
    listed = [each[::2] for each in link.edge_types or graph.edge_types]
    if link.sides in listed or not graph.is_directed:
        return Paths.of(graph, link)
    return Paths.of(graph, link._replace(sides=link.sides[::-1])).turned


def _adamic_adar(plain: Paths) -> Walk:
    degrees = np.maximum(np.diff(plain.neighbors.indptr), 2)
    if plain.share_neighbors:
        return plain.two_hops(1 / np.log(degrees))
    # Between two types, the shortest paths have two nodes inside.
    weights = [
        sp.diags_array(1 / np.log(degrees[each]), dtype=np.float32)
        for each in (plain.sources, plain.targets)
    ]
    back = plain.links.T.tocsr()
    return Walk([plain.links @ weights[1], back @ weights[0]], back)


def _ease(links: sp.csr_array, penalty: float) -> np.ndarray:
    """Regress each target on all others (Steck, WWW 2019)."""
    gram = (links.T @ links).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    weights = scipy.linalg.inv(gram, overwrite_a=True)
    weights /= -np.diag(weights)
    np.fill_diagonal(weights, 0)
    return weights


def _history(
    graph: GraphRecord, link: LinkType, plain: Paths
) -> tuple[sp.coo_array, sp.csr_array, float, float]:
    """Return each link's latest age and its number of days, then what is recent and a half-life."""
    is_own = rows_of_type(graph, link.edge_types) & (row_weights(graph) > 0)
    ends, ages = graph.edge_rows.ends[:, is_own], np.nan_to_num(event_ages(graph))[is_own]
    days, lengths = graph.event_times[is_own], _SHARES * (ages.max(initial=0) or 1)
    if graph.provenance.clock.are_dates:
        days, lengths = graph.provenance.clock.on_the_wall(days) // DAY, _DAYS * DAY
    if not graph.is_directed or link.sides[0] != link.sides[1]:
        ends, ages, days = np.hstack([ends, ends[::-1]]), np.tile(ages, 2), np.tile(days, 2)
    cells = np.array(
        [
            pd.Index(own).get_indexer(end)
            for own, end in zip((plain.sources, plain.targets), ends, strict=True)
        ]
    )
    kept = np.flatnonzero(cells.min(axis=0) >= 0)
    kept = kept[entries(plain.links, *cells[:, kept]) > 0]
    pairs = pd.DataFrame({"age": ages[kept], "day": days[kept]}).groupby([*cells[:, kept]])
    latest, shape = pairs["age"].min(), plain.links.shape
    coordinates = tuple(np.asarray(latest.index.get_level_values(side), int) for side in (0, 1))
    n_days = sp.csr_array((pairs["day"].nunique(dropna=False).to_numpy("f"), coordinates), shape)
    return sp.coo_array((latest.to_numpy(), coordinates), shape), n_days, *lengths


def _of_walk(walk: Walk) -> Contender:
    return Contender(walk.of_pairs, lambda sources: walk.between(sources, None).T.contiguous())


def _again(own: sp.csr_array, popularity: np.ndarray) -> Contender:
    """Rank a source's own targets by these weights, and fill its list with popular ones."""
    ranks = pd.Series(own.data).rank(method="dense").to_numpy(np.float32)
    known = _of_walk(Walk([sp.csr_array((ranks, own.indices, own.indptr), own.shape)]))
    rest = torch.from_numpy(popularity / (popularity.max(initial=0) + 1))
    return Contender(
        lambda sources, targets: known.of_pairs(sources, targets) + rest[targets],
        lambda sources: known.of_sources(sources) + rest,
    )


def _of_factors(left: np.ndarray | sp.csr_array, right: np.ndarray) -> Contender:
    def of_pairs(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        pieces = np.array_split(np.arange(len(sources)), len(sources) * right.shape[1] // 2**24 + 1)
        return np.concatenate([(left[sources[p]] * right[targets[p]]).sum(axis=1) for p in pieces])

    transposed = torch.from_numpy(right).T
    return Contender(
        of_pairs, lambda sources: torch.from_numpy(to_dense(left[sources])) @ transposed
    )
