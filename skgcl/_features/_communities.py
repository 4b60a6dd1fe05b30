"""Where each node lies in the fitted graph, and in later states of it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from skgcl._graph import GraphRecord, as_of, hashed_ids, linked_by_id, memoized
from skgcl._storage import record
from skgcl._tensors import for_products
from skgcl._utils.buffers import empty
from skgcl._utils.dense import matmul
from skgcl._utils.hashing import mix, random_signs
from skgcl._utils.sparse import rescaled
from skgcl._utils.subspace import leading_eigenvectors

N_COORDINATES = 128
# A new node that is further than this from every known one is placed nowhere.
_MAX_HOPS = 10
# The sparser the graph, the more hops it takes to mix, and the less each costs.
_VISITS_PER_NODE = 300
_BITS_PER_EDGE, _EDGES_AT_ONCE = 16, 2**15
# A smaller mean square is the rounding of float16, and must not be magnified.
_LEAST_SPREAD = 1e-5


@record
@dataclass(eq=False)
class Communities:
    """Spectral coordinates by node id, and a Bloom filter of the edges to know the graph by."""

    ids: np.ndarray
    """A hash of each node's id."""
    coordinates: np.ndarray
    """Rows of length 1, in float16."""
    mean: np.ndarray
    scale: float
    """With the mean, this brings the rows to a mean length of 1 around 0."""
    signs: np.ndarray
    """Each column's eigenvalue's. In a negative one, neighbours lie on opposite sides."""
    edge_filter: np.ndarray
    """A bit for each hash of an edge."""
    n_edges: int
    is_wide: bool = False
    are_found_anew: bool = False
    """For dated samples, each graph has its own coordinates: the fitted ones know later edges."""
    last_time: float | None = None
    """That of the latest event that the coordinates know of."""

    @classmethod
    @memoized(lambda cls, width=N_COORDINATES: width)
    def learn(cls, graph: GraphRecord, width: int = N_COORDINATES) -> Self:
        """Place the nodes of a graph."""
        links = _both_ways(graph)
        return cls(
            hashed_ids(graph),
            *_placed(links, width),
            _edge_filter(graph),
            links.nnz,
            are_found_anew=graph.provenance.stands_for_dates,
            last_time=_last_time(graph),
        )

    def grown(self, graph: GraphRecord) -> Self:
        """Return the communities as those of a later state of the graph, if this is one."""
        if self.are_found_anew or (located := self.locate(graph)) is None:
            return self
        links = _both_ways(graph)
        return replace(
            self,
            ids=hashed_ids(graph),
            coordinates=located,
            edge_filter=_edge_filter(graph),
            n_edges=links.nnz,
            last_time=_last_time(graph),
        )

    def remember(self, graph: GraphRecord, time: float) -> bool:
        """Tell whether the coordinates know of a graph's events from a time on."""
        if self.last_time is None:  # Without times, or before format 6, only the edges can tell.
            return _both_ways(as_of(graph, time)).nnz < self.n_edges
        return not self.are_found_anew and self.last_time >= time

    @memoized(lambda self: len(self.signs))
    def widened(self, graph: GraphRecord) -> Self:
        """Spread the coordinates over the fitted graph, until all nodes share half of their length.

        Between types, most edges end in a leaf, and a few hops reach next to nothing.
        """
        units, mean, scale, _ = _widened(_both_ways(graph), self.coordinates)
        signs = np.ones_like(self.signs)
        return replace(self, coordinates=units, mean=mean, scale=scale, signs=signs, is_wide=True)

    @property
    def key(self) -> tuple[int, ...]:
        """Tells what is cached for these communities from what is for others."""
        known = (self.ids, self.edge_filter, self.coordinates[:: len(self.ids) // 64 + 1])
        return self.are_found_anew, *(zlib.crc32(each.tobytes()) for each in known)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # They never change, and are most of a large graph's model.

    def locate(self, graph: GraphRecord) -> np.ndarray | None:
        """Return each node's coordinates, or None if the graph is no state of the fitted one."""
        return self.coordinates if self._are_for(graph) else self._located(graph)

    @memoized(lambda self: self.key)
    def _are_for(self, graph: GraphRecord) -> bool:
        """Tell whether these are the graph's own nodes and edges."""
        if self.are_found_anew or graph.provenance.fold_by:
            return False
        is_alike = np.array_equal(hashed_ids(graph), self.ids)
        is_alike = is_alike and _both_ways(graph).nnz == self.n_edges
        return is_alike and np.array_equal(_edge_filter(graph), self.edge_filter)

    @memoized(lambda self: self.key)
    def _located(self, graph: GraphRecord) -> np.ndarray | None:
        if self.are_found_anew:
            return self._blind(graph)
        ids, links, places = hashed_ids(graph), _both_ways(graph), np.arange(graph.n_nodes)
        if not np.array_equal(ids, self.ids):
            distinct, first = np.unique(self.ids, return_index=True)
            places = np.append(first, -1)[pd.Index(distinct).get_indexer(ids)]
        if not self._is_related(links, places):
            return None
        if graph.provenance.fold_by == "id":
            return self._blind(graph)
        located, is_placed = self.coordinates[places], places >= 0
        located[~is_placed] = 0
        for _ in range(_MAX_HOPS):
            waiting = np.flatnonzero(~is_placed)
            if not (reached := waiting[links[waiting] @ is_placed > 0]).size:
                break
            senders = np.unique(links[reached].indices)
            sums = links[reached][:, senders] @ located[senders].astype(np.float32)
            located[reached], is_placed[reached] = normalize(sums * self.signs), True
        return self._afresh(graph, located) if graph.provenance.fold_by else located

    def _blind(self, graph: GraphRecord) -> np.ndarray:
        """Return the graph's own coordinates, in which nothing remembers a hidden edge.

        Even turning them to match the fitted ones would show such edges. So they are turned to
        match noise that follows from the ids, which makes the folds' columns compare.
        """
        width, everyone = len(self.signs), _both_ways(graph)
        located, nodes = (
            np.zeros((graph.n_nodes, width), np.float16),
            linked_by_id(hashed_ids(graph), everyone),
        )
        if not nodes.size:
            return located
        links = everyone[nodes][:, nodes].sorted_indices()
        own = graph.cache.get(("placed by id", width), lambda: _placed(links, width))
        own = _widened(links, own.coordinates) if self.is_wide else own
        rows = (own.coordinates.astype(np.float32) - own.mean) * np.float32(own.scale / self.scale)
        noise = random_signs(hashed_ids(graph)[nodes], width).astype(np.float32)
        located[nodes] = _turned(rows, noise) + self.mean
        return located

    def _afresh(self, graph: GraphRecord, located: np.ndarray) -> np.ndarray:
        """Replace coordinates that remember hidden edges by the graph's own, turned to match."""
        own = Communities.learn(graph, max(len(self.signs), N_COORDINATES))
        rows = (own.widened(graph) if self.is_wide else own).coordinates[:, : len(self.signs)]
        rows = _turned(normalize(rows.astype(np.float32)), located.astype(np.float32))
        return rows.astype(np.float16)

    def centred(self, rows: np.ndarray) -> np.ndarray:
        """Return located rows around their mean, where the nodes without a place stay."""
        is_placed = np.einsum("ij,ij->i", rows, rows)[:, None] > 0
        centred = rows - self.mean
        centred *= is_placed * np.float32(self.scale)
        return centred

    def _is_related(self, links: sp.csr_array, places: np.ndarray) -> bool:
        """Require half of the old edges, or of the new ones among old nodes, beyond chance."""
        bits, n_nodes = np.unpackbits(self.edge_filter), int((places >= 0).sum())
        n_own = n_hits = 0
        for piece in _ends(links):
            ends = places[piece]
            ends = ends[:, ends.min(axis=0) >= 0]
            n_own += ends.shape[1]
            n_hits += int(np.count_nonzero(bits[_edge_bits(ends, len(bits))]))
        if not (n_edges := min(n_own, self.n_edges)):  # Only the ids can tell.
            return 2 * n_nodes >= min(len(places), len(self.ids))
        false_share = int(np.count_nonzero(bits)) / len(bits)
        n_shared = (n_hits - false_share * n_own) / (1 - false_share)
        density = max(self.n_edges / len(self.ids) ** 2, n_own / n_nodes**2)
        return n_shared / n_edges >= (1 + density) / 2


class _Placed(NamedTuple):
    """The fields of :class:`Communities` that follow from the edges alone."""

    coordinates: np.ndarray
    mean: np.ndarray
    scale: float
    signs: np.ndarray


def _placed(links: sp.csr_array, width: int) -> _Placed:
    degrees = links.sum(axis=1, dtype=np.float64)
    # Adding the mean degree keeps small components and long tails from taking the vectors.
    scale = (degrees + (degrees.mean() or 1)) ** -0.5
    matrix = for_products(rescaled(links, scale, scale), width)
    values, units = leading_eigenvectors(
        matrix.__matmul__, (len(degrees), width), n_rounds=8, n_products=2, like=matrix.values
    )
    if not values.size:  # No edges.
        values, units = np.ones(1), units.new_zeros(len(units), 1)
    _to_length_1(units.mul_(torch.from_numpy(values**2).to(units)))
    # Centred so, they have none of the direction that propagation never damps. In a dense
    # graph, that would drown the communities within a few hops.
    mean = _weighted_mean(units, np.sqrt(degrees + 1) * (degrees > 0))
    spread = 1 - 2 * _weighted_mean(units, degrees > 0) @ mean + mean @ mean if links.nnz else 0
    factor = max(float(spread), _LEAST_SPREAD) ** -0.5
    return _Placed(_halved(units), mean, factor, np.sign(values).astype(np.float32))


def _widened(links: sp.csr_array, coordinates: np.ndarray) -> _Placed:
    degrees, is_linked = links.sum(axis=1), np.diff(links.indptr) > 0
    step = for_products(rescaled(links, 3 / np.where(degrees, degrees, 1)), coordinates.shape[1])
    units = empty(coordinates.shape, step.values).copy_(torch.tensor(coordinates, device="cpu"))
    mean = _weighted_mean(units, is_linked)
    for _ in range(_VISITS_PER_NODE * int(is_linked.sum()) // max(links.nnz, 1)):
        units = _to_length_1((step @ units).add_(units))
        if (mean := _weighted_mean(units, is_linked)) @ mean > 0.5:
            break
    scale = max(float(1 - mean @ mean), _LEAST_SPREAD) ** -0.5
    return _Placed(_halved(units), mean, scale, np.ones_like(mean))


def _to_length_1(rows: Tensor) -> Tensor:
    lengths = torch.linalg.vector_norm(rows, dim=1, keepdim=True)
    # Shorter rows are rounding, as those of a small component that no vector is for.
    return rows.div_(lengths.where(lengths >= 10 * torch.finfo(rows.dtype).eps, 1))


def _halved(rows: Tensor) -> np.ndarray:
    halves = np.empty(rows.shape, np.float16)
    torch.from_numpy(halves).copy_(rows)
    return halves


def _last_time(graph: GraphRecord) -> float | None:
    return float(np.fmax.reduce(graph.event_times, initial=-np.inf)) if graph.has_times else None


def _turned(rows: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Rotate rows to where they are nearest to others."""
    left, _, right = np.linalg.svd(rows.T @ like, full_matrices=False)
    return rows @ (left @ right)


def _weighted_mean(rows: Tensor, weights: np.ndarray) -> np.ndarray:
    shares = torch.from_numpy(weights / (weights.sum() or 1)).to(rows)
    return matmul(shares[None], rows)[0].cpu().numpy()


def _both_ways(graph: GraphRecord) -> sp.csr_array:
    links = graph.incoming
    if _is_symmetric(graph) and links.data.all():
        return links
    return sp.csr_array(links.maximum(graph.adjacency))


@memoized()
def _is_symmetric(graph: GraphRecord) -> bool:
    own, other = graph.incoming, graph.adjacency
    names = "indptr", "indices", "data"
    return all(np.array_equal(getattr(own, name), getattr(other, name)) for name in names)


@memoized()
def _edge_filter(graph: GraphRecord) -> np.ndarray:
    links = _both_ways(graph)
    bits = np.zeros(_BITS_PER_EDGE * (links.nnz + 64), bool)
    for ends in _ends(links):
        bits[_edge_bits(ends, len(bits))] = True
    return np.packbits(bits)


def _ends(links: sp.csr_array) -> Iterator[np.ndarray]:
    """Yield those of as many edges at a time as stay in the cache while they are hashed."""
    rows = np.arange(links.shape[0], dtype=links.indices.dtype).repeat(np.diff(links.indptr))
    for start in range(0, links.nnz, _EDGES_AT_ONCE):
        piece = slice(start, start + _EDGES_AT_ONCE)
        yield np.stack([rows[piece], links.indices[piece]])[:, links.data[piece] != 0]


def _edge_bits(ends: np.ndarray, n_bits: int) -> np.ndarray:
    sources, targets = ends
    return (mix(mix(sources) + targets.astype(np.uint64)) % np.uint64(n_bits)).view(np.int64)
