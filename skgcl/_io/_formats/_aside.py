"""The attributes that a program has added to a graph, which say nothing about its nodes."""

import pandas as pd

from skgcl._io import _names
from skgcl._io._cells import matches
from skgcl._io._sheet import Aside

DRAWING = Aside("a drawing's", is_kept=True)
TOOL = Aside("a program's own", is_kept=True)
NAMES = Aside("ids", is_kept=True)
NESTED = Aside("nested", is_kept=False)
# The format's own bookkeeping, which is no column of the author's and needs no warning.
OWN = Aside("", is_kept=False)
OWN_KEPT = Aside("", is_kept=True)

_STYLE = "[rgb]|colou?r|size|shape(type)?"
_OF_DRAWN_NODES = f"[xyz]|[vfp][xyz]|fixed|{_STYLE}"
_OF_DRAWN_EDGES = f"thickness|width|arrows|{_STYLE}"
# Beside these, x and y are no longitude and latitude, nor a feature and a label.
_SIGNS_OF_A_DRAWING = "[vfp]x|colou?r|shapetype"
_OF_TOOLS = (
    "suid|nxname|igraphindex|graphml(vertex|edge)id|edgeid|rootindex|isgroup|(node|edge)graphics"
)
_OF_CYTOSCAPE = "selected|shared(name|interaction)|(id|source|target)original|canonicalname"


def set_aside(
    nodes: pd.DataFrame, edges: pd.DataFrame, is_drawn: bool
) -> tuple[dict[str, Aside], dict[str, Aside]]:
    """Return such columns of the nodes and of the edges. In a file that `is_drawn`, x is one."""
    of_nodes, of_edges = ([str(name) for name in each] for each in (nodes, edges))
    aside: tuple[dict[str, Aside], dict[str, Aside]] = {}, {}

    def add(reason: Aside, *patterns: str) -> None:
        for own, names, pattern in zip(aside, (of_nodes, of_edges), patterns, strict=False):
            own.update(dict.fromkeys(_names.named(names, pattern), reason))

    is_drawn |= bool(_names.named(of_nodes, _SIGNS_OF_A_DRAWING)) or {*"rgb"} <= {*of_nodes}
    places = [name for name in _names.named(of_nodes, "[xy]") if _holds_numbers(nodes[name])]
    if is_drawn and len(places) > 1:
        add(DRAWING, _OF_DRAWN_NODES, _OF_DRAWN_EDGES)
    for name in _names.named(of_nodes, "pos"):  # As Graphviz and graph-tool write it.
        if matches(nodes[name].dropna().astype(str), r"[-+.\dexpa-f]+, ?[-+.\dexpa-f]+!?").all():
            aside[0][name] = DRAWING
    add(TOOL, _OF_TOOLS, _OF_TOOLS)
    if _names.named(of_nodes + of_edges, "suid|sharedname"):
        add(TOOL, _OF_CYTOSCAPE, f"{_OF_CYTOSCAPE}|name")
    if _names.named(of_nodes, "isgroup"):
        add(TOOL, "gid")
    for name in _names.named(of_nodes, "id|name|label|caption"):
        cells = nodes[name].dropna()
        is_text = pd.api.types.is_string_dtype(cells)
        if (is_text or _names.plain(name) == "id") and cells.astype(str).is_unique:
            aside[0][name] = NAMES
    return aside


def _holds_numbers(cells: pd.Series) -> bool:
    return bool(pd.to_numeric(cells.dropna().astype(str), errors="coerce").notna().mean() > 0.5)
