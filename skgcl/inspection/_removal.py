"""What can be taken away from a sample, and the input without it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from skgcl._graph import (
    PackedGraphs,
    cut,
    features_of_graphs,
    hashed_ids,
    neighbors_of,
    subgraph,
    without_edges_of,
)
from skgcl._samples import NodeSamples
from skgcl._utils.sparse import pieces
from skgcl.inspection._search import Group
from skgcl.inspection._subject import Subject
from skgcl.preprocessing._internal import given_places, with_atoms_masked

# A sample's position, and the nodes to take away.
Trial = tuple[int, Group]
# Some trials' places, and an input with a row for each.
Batch = tuple[np.ndarray, Any]

_NODES_AT_ONCE = 2**14


@dataclass(frozen=True)
class Neighbors:
    """Takes neighbours out of the one graph that all samples lie in."""

    subject: Subject

    least_trials: ClassVar[int] = 32
    shares_trials: ClassVar[bool] = True

    def candidates(self) -> list[Group]:
        """Return each sample's neighbours, in an order that does not follow that of the rows."""
        graph, ends = self.subject.packed.graph, self.subject.ends
        positions, keys = np.column_stack([each.positions for each in ends]), hashed_ids(graph)
        found: list[set[int]] = [set() for _ in positions]
        for end, is_asked in zip(ends, self._asked(), strict=True):
            for rows, past in NodeSamples.of(end).by_date():
                rows = rows[is_asked[rows]]
                links = neighbors_of(past.graph)[end.positions[rows]]
                for row, own in zip(
                    rows, np.split(links.indices, links.indptr[1:-1]), strict=False
                ):
                    found[row].update(own.tolist())
        return [
            tuple(sorted(own.difference(named), key=keys.__getitem__))
            for own, named in zip(found, positions.tolist(), strict=True)
        ]

    def batches(self, trials: list[Trial]) -> Iterator[Batch]:
        """Yield the samples of equal trials together, on a graph without those nodes' edges."""
        graph, by_group = self.subject.packed.graph, defaultdict(list)
        for place, (_, nodes) in enumerate(trials):
            by_group[nodes].append(place)
        for nodes, places in by_group.items():
            chosen = self.subject.take(np.array([trials[place][0] for place in places]))
            yield np.array(places), chosen.on(without_edges_of(graph, np.array(nodes))).X

    def names(self, samples: np.ndarray, nodes: np.ndarray) -> pd.Index:
        """Return the nodes' ids, without their type if such neighbours can have only one."""
        graph, ends = self.subject.packed.graph, self.subject.ends
        if (ids := graph.ids[nodes]).names != ["type", "id"]:
            return ids.to_flat_index()
        codes = [
            graph.type_codes[e.positions[own]] for e, own in zip(ends, self._asked(), strict=True)
        ]
        asked = {graph.node_types[code] for code in np.unique(np.concatenate(codes))}
        sides = [each[::step] for each in graph.edge_types for step in (2, -2)]
        if len({other for one, other in sides if one in asked}) > 1:
            return ids.to_flat_index()
        return ids.get_level_values("id").infer_objects()

    def _asked(self) -> list[np.ndarray]:
        """Mark the ends whose neighbours count. A product's other buyers explain nothing."""
        first, *_ = ends = self.subject.ends
        types = self.subject.packed.graph.type_codes
        return [types[each.positions] == types[first.positions] for each in ends]


@dataclass(frozen=True)
class Members:
    """Takes nodes out of the graphs of a collection."""

    subject: Subject

    least_trials: ClassVar[int] = 256
    shares_trials: ClassVar[bool] = False

    def candidates(self) -> list[Group]:
        """Return each graph's nodes. One that is alone cannot be taken away."""
        sizes = np.diff(self.subject.packed.boundaries).tolist()
        return [tuple(range(size if size > 1 else 0)) for size in sizes]

    def batches(self, trials: list[Trial]) -> Iterator[Batch]:
        """Yield a copy of a graph for each trial, many at a time."""
        packed, samples = self.subject.packed, np.array([sample for sample, _ in trials])
        remove = with_atoms_masked if self.subject.is_molecules else _without
        for places in pieces(np.diff(packed.boundaries)[samples], _NODES_AT_ONCE):
            copies = cut(packed, samples[places])
            starts = zip(copies.boundaries, places, strict=False)
            nodes = np.concatenate([start + np.array(trials[place][1]) for start, place in starts])
            altered = remove(copies, nodes)
            chosen: Any = self.subject.take(samples[places])
            yield places, chosen.with_graphs(altered, features_of_graphs(chosen.samples)).X

    def names(self, samples: np.ndarray, nodes: np.ndarray) -> pd.Index:
        """Return the nodes' positions, for molecules as the user has written them."""
        if (molecules := self.subject.molecules) is None:
            return pd.Index(nodes)
        packed, places = self.subject.packed, nodes.copy()
        for sample, rows in pd.Series(samples).groupby(samples).indices.items():
            own = given_places(molecules[sample], cut(packed, np.array([sample])))
            places[rows] = own[nodes[rows]]
        return pd.Index(places)


def _without(packed: PackedGraphs, nodes: np.ndarray) -> PackedGraphs:
    kept = np.setdiff1d(np.arange(packed.graph.n_nodes), nodes)
    return PackedGraphs(subgraph(packed.graph, kept), np.searchsorted(kept, packed.boundaries))
