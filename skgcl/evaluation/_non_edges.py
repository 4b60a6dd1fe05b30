"""Pairs of nodes that are not linked."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import EdgeTypeName, pair_keys
from skgcl._graph import GraphRecord, neighbors_of
from skgcl._tasks import LinkType, Suitability, links_only

_LISTED_UP_TO = 2**22
_HARD_ROUNDS, _ROUNDS_IN_CLASS = 10, 4


def classes_of(graph: GraphRecord, edge_type: EdgeTypeName, by_history: bool) -> np.ndarray:
    """Return a class for each node as a source, and one as a target.

    A class's nodes have one type, and suit the relation alike. `by_history` also tells those with
    no edge, with other relations' alone, and with links: a held-out edge often leaves a node bare,
    which would give it away beside a non-edge of any two nodes.
    """
    edge_types = () if edge_type is None else tuple(graph.types.find_edges(edge_type))
    traits = [graph.type_codes]
    traits += [Suitability.of(graph, LinkType(e[::2], (e,))).groups for e in edge_types]
    sides = [traits, traits]
    if by_history:
        has_edges = np.diff(neighbors_of(graph).indptr) > 0
        links = links_only(graph, edge_types).adjacency
        has_links = [links.sum(axis=axis) > 0 if edge_types else has_edges for axis in (1, 0)]
        sides = [[*traits, has_edges, each] for each in has_links]
    return np.unique(np.hstack(sides), axis=1, return_inverse=True)[1].reshape(2, -1)


def non_edges(
    graph: GraphRecord,
    like: np.ndarray,
    hard: bool,
    random: np.random.RandomState,
    taken: np.ndarray,
    classes: np.ndarray,
) -> np.ndarray:
    """Return a distinct non-edge for each pair in `like`, and none of `taken`.

    Its ends are of the same `classes`, or where those run out of the same types.
    """
    links, size = neighbors_of(graph), graph.n_nodes
    types, found = graph.type_codes, np.full_like(like, -1)
    used = pd.Index(
        np.append(pair_keys(np.array(links.nonzero()), size, False), pair_keys(taken, size, False))
    ).unique()

    def offer(slots: np.ndarray, ends: np.ndarray) -> None:
        """Fill the slots, in order, with the pairs that are free."""
        nonlocal used
        keys = pd.Index(pair_keys(ends, size, ordered=False))
        free = np.flatnonzero((ends[0] != ends[1]) & ~keys.isin(used) & ~keys.duplicated())
        free = free[: len(slots)]
        found[:, slots[free] if len(slots) == len(keys) else slots[: len(free)]] = ends[:, free]
        used = used.append(keys[free])

    for _ in range(_HARD_ROUNDS * hard):
        slots = np.flatnonzero(found[0] < 0)
        sources, targets = like[:, slots]
        # From the true target, two steps lead to a node that is like it.
        reached = _step(links, _step(links, targets, random), random)
        near = _step(links, _step(links, sources, random), random)
        reached = np.where(classes[1, near] == classes[1, targets], near, reached)
        is_alike = classes[1, reached] == classes[1, targets]
        offer(slots, np.stack([sources, np.where(is_alike, reached, sources)]))

    def draw(slots: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> None:
        n_pairs = len(firsts) * len(seconds)
        if n_pairs <= min(_LISTED_UP_TO, 10 * len(used) + 10 * len(slots)):
            draws = random.permutation(n_pairs)
            draws = np.append(draws, draws[:1])
        else:
            draws = random.randint(n_pairs, size=2 * len(slots) + 64, dtype=np.int64)
        offer(slots, np.stack([firsts[draws // len(seconds)], seconds[draws % len(seconds)]]))

    own = np.take_along_axis(classes, like, axis=1)
    is_finer = len(np.unique(classes)) > len(np.unique(types))
    for one, other in np.unique(own, axis=1).T if is_finer else ():
        members = np.flatnonzero(classes[0] == one), np.flatnonzero(classes[1] == other)
        for _ in range(_ROUNDS_IN_CLASS):
            if (slots := np.flatnonzero((own[0] == one) & (own[1] == other) & (found[0] < 0))).size:
                draw(slots, *members)

    sides = types[like]
    for one, other in np.unique(sides, axis=1).T:
        firsts, seconds = np.flatnonzero(types == one), np.flatnonzero(types == other)
        is_own = (sides[0] == one) & (sides[1] == other)
        n_pairs = len(firsts) * (len(seconds) - (one == other)) // (1 + (one == other))
        used_sides = np.sort(types[np.array(np.divmod(used.to_numpy(), size))], axis=0)
        n_free = n_pairs - (np.sort([one, other]) == used_sides.T).all(axis=1).sum()
        if n_free < (n_wanted := (is_own & (found[0] < 0)).sum()):
            raise ValueError(
                f"The graph is too dense: {n_wanted} more non-edges are needed, and {n_free} are "
                "left. Hold out fewer edges, or score the edges' weights by regression on Pairs."
            )
        while (slots := np.flatnonzero(is_own & (found[0] < 0))).size:
            draw(slots, firsts, seconds)
    return found


def _step(links: sp.csr_array, nodes: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Go to a random neighbour. Every end of an edge has one."""
    degrees = np.diff(links.indptr)[nodes]
    return links.indices[
        links.indptr[nodes] + (random.random_sample(len(nodes)) * degrees).astype(int)
    ]
