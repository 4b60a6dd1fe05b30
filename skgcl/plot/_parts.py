"""Three pictures of a sample whose nodes have colours."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import imread

from skgcl._graph import GraphRecord, as_of, neighbors_of, times_of
from skgcl.inspection._internal import Effects
from skgcl.plot._colors import MISSING
from skgcl.plot._drawing import GREY, number_format
from skgcl.plot._excerpt import lay_out
from skgcl.preprocessing._internal import as_given

Namer = Callable[[Any], str]

_PIXELS = 1200, 900
_MOST_DRAWN, _MOST_NAMED = 300, 10


def draw_neighbors(ax: Axes, found: Effects, colors: np.ndarray, name: Namer) -> None:
    """Draw the neighbours in a column, by their effects, between the sample's ends."""
    ends, graph = found.subject.ends, found.subject.packed.graph
    if (times := times_of(ends[0])) is not None:
        graph = as_of(graph, times[0])
    links, rows = neighbors_of(graph), -np.arange(len(found.nodes), dtype=float)
    middle, spec = rows.sum() / max(len(rows), 1), number_format([1e-9, *found.effects])
    places = np.column_stack(
        [np.zeros(len(ends)), middle - 3 * (np.arange(len(ends)) - (len(ends) - 1) / 2)]
    )
    for end, (x, y) in zip(ends, places, strict=True):
        is_linked = np.isin(found.nodes, links[end.positions].indices)
        lines = [[(x, y), (1, row)] for row in rows[is_linked]]
        ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.8, zorder=1))
        _write(ax, name(graph.ids[end.positions].tolist()[0]), (x, y), -1, weight="bold")
    ax.plot(*places.T, "o--", color="0.2", markersize=13)
    ax.scatter(np.ones(len(rows)), rows, 170, colors, edgecolors="0.3", linewidths=0.6, zorder=2)
    for node, effect, row in zip(graph.ids[found.nodes].tolist(), found.effects, rows, strict=True):
        _write(ax, f"{effect:+{spec}}  {name(node)}".replace("\n", " "), (1, row), 1)
    if n_others := found.n_candidates[0] - len(rows):
        _write(ax, f"and {n_others:,} more", (1, -len(rows)), 1, color=GREY)
    ax.set_xlim(-0.7, 2.6)
    ax.set_ylim(min(-len(rows) - 0.5, places[-1, 1] - 1), max(1, places[0, 1] + 1))


def _write(ax: Axes, text: str, place: tuple[float, float], side: int, **style: Any) -> None:
    style |= {"ha": "left" if side > 0 else "right", "va": "center", "fontsize": "small"}
    ax.annotate(text, place, (11 * side, 0), textcoords="offset points", **style)


def draw_graph(ax: Axes, found: Effects, colors: np.ndarray, name: Namer) -> None:
    """Draw a graph of a collection, or of a large one the nodes that have effects."""
    graph: GraphRecord = found.subject.packed.graph
    others = np.setdiff1d(np.arange(graph.n_nodes), found.nodes)
    nodes = np.append(found.nodes, others if graph.n_nodes <= _MOST_DRAWN else others[:0])
    links = neighbors_of(graph)[nodes][:, nodes].toarray()
    places = lay_out(links, 0)
    lines = places[np.argwhere(np.triu(links))]
    ax.add_collection(LineCollection([*lines], colors=GREY, linewidths=0.8, zorder=1))
    style: dict[str, Any] = {"edgecolors": "0.3", "linewidths": 0.6, "zorder": 2}
    size = 260 if len(nodes) <= 50 else 60
    (x, y), count = places.T, len(colors)
    ax.scatter(x[count:], y[count:], size / 4, MISSING, **style)
    ax.scatter(x[:count], y[:count], size, colors, **style)
    for node, place in zip(found.names[: None if size > 60 else _MOST_NAMED], places, strict=False):
        ax.text(*place, name(node), ha="center", va="center", fontsize="x-small")  # type: ignore[call-arg]
    ax.set_aspect("equal", "datalim")


def draw_molecule(ax: Axes, found: Effects, colors: np.ndarray) -> None:
    """Have RDKit draw the molecule as it was given, with a disc behind each atom."""
    from rdkit import Chem
    from rdkit.Chem import rdDepictor
    from rdkit.Chem.Draw import rdMolDraw2D

    subject = found.subject
    molecule = Chem.Mol(as_given(subject.molecules and subject.molecules[0], subject.packed))
    rdDepictor.Compute2DCoords(molecule)  # Its own may be in three dimensions.
    drawer = rdMolDraw2D.MolDraw2DCairo(*_PIXELS)
    options: Any = drawer.drawOptions()
    options.useBWAtomPalette()
    options.addAtomIndices = options.atomHighlightsAreCircles = True
    options.bondLineWidth, options.highlightRadius, options.maxFontSize = 3, 0.42, 48
    by_atom = dict(zip(found.names.tolist(), map(tuple, colors.tolist()), strict=True))
    rdMolDraw2D.PrepareAndDrawMolecule(
        drawer, molecule, highlightAtoms=[*by_atom], highlightBonds=[], highlightAtomColors=by_atom
    )
    drawer.FinishDrawing()
    ax.imshow(imread(io.BytesIO(drawer.GetDrawingText())))
