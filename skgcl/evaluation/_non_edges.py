"""Pairs of nodes that are not linked."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import pair_keys
from skgcl._graph import GraphRecord, neighbors_of

_LISTED_UP_TO = 2**22
_HARD_ROUNDS = 10


def non_edges(
    graph: GraphRecord,
    like: np.ndarray,
    hard: bool,
    random: np.random.RandomState,
    taken: np.ndarray,
) -> np.ndarray:
    """Return a distinct non-edge of the same types for each pair in `like`, and none of `taken`."""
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
        reached = np.where(types[near] == types[targets], near, reached)
        offer(
            slots, np.stack([sources, np.where(types[reached] == types[targets], reached, sources)])
        )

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
            if len(firsts) * len(seconds) <= min(_LISTED_UP_TO, 10 * len(used) + 10 * len(slots)):
                draws = random.permutation(len(firsts) * len(seconds))
                draws = np.append(draws, draws[:1])
            else:
                draws = random.randint(
                    len(firsts) * len(seconds), size=2 * len(slots) + 64, dtype=np.int64
                )
            offer(slots, np.stack([firsts[draws // len(seconds)], seconds[draws % len(seconds)]]))
    return found


def _step(links: sp.csr_array, nodes: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Go to a random neighbour. Every end of an edge has one."""
    degrees = np.diff(links.indptr)[nodes]
    return links.indices[
        links.indptr[nodes] + (random.random_sample(len(nodes)) * degrees).astype(int)
    ]
