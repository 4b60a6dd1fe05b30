"""Negatives by their similarity to an anchor, and how many of them are false."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from sklearn.preprocessing import normalize

from skgcl._columns import from_tensor, to_dense
from skgcl._utils.part import check_count
from skgcl.plot._drawing import axes
from skgcl.plot._input import as_classes, as_rows, embed

_PAIRS_AT_ONCE = 2**22
_FEWEST_FOR_A_SHARE = 5


@dataclass(kw_only=True, eq=False, repr=False)
class NegativesDisplay:
    """A histogram of negatives by cosine similarity to an anchor, with the false ones marked.

    A false negative has the anchor's label. Where the most similar negatives are mostly false,
    mining hard negatives pushes apart samples that belong together. This is Figure S1 of Zhu et
    al., "An Empirical Study of Graph Contrastive Learning" (2021).

    Make one with :meth:`from_estimator` or :meth:`from_embedding`.

    Parameters
    ----------
    bin_edges : ndarray of shape (n_bins + 1,)
        The similarities that bound the bins.
    true_counts : ndarray of shape (n_bins,)
        The negatives of another label than their anchor's.
    false_counts : ndarray of shape (n_bins,)
        Those of the same label.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.
    bars_ : pair of matplotlib BarContainer
        The false negatives, and the true ones on top of them.
    line_ : matplotlib Line2D
        The false share of each bin that has at least 5 negatives, on a second y axis.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skgcl.plot import NegativesDisplay
    >>> rows, species = load_iris(return_X_y=True)
    >>> display = NegativesDisplay.from_embedding(rows, species, anchor=0, bins=3)
    >>> display.false_counts
    array([ 0,  0, 49])
    """

    bin_edges: np.ndarray
    true_counts: np.ndarray
    false_counts: np.ndarray

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **options: Any) -> Self:
        """Embed X, and draw its similarities.

        Parameters
        ----------
        estimator : fitted estimator
            A transformer, or a pipeline or search around one. A final predictor is left out.
        X : Nodes, graph, sequence of graphs, or table
            What to embed.
        y : array-like of shape (n_samples,)
            The labels.
        **options : dict
            As for :meth:`from_embedding`.
        """
        return cls.from_embedding(embed(estimator, X), y, **options)

    @classmethod
    def from_embedding(
        cls,
        embedding: Any,
        y: Any,
        *,
        anchor: int | Sequence[int] | np.ndarray = 0,
        bins: int = 30,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the similarities of all other samples to an anchor.

        Parameters
        ----------
        embedding : array-like of shape (n_samples, n_components)
            A row for each sample.
        y : array-like of shape (n_samples,)
            The labels, matched by position. Samples without one are left out.
        anchor : int or array-like of int, default=0
            The anchor's position. Several anchors' counts are added up.
        bins : int, default=30
            The number of bins.
        ax : matplotlib Axes, optional
            Where to draw, by default in a new figure.
        """
        check_count("bins", bins)
        rows = normalize(as_rows(embedding))
        codes = pd.factorize(as_classes(y, rows.shape[0]))[0]
        anchors = _check_anchors(anchor, codes)
        # Two passes, so that many anchors need no more memory than a few.
        ends = [(each.min(), each.max()) for each, _ in _pairs(rows, codes, anchors)]
        low, high = float(np.min(ends)), float(np.max(ends))
        # A collapsed embedding has one similarity, and the bins still need a width.
        edges = np.linspace(min(low, high - 1e-3), high, bins + 1)
        true, false = np.sum(
            [
                [np.histogram(similarity[chosen], edges)[0] for chosen in (~is_false, is_false)]
                for similarity, is_false in _pairs(rows, codes, anchors)
            ],
            axis=0,
        )
        return cls(bin_edges=edges, true_counts=true, false_counts=false).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the histogram, on `ax` or in a new figure."""
        self.ax_ = ax = axes(ax)
        self.figure_ = ax.figure
        true, false, widths = self.true_counts, self.false_counts, np.diff(self.bin_edges)
        centres, totals = self.bin_edges[:-1] + widths / 2, np.add(true, false)
        border: dict[str, Any] = {"edgecolor": "white", "linewidth": 0.5}
        self.bars_ = (
            ax.bar(centres, false, widths, color="C0", label="false negatives", **border),
            ax.bar(centres, true, widths, false, color="0.78", label="true negatives", **border),
        )
        ax.set(xlabel="cosine similarity to the anchor", ylabel="negatives")
        ax.set_ylim(0, 1.03 * totals.max())
        shares, filled = ax.twinx(), totals >= _FEWEST_FOR_A_SHARE
        (self.line_,) = shares.plot(
            centres[filled], np.asarray(false)[filled] / totals[filled], "C1.-", label="false share"
        )
        self.line_.set_clip_on(False)
        shares.set(ylim=(0, 1.03), ylabel="false share of a bin")
        shares.yaxis.set_major_formatter(PercentFormatter(1))
        for each in (ax, shares):
            each.spines["top"].set_visible(False)
        ax.legend(
            handles=[*self.bars_, self.line_],
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=3,
            frameon=False,
            fontsize="small",
        )
        return self


def _check_anchors(anchor: Any, codes: np.ndarray) -> np.ndarray:
    anchors = np.atleast_1d(from_tensor(anchor))
    are_positions = anchors.ndim == 1 and anchors.size and anchors.dtype.kind in "iu"
    if not are_positions or anchors.min() < -len(codes) or anchors.max() >= len(codes):
        raise ValueError(
            f"anchor must be one or more positions below {len(codes)}, got {anchor!r}. For a node "
            "id, take nodes.ids.get_loc(id)."
        )
    if (unlabelled := anchors[codes[anchors] < 0]).size:
        raise ValueError(
            f"The anchor at position {unlabelled[0]} has no label, so no negative can be told to "
            "be false. Choose another anchor."
        )
    if (codes >= 0).sum() < 2:
        raise ValueError("Only the anchor has a label, so there is nothing to count. Pass more.")
    return anchors


def _pairs(
    rows: Any, codes: np.ndarray, anchors: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield some anchors' similarities to their negatives, and which negatives are false."""
    step = max(1, _PAIRS_AT_ONCE // len(codes))
    for start in range(0, len(anchors), step):
        some = anchors[start : start + step]
        is_negative = np.tile(codes >= 0, (len(some), 1))
        is_negative[np.arange(len(some)), some] = False
        similarity = to_dense(rows[some] @ rows.T)[is_negative].astype(np.float64)
        yield similarity, (codes[some, None] == codes)[is_negative]
