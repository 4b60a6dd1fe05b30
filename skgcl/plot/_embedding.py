"""An embedding as a map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PathCollection
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from skgcl._columns import to_dense
from skgcl._utils.part import check_choice, check_count
from skgcl.plot._colors import MAX_CLASSES, MISSING, color_classes
from skgcl.plot._drawing import axes, legend, plain
from skgcl.plot._input import as_labels, as_rows, embed

ColorBy = Literal["auto", "label", "number"]
Method = Literal["pca", "tsne"] | None


@dataclass(kw_only=True, eq=False, repr=False)
class EmbeddingDisplay:
    """An embedding in two dimensions, coloured by label or number.

    Make one with :meth:`from_estimator` or :meth:`from_embedding`.

    Parameters
    ----------
    coordinates : ndarray of shape (n_points, 2)
        Where the points lie.
    y : array-like of shape (n_points,), optional
        Their labels or numbers.
    positions : ndarray of shape (n_points,), optional
        Which rows of the embedding they are.
    axis_labels : pair of str, default=("", "")
        What the coordinates are.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.
    scatter_ : matplotlib PathCollection
        The points, in a fixed random order so that no class hides the others.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skgcl.plot import EmbeddingDisplay
    >>> rows, species = load_iris(return_X_y=True)
    >>> EmbeddingDisplay.from_embedding(rows, species).axis_labels
    ('PC 1 (92% of variance)', 'PC 2 (5% of variance)')
    """

    coordinates: np.ndarray
    y: Any = None
    positions: np.ndarray | None = None
    axis_labels: tuple[str, str] = ("", "")

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any = None, **options: Any) -> Self:
        """Embed X and draw it.

        Parameters
        ----------
        estimator : fitted estimator
            A transformer, or a pipeline or search around one. A final predictor is left out.
        X : Nodes, graph, sequence of graphs, or table
            What to embed.
        y : array-like of shape (n_samples,), optional
            Labels or numbers to colour by.
        **options : dict
            As for :meth:`from_embedding`.
        """
        return cls.from_embedding(embed(estimator, X), y, **options)

    @classmethod
    def from_embedding(
        cls,
        embedding: Any,
        y: Any = None,
        *,
        method: Method = "pca",
        max_samples: int | None = 10_000,
        random_state: int = 0,
        color_by: ColorBy = "auto",
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Reduce rows to two dimensions and draw them.

        Parameters
        ----------
        embedding : array-like of shape (n_samples, n_components)
            A row for each sample.
        y : array-like of shape (n_samples,), optional
            Labels or numbers to colour by, matched by position. Missing ones are pale grey.
        method : {"pca", "tsne", None}, default="pca"
            How to reduce. None draws two columns as they are.
        max_samples : int or None, default=10000
            Of more samples than this, a random choice is drawn.
        random_state : int, default=0
            Seeds that choice and the reduction.
        color_by, ax, **style
            As for :meth:`plot`.
        """
        check_choice("method", method, ("pca", "tsne", None))
        rows = as_rows(embedding)
        labels = None if y is None else as_labels(y, rows.shape[0])
        _is_number(labels, color_by)  # A mistake should not wait for t-SNE.
        positions = np.arange(rows.shape[0])
        if max_samples is not None:
            check_count("max_samples", max_samples, 2)
            shuffled = np.random.default_rng(random_state).permutation(positions)
            positions = np.sort(shuffled[:max_samples])
        coordinates, names = _reduce(to_dense(rows[positions]), method, random_state)
        y = None if labels is None else labels.iloc[positions]
        display = cls(coordinates=coordinates, y=y, positions=positions, axis_labels=names)
        return display.plot(ax, color_by=color_by, **style)

    def plot(self, ax: Axes | None = None, *, color_by: ColorBy = "auto", **style: Any) -> Self:
        """Draw the points.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw, by default in a new figure.
        color_by : {"auto", "label", "number"}, default="auto"
            A legend of labels, in which all but the 19 most frequent of over 20 share a colour, or
            a colour bar. ``"auto"`` is "number" for fractions, or over 20 distinct integers.
        **style : dict
            For matplotlib's ``scatter``, as in ``s=4`` or, for numbers, ``cmap="magma"``.
        """
        n_points = len(self.coordinates)
        labels = None if self.y is None else as_labels(self.y, n_points)
        is_number = _is_number(labels, color_by)
        self.ax_ = ax = axes(ax, (6.0, 4.6))
        self.figure_ = ax.figure
        order = np.random.default_rng(0).permutation(n_points)
        own: dict[str, Any] = {"s": np.clip(12_000 / n_points, 2, 36), "linewidth": 0}
        if labels is not None and is_number:
            own |= {"c": labels.to_numpy(float, na_value=np.nan)[order], "plotnonfinite": True}
        elif labels is not None:
            own["c"] = color_classes(labels, ax)[order]
        style = {
            name: value[order]
            if isinstance(value, np.ndarray) and value.size == n_points
            else value
            for name, value in normalize_kwargs(style, PathCollection).items()
        }
        self.scatter_ = ax.scatter(*np.asarray(self.coordinates)[order].T, **own | style)
        if labels is not None and is_number:
            self.scatter_.set_cmap(self.scatter_.get_cmap().with_extremes(bad=MISSING))
            title = "" if labels.name is None else plain(labels.name)
            ax.figure.colorbar(self.scatter_, ax=ax, label=title)
        elif labels is not None:
            legend(ax, labels.name, beside=True)
        across, up = map(plain, self.axis_labels)
        ax.set(xlabel=across, ylabel=up, xticks=[], yticks=[])
        ax.spines[:].set_color("0.8")
        return self


def _is_number(labels: pd.Series | None, color_by: ColorBy) -> bool:
    check_choice("color_by", color_by, ("auto", "label", "number"))
    if labels is None:
        if color_by != "auto":
            raise ValueError(f"color_by={color_by!r} needs values to colour by. Pass y.")
        return False
    is_numeric = pd.api.types.is_numeric_dtype(labels)
    if color_by == "number" and not is_numeric:
        raise ValueError(
            f"color_by='number' needs numbers, but y holds {labels.dtype} values. Use 'label'."
        )
    if color_by != "auto" or not is_numeric:
        return color_by == "number"
    values = labels.dropna().to_numpy(float)
    return bool((values != values.round()).any()) or len(np.unique(values)) > MAX_CLASSES


def _reduce(rows: np.ndarray, method: Method, seed: int) -> tuple[np.ndarray, tuple[str, str]]:
    if (width := rows.shape[1]) < 2:
        raise ValueError("The embedding has 1 column, and a map needs 2. Raise n_components.")
    if method is None:
        if width > 2:
            raise ValueError(
                f"method=None draws 2 columns, but the embedding has {width}. Use 'pca' or 'tsne'."
            )
        return rows, ("", "")
    if (rows == rows[0]).all():  # Both methods would divide by the spread.
        return np.zeros((len(rows), 2)), ("all rows are equal", "")
    if method == "pca":
        pca = PCA(2, random_state=seed).set_output(transform="default")
        coordinates, shares = pca.fit_transform(rows), pca.explained_variance_ratio_
        across, up = (f"PC {axis + 1} ({shares[axis]:.0%} of variance)" for axis in (0, 1))
        return coordinates, (across, up)
    tsne = TSNE(perplexity=min(30, (len(rows) - 1) / 3), random_state=seed)
    return tsne.set_output(transform="default").fit_transform(rows), ("t-SNE 1", "t-SNE 2")
