"""One prediction's neighbours or atoms, coloured by their effects."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize

from skgcl.inspection._internal import Effects, Subject, find_effects
from skgcl.plot._drawing import axes, plain
from skgcl.plot._parts import draw_graph, draw_molecule, draw_neighbors

_MOST_NEIGHBORS, _MOST_NODES = 12, 200
# Pale enough at both ends for black lines and letters.
_COLORS = LinearSegmentedColormap.from_list("effects", ["#4393c3", "#f7f7f7", "#e8603c"])


class ExplanationDisplay:
    """A node's neighbourhood, a graph or a molecule, coloured by :func:`~skgcl.inspection.explain`.

    Red nodes raise the output and blue ones lower it.

    Make one with :meth:`from_estimator`, not with the constructor.

    Attributes
    ----------
    table : DataFrame
        The effects that are drawn.
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import FeaturePropagation, Graph
    >>> from skgcl.plot import ExplanationDisplay
    >>> X = Graph.from_networkx(nx.les_miserables_graph()).nodes
    >>> model = FeaturePropagation().fit(X)
    >>> len(ExplanationDisplay.from_estimator(model, X.loc[["Cosette"]], k=5).table)
    5
    """

    table: pd.DataFrame
    _found: Effects
    _names: Mapping[Any, Any]

    def __init__(self) -> None:
        raise TypeError("Make an ExplanationDisplay with from_estimator.")

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        k: int | None = None,
        *,
        names: Mapping[Any, Any] | pd.Series | None = None,
        ax: Axes | None = None,
        **options: Any,
    ) -> Self:
        """Explain one sample, and draw it.

        Parameters
        ----------
        estimator : fitted estimator
            As for :func:`~skgcl.inspection.explain`.
        X : Nodes, Pairs, graphs, SMILES strings or table
            One sample, as in ``X[[3]]`` or ``["CCO"]``.
        k : int, optional
            How many nodes to colour: by default 12 neighbours, or 200 nodes of a graph.
        names : dict or Series, optional
            What to write in place of some ids, such as the products' titles. The ids are of the
            neighbours' type. For other types, or several, the keys are pairs of type and id.
        ax : matplotlib Axes, optional
            Where to draw, by default in a new figure.
        **options : dict
            Further parameters of :func:`~skgcl.inspection.explain`, such as ``label``.
        """
        if len(subject := Subject.of(estimator, X)) != 1:
            raise ValueError(
                f"X holds {len(subject)} samples, and the picture is of one. Select it, as in "
                "X[[0]] or X.iloc[[0]]."
            )
        if k is None:
            k = _MOST_NEIGHBORS if subject.ends else _MOST_NODES
        if names is not None and subject.is_molecules:
            raise ValueError("A molecule's atoms are drawn by element. Leave names= out.")
        self = cls.__new__(cls)
        self._found = find_effects(subject, k, **options)
        self.table = self._found.table
        self._names = {} if names is None else _by_full_id(dict(names), self._found)
        return self.plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the sample, on `ax` or in a new figure."""
        found = self._found
        self.ax_ = ax = axes(ax, (7.5, 5))
        self.figure_, limit = ax.figure, np.abs(found.effects).max(initial=0) or 1
        scale = ScalarMappable(Normalize(-limit, limit), _COLORS)
        colors = scale.to_rgba(found.effects).reshape(-1, 4)
        noun = "node"
        if found.subject.ends:
            draw_neighbors(ax, found, colors, self._name)
        elif found.subject.is_molecules:
            draw_molecule(ax, found, colors)
            noun = "atom"
        else:
            draw_graph(ax, found, colors, self._name)
        ax.set_axis_off()
        output = found.output
        title = plain(output.names[0])
        if output.columns is not None:
            title += f": {output.before[0, output.columns[0]]:.3g}"
        ax.set_title(title)
        change = "distance moved" if output.columns is None else "fall"
        ax.figure.colorbar(scale, ax=ax, shrink=0.6, label=f"{change} without the {noun}")
        return self

    def _name(self, node: Any) -> str:
        """Spell a node, which is given by its id in the graph."""
        if node in self._names:
            return plain(self._names[node])
        return plain(" ".join(map(str, node)) if isinstance(node, tuple) else node)


def _by_full_id(names: dict[Any, Any], found: Effects) -> dict[Any, Any]:
    """Give plain ids the neighbours' type, or a customer would get the title of a product."""
    ids = found.subject.packed.graph.ids
    if ids.names != ["type", "id"] or all(isinstance(key, tuple) for key in names):
        return names
    if len(types := ids[found.nodes].unique("type")) > 1:
        raise ValueError(
            f"The neighbours have the types {types.tolist()}, each with its own ids. Give names= "
            f"keys such as {ids[found.nodes[0]]!r}."
        )
    return {key if isinstance(key, tuple) else (*types, key): name for key, name in names.items()}
