"""A graph's edges on a device, and the matrices that propagate along them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property

import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._tensors._features import Features
from skgcl._tensors._sparse import Cut, Pattern, SparseMatrix
from skgcl._utils.cache import BoundedCache

_MIN_DEGREE = 1e-12


@dataclass(frozen=True, eq=False)
class Edges:
    """Weighted edges: row i of `matrix` lists the nodes that send to i.

    A weight of zero marks an absent edge, so removing edges keeps the pattern.
    """

    matrix: SparseMatrix
    attributes: Features | None = None
    host_cache: BoundedCache = field(default_factory=BoundedCache)
    """Derived host matrices. Edges copied from a Graph use its cache, which outlives a fit."""
    origin: tuple[Edges, Cut] | None = None
    """The packed edges that these were cut from, as long as they are unchanged."""
    unseen: Tensor | None = None
    """In a sampled neighbourhood, the part of each node's degree whose edges were left behind."""
    scales: Tensor | None = None
    """For each edge, a factor for each group of a layer's columns, which tells its kind."""
    node_statistics: dict[str, Tensor] = field(default_factory=dict, init=False)
    """Values per node that follow from the edges alone, such as centralities."""
    _derived: dict[Hashable, Edges] = field(default_factory=dict, init=False)

    def reweighted(self, weights: Tensor) -> Edges:
        """Return the same edges with other weights."""
        return self._changed(
            SparseMatrix(self.matrix.pattern, weights), self.attributes, self.scales
        )

    def among(self, keep: Tensor) -> Edges:
        """Remove the edges of the nodes that are marked False."""
        pattern, factors = self.matrix.pattern, keep.to(self.matrix.values.dtype)
        both = factors.index_select(0, pattern.rows) * factors.index_select(0, pattern.columns)
        matrix = replace(self.matrix, values=self.matrix.values * both, source=None)
        return self._changed(matrix, self.attributes, self.scales)

    def extended(self, edge_index: Tensor, weights: Tensor, templates: Tensor) -> Edges:
        """Add edges, each with the attributes of the existing edge that `templates` names."""
        pattern = self.matrix.pattern
        rows, order = torch.cat([pattern.rows, edge_index[1]]).sort(stable=True)
        columns = torch.cat([pattern.columns, edge_index[0]])[order]
        matrix = SparseMatrix(
            Pattern.from_sorted(rows, columns, self.matrix.shape),
            torch.cat([self.matrix.values, weights])[order],
        )
        if self.attributes is None and self.scales is None:
            return self._changed(matrix, None, None)
        origins = torch.cat([torch.arange(len(pattern.columns), device=rows.device), templates])
        return self._changed(matrix, *self._rows(origins[order]))

    def cut(self, cut: Cut) -> Edges:
        """Copy out the edges of some graphs, renumbering their nodes from zero."""
        rows, entries = cut.rows_of(self.matrix)
        shifts = cut.nodes - torch.arange(len(cut.nodes), device=cut.nodes.device)
        columns = rows.columns - shifts.index_select(0, rows.rows)
        pattern = Pattern(rows.pointers, columns, len(cut.nodes))
        vars(pattern)["rows"] = rows.rows
        attributes, scales = self._rows(entries)
        values = self.matrix.values.index_select(0, entries)
        matrix = SparseMatrix(pattern, values, is_symmetric=self._is_symmetric)
        return Edges(matrix, attributes, origin=(self, cut), scales=scales)

    @cached_property
    def _is_symmetric(self) -> bool:
        return not (self.matrix.host != self.matrix.host.T).nnz

    def derive(self, key: Hashable, compute: Callable[[sp.csr_array], sp.csr_array]) -> Edges:
        """Return the edges that a fixed function gives for these, computing them only once.

        `compute` must treat each connected component on its own: a batch is cut from the result
        for its whole collection.
        """
        if self.origin is not None:
            packed, cut = self.origin
            return packed.derive(key, compute).cut(cut)
        if key not in self._derived:
            host = self.host_cache.get(key, lambda: compute(self.matrix.host))
            weights = self.matrix.values
            self._derived[key] = Edges(SparseMatrix.from_scipy(host, weights.device, weights.dtype))
        return self._derived[key]

    @cached_property
    def twinned(self) -> Edges:
        """The edges of two disjoint copies of the graph, in which node i becomes 2i and 2i + 1."""
        pattern, entries = self.matrix.pattern.twinned
        return Edges(
            SparseMatrix(pattern, self.matrix.values[entries]),
            None if self.attributes is None else self.attributes.take_rows(entries),
            unseen=None if self.unseen is None else self.unseen.repeat_interleave(2),
            scales=None if self.scales is None else self.scales[entries],
        )

    @cached_property
    def plus_identity(self) -> SparseMatrix:
        """``A + I``."""
        return self._plus_diagonal(self.matrix.values.new_ones(self.matrix.shape[0]))

    @cached_property
    def looped(self) -> SparseMatrix:
        """``A``, after giving a loop of weight 1 to each node that has none."""
        pattern, weights = self.matrix.pattern, self.matrix.values
        loops = SparseMatrix(pattern, weights * (pattern.rows == pattern.columns)).row_sums()
        return self._plus_diagonal((loops == 0).to(weights.dtype))

    @cached_property
    def averaging(self) -> SparseMatrix:
        """``D^-1 A``; a node without incoming edges has an empty row."""
        degrees = self.matrix.row_sums()
        degrees = torch.where(degrees > 0, degrees, 1)
        pattern = self.matrix.pattern
        return SparseMatrix(pattern, self.matrix.values / degrees.index_select(0, pattern.rows))

    @cached_property
    def normalized(self) -> SparseMatrix:
        """``D^-1/2 A D^-1/2`` of the looped edges."""
        looped = self.looped
        degrees = looped.row_sums()
        if self.unseen is not None:
            degrees = (degrees + self.unseen).clamp(min=_MIN_DEGREE)
        scale = degrees.rsqrt()
        row_scale = scale.index_select(0, looped.pattern.rows)
        column_scale = scale.index_select(0, looped.pattern.columns)
        return replace(looped, values=row_scale * looped.values * column_scale)

    def by_kind(self, matrix: SparseMatrix) -> list[SparseMatrix]:
        """Return a form of :attr:`matrix`, looped or not, for each group of a layer's columns."""
        if (scales := self.scales) is None:
            return [matrix]
        if len(matrix.values) > len(scales):
            loops = scales.new_ones(matrix.shape[0], scales.shape[1])
            scales = torch.cat([scales, loops]).index_select(
                0, self.matrix.pattern.with_diagonal[1]
            )
        return [
            SparseMatrix(matrix.pattern, values)
            for values in (scales.T * matrix.values).contiguous()
        ]

    def _rows(self, entries: Tensor) -> tuple[Features | None, Tensor | None]:
        attributes = None if self.attributes is None else self.attributes.copy_rows(entries)
        return attributes, None if self.scales is None else self.scales[entries]

    def _changed(
        self, matrix: SparseMatrix, attributes: Features | None, scales: Tensor | None
    ) -> Edges:
        if self.unseen is None:
            return Edges(matrix, attributes, scales=scales)
        # The edges that were left behind would have met the same fate, on average.
        growth = (matrix.values.sum() / self.matrix.values.sum()).nan_to_num(1, 1)
        return Edges(matrix, attributes, unseen=self.unseen * growth, scales=scales)

    def _plus_diagonal(self, diagonal: Tensor) -> SparseMatrix:
        pattern, order = self.matrix.pattern.with_diagonal
        values = torch.cat([self.matrix.values, diagonal]).index_select(0, order)
        return SparseMatrix(pattern, values, is_symmetric=self.matrix.is_symmetric)
