"""A graph beside what augmentation makes of it."""

import inspect
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from skgcl._estimators import views_of
from skgcl._graph import as_graph, is_graph
from skgcl._utils.part import check_count
from skgcl.augment import Augmentor, Compose, Identity, Views
from skgcl.augment._internal import as_augmentor, split_views
from skgcl.plot._colors import color_classes
from skgcl.plot._drawing import axes, plain
from skgcl.plot._excerpt import Excerpt, choose_nodes, cut_views, lay_out
from skgcl.plot._input import as_classes, trained_model

_CHANGED = "#f5a623"
_EDGES: dict[str, dict[str, Any]] = {
    "kept edge": {"color": "0.6"},
    "removed edge": {"color": "#e0443e", "linestyle": (0, (1, 1.2))},
    "added edge": {"color": "#2a9d62"},
    "changed attributes": {"color": _CHANGED},
}


class ViewsDisplay:
    """A graph beside its augmented views, with what each has lost and gained.

    An edge's two directions are augmented apart, so each is drawn as the half of the line next to
    its target. Under a graph are its features, with a column for each node and at most 48 rows.

    Make one with :meth:`from_augmentation` or :meth:`from_estimator`, not with the constructor.

    Attributes
    ----------
    positions : ndarray of shape (n_drawn,)
        Which of the graph's nodes are drawn.
    coordinates : ndarray of shape (n_drawn, 2)
        Where they are drawn.
    titles : list of str
        The original's title, and then each view's.
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.
    axes_ : list of matplotlib Axes
        The panels inside `ax_`, the original first.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.plot import ViewsDisplay
    >>> ViewsDisplay.from_augmentation(nx.wheel_graph(9), ["ER(0.3)", "ND(0.1)"]).titles
    ['original', 'EdgeRemoving(p=0.3)', 'NodeDropping(p=0.1)']
    """

    positions: np.ndarray
    coordinates: np.ndarray
    titles: list[str]
    _excerpts: list[Excerpt]
    _labels: pd.Series | None

    def __init__(self) -> None:
        raise TypeError("Make a ViewsDisplay with from_augmentation or from_estimator.")

    @classmethod
    def from_estimator(cls, estimator: Any, graph: Any, y: Any = None, **options: Any) -> Self:
        """Draw views such as a fitted estimator was trained on.

        Parameters
        ----------
        estimator : fitted estimator
            A contrastive estimator, or a pipeline or search that holds one.
        graph : Graph, PyG Data or networkx graph
            One graph.
        y : array-like of shape (n_nodes,), optional
            Labels to colour the nodes by.
        **options : dict
            As for :meth:`from_augmentation`.
        """
        model = trained_model(estimator)
        if "augmentation" not in model.settings_:
            raise ValueError(
                "This model was loaded from a file, which cannot hold your own augmentor. Pass "
                "the augmentor to from_augmentation."
            )
        views = views_of(model)
        return cls.from_augmentation(graph, views, y, **options)

    @classmethod
    def from_augmentation(
        cls,
        graph: Any,
        augmentation: Any,
        y: Any = None,
        *,
        center: Hashable | None = None,
        max_nodes: int = 40,
        random_state: int = 0,
        ax: Axes | None = None,
    ) -> Self:
        """Augment a graph, and draw it or a neighbourhood in it.

        Parameters
        ----------
        graph : Graph, PyG Data or networkx graph
            One graph. It is augmented whole, however little of it is drawn.
        augmentation : str, Augmentor, Views, or a list of the first two
            As for an estimator, which gives two views. A list gives one view for each entry.
        y : array-like of shape (n_nodes,), optional
            Labels to colour the nodes by, matched by position.
        center : node id, optional
            Draw the nodes nearest to this one. By default a graph of up to `max_nodes` is drawn
            whole, and a larger one around a random node.
        max_nodes : int, default=40
            How many nodes to draw at most.
        random_state : int, default=0
            Seeds the views, the centre and the layout.
        ax : matplotlib Axes, optional
            The area to divide into panels, by default a new figure.
        """
        if not is_graph(graph):
            raise TypeError(
                f"graph must be one graph, got {type(graph).__name__}. Pass nodes.graph, or one "
                "graph of a collection, as in graphs[0]."
            )
        check_count("max_nodes", max_nodes)
        check_count("random_state", random_state, 0)
        graph, augmentors = as_graph(graph), _as_augmentors(augmentation)
        positions = choose_nodes(graph, center, max_nodes, random_state)
        labels = None if y is None else as_classes(y, graph.n_nodes).iloc[positions]
        excerpts = cut_views(graph, augmentors, positions, int(random_state))
        part = f"\n{len(positions)} of {graph.n_nodes} nodes" * (len(positions) < graph.n_nodes)
        display = cls.__new__(cls)
        display._excerpts, display._labels, display.positions = excerpts, labels, positions
        display.titles = [f"original{part}", *map(_title, augmentors)]
        display.coordinates = lay_out(excerpts[0].weights, int(random_state))
        return display.plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the panels.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            The area to divide into panels, by default a new figure.
        """
        n_panels, original = len(self._excerpts), self._excerpts[0]
        self.ax_ = ax = axes(ax, (3.3 * n_panels, 4.8))
        self.figure_ = ax.figure
        ax.set_axis_off()
        colors = np.tile(to_rgba("C0"), (len(self.positions), 1))
        if self._labels is not None:
            colors = color_classes(self._labels, ax)
        self.axes_ = []
        keys: dict[str, Any] = {}
        for place, (view, title) in enumerate(zip(self._excerpts, self.titles, strict=True)):
            left, width = (place + 0.03) / n_panels, 0.94 / n_panels
            panel = ax.inset_axes((left, 0.23, width, 0.77))
            panel.set_axis_off()
            panel.set_title("\n".join(map(plain, title.splitlines())), size="medium")
            keys |= _draw_edges(panel, self.coordinates, original, view)
            keys |= _draw_nodes(panel, self.coordinates, colors, view.is_kept)
            strip = ax.inset_axes((left, 0, width, 0.2), xticks=[], yticks=[])
            strip.set_ylabel("features" * (place == 0), size="small")
            keys |= _draw_features(strip, original.features, view.features)
            self.axes_.append(panel)
        classes, names = ax.get_legend_handles_labels()
        if handles := [*keys.values(), *classes]:
            ax.legend(
                handles,
                [*keys, *names],
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                ncols=2 * n_panels,
                frameon=False,
                fontsize="small",
            )
        return self


def _as_augmentors(augmentation: str | Augmentor | Views | Sequence[Any]) -> list[Augmentor]:
    if not isinstance(augmentation, list | tuple):
        return list(split_views(augmentation))  # type: ignore[arg-type]
    if not augmentation:
        raise ValueError("augmentation is an empty list. Give an entry for each view to draw.")
    return list(map(as_augmentor, augmentation))


def _title(augmentor: Augmentor) -> str:
    if not isinstance(augmentor, Compose):
        declared = inspect.signature(type(augmentor)).parameters
        # The first parameter is the strength. The others matter only where they were set.
        arguments = [
            f"{name}={value!r}"
            for name, value in augmentor.get_params(deep=False).items()
            if name == next(iter(declared)) or repr(value) != repr(declared[name].default)
        ]
        return f"{type(augmentor).__name__}({', '.join(arguments)})"
    steps = [step for step in map(as_augmentor, augmentor.augmentors) if type(step) is not Identity]
    return "\n+ ".join(map(_title, steps or [Identity()]))


def _draw_edges(ax: Axes, places: np.ndarray, original: Excerpt, view: Excerpt) -> dict[str, Any]:
    before, after = original.weights > 0, view.weights > 0
    is_changed = np.zeros_like(before)
    for pair, attributes in view.edge_attr.items():
        is_changed[pair] = original.edge_attr.get(pair, attributes) != attributes
    kinds = [before & after & ~is_changed, before & ~after, after & ~before, is_changed]
    widths = np.where(after, 0.15 + 1.05 * view.weights / (view.weights.max() or 1), 1.2)
    keys = {}
    for (name, style), chosen in zip(_EDGES.items(), kinds, strict=True):
        if chosen.any():
            sources, targets = np.nonzero(chosen)
            # An edge that runs one way only has the whole line to itself.
            share = np.where((before | after)[targets, sources], 0.5, 1)[:, None]
            starts = places[targets] + share * (places[sources] - places[targets])
            lines = list(np.stack([starts, places[targets]], axis=1))
            ax.add_collection(
                LineCollection(lines, linewidths=widths[chosen], label=name, zorder=1, **style)
            )
            keys[name] = Line2D([], [], **style)
    return keys


def _draw_nodes(
    ax: Axes, places: np.ndarray, colors: np.ndarray, is_kept: np.ndarray
) -> dict[str, Any]:
    size = np.clip(2000 / len(places), 8, 70)
    x, y = places.T
    ax.scatter(
        x[is_kept], y[is_kept], s=size, c=colors[is_kept], edgecolors="white", linewidths=0.7
    )
    if is_kept.all():
        return {}
    color = _EDGES["removed edge"]["color"]
    dropped = ax.scatter(x[~is_kept], y[~is_kept], s=size, c="white", edgecolors=color)
    return {"dropped node": dropped}


def _draw_features(ax: Axes, before: np.ndarray, after: np.ndarray) -> dict[str, Any]:
    largest = np.abs(before).max(axis=0)
    darkness = 0.7 * np.minimum(np.abs(after) / np.where(largest > 0, largest, 1), 1)
    pixels = np.repeat(1 - darkness[..., None], 3, axis=2)
    pixels[is_changed := after != before] = to_rgba(_CHANGED)[:3]
    ax.imshow(pixels.transpose(1, 0, 2), aspect="auto", interpolation="nearest")
    ax.spines[:].set_color("0.8")
    return {"changed feature": Patch(color=_CHANGED)} if is_changed.any() else {}
