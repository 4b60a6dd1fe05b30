"""Counts of the subtrees in a graph, or around a node."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from skgcl._features import Palette, colors, learn_palettes, widened
from skgcl._output._blocks import LinearBlock, Source
from skgcl._storage import record
from skgcl._tensors import for_products
from skgcl._utils.subspace import leading_eigenvectors

# With 512 columns, this bounds the stored projection at 34 MB.
_MAX_COLORS = 2**15
_SPARE_VECTORS, _GROUP_WIDTH = 128, 128
# All of a node's columns together make its tree unique within a hop or two.
_FINE_DEPTH = 1


@record
@dataclass(eq=False, kw_only=True)
class SubstructureBlock(LinearBlock):
    """The principal components of the logarithms of Weisfeiler-Lehman counts."""

    n_hops: int
    keeps_size: bool
    """If False, a row of counts gets length 1, since other blocks already show a graph's size."""
    palettes: tuple[Palette | None, Palette | None] = (None, None)
    vocabulary: np.ndarray = field(default_factory=partial(np.zeros, 0, np.int64))
    """The sorted colours that several training samples have."""
    components: np.ndarray = field(default_factory=partial(np.zeros, (0, 0), np.float16))

    def fit(self, source: Source) -> Self:
        self.palettes = learn_palettes(source.encoding, source.samples.graph)
        found, counts = self._count(source)
        n_samples = np.bincount(counts.indices, minlength=len(found))
        common = np.argsort(-n_samples, kind="stable")[:_MAX_COLORS]
        kept = np.sort(common[n_samples[common] > 1])
        axes = principal_components(self._scaled(counts[:, kept]), source.width)
        self.vocabulary, self.components = found[kept], axes.astype(np.float16)
        return self

    def rows(self, source: Source) -> np.ndarray:
        found, counts = self._count(source)
        _, here, there = np.intersect1d(found, self.vocabulary, True, return_indices=True)
        return self._scaled(counts[:, here]) @ widened(self.components[there])

    def _count(self, source: Source) -> tuple[np.ndarray, sp.csr_array]:
        return subtree_counts(source, self.palettes, self.n_hops, _FINE_DEPTH)

    def _scaled(self, counts: sp.csr_array) -> sp.csr_array:
        logs = counts.log1p().sorted_indices()  # So that sums do not depend on the other rows.
        return logs if self.keeps_size or not logs.nnz else normalize(logs)


@record
class GroupCountBlock(SubstructureBlock):
    """The counts of the smallest subtrees. They add up along a molecule, as no similarity does."""

    def fit(self, source: Source) -> Self:
        return super().fit(source._replace(width=min(source.width, _GROUP_WIDTH)))


def subtree_counts(
    source: Source, palettes: Sequence[Palette | None], depth: int, fine_depth: int
) -> tuple[np.ndarray, sp.csr_array]:
    """Return the sorted colours that occur, and how often each sample has them."""
    levels = colors(source.encoding, source.samples.graph, palettes, depth, fine_depth)
    by_node = np.stack([*levels], axis=1).view(np.int64)
    places, found = pd.factorize(by_node.ravel(), sort=True)
    pointers = np.arange(0, by_node.size + 1, by_node.shape[1])
    owned = sp.csr_array((np.ones(by_node.size, np.float32), places, pointers))
    return found, source.samples.members() @ owned


def principal_components(rows: sp.csr_array, width: int) -> np.ndarray:
    """Return `width` axes, of which those beyond the rank are zero. Rows are the shorter side."""
    forth, transposed = (for_products(each, 2 * width) for each in (rows, rows.T.tocsr()))

    def back(weights: Tensor) -> Tensor:
        return transposed @ (weights - weights.mean(dim=0)).float()

    def gram(weights: Tensor) -> Tensor:
        product = (forth @ back(weights)).double()
        return product - product.mean(dim=0)

    shape, like = (rows.shape[0], width + _SPARE_VECTORS), forth.values[:0].double()
    values, vectors = leading_eigenvectors(gram, shape, n_rounds=2, n_products=1, like=like)
    kept = values[values > 1e-6 * max(values.max(initial=0), 1)][:width]
    axes = np.zeros((rows.shape[1], width), np.float32)
    if kept.size:
        roots = torch.from_numpy(np.sqrt(kept)).to(vectors)
        axes[:, : len(kept)] = back(vectors[:, : len(kept)] / roots).cpu().numpy()
    return axes
