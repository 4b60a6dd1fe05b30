"""What a graph's file holds, and how the attributes of its nodes and edges become columns."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from skgcl._io import _names
from skgcl._io._formats._aside import NESTED, OWN, set_aside
from skgcl._io._labels import EXACT_AS_FLOAT
from skgcl._io._sheet import Aside

MARK = "@"
"""Starts the name of a declared attribute, so that networkx cannot take it for one of its own."""
ONE_WAY = "isOneWay"
"""The attribute of an edge that has its own direction."""

Edge = tuple[Any, Any, dict[str, Any]]


class Notes(NamedTuple):
    """What a file says about the columns of its nodes, or of its edges."""

    aside: Mapping[str, Aside] = {}
    untyped: Collection[str] = ()
    """The columns of text that may spell numbers or dates."""


class Tables(NamedTuple):
    """What a graph's file holds."""

    edges: pd.DataFrame
    nodes: Any
    """A frame, a dict with the frames of the sources and of the targets, or None."""
    directed: bool
    sparse_features: Any = None
    id_column: str | None = "node_id"
    """The column of the nodes' ids, if the format has one."""
    key: str | None = None
    """The column that the edges refer to, if it is another."""
    sides: pd.Series | None = None
    """Each node's type, if the file says that there are two."""
    relation: str | None = None
    """The column of the edges' relations."""
    has_mirrors: bool = True
    """Whether an undirected edge may be listed both ways, or else those are two edges."""
    of_nodes: Notes = Notes()
    of_edges: Notes = Notes()


def rows_of(graph: Any) -> tuple[dict[Any, dict[str, Any]], list[Edge]]:
    """Return the nodes and edges that networkx has read, with their attributes' defaults."""
    of_nodes, of_edges = (graph.graph.get(f"{kind}_default") or {} for kind in ("node", "edge"))
    return (
        {node: of_nodes | own for node, own in graph.nodes(data=True)},
        [(source, target, of_edges | own) for source, target, own in graph.edges(data=True)],
    )


def as_tables(
    nodes: Mapping[Any, dict[str, Any]],
    edges: list[Edge],
    directed: bool,
    *,
    names: list[Any] | None = None,
    untyped: tuple[Collection[str], Collection[str]] = ((), ()),
    is_drawn: bool = False,
    aside: Mapping[str, Aside] | None = None,
) -> Tables:
    """Make tables of a graph whose edges are `directed`, unless they say otherwise.

    Any `names` become the nodes' ids, in place of those that the edges refer to. `aside` has the
    nodes' columns that the reader knows to be no features.
    """
    ways = [bool(attributes.pop(ONE_WAY, directed)) for *_, attributes in edges]
    if directed := any(ways) if ways else directed:
        edges = edges + [
            (target, source, attributes)
            for (source, target, attributes), is_one_way in zip(edges, ways, strict=True)
            if not is_one_way and source != target
        ]
    ends = pd.DataFrame([each[:2] for each in edges], columns=["source", "target"])
    links, nested_of_edges = as_frame(attributes for *_, attributes in edges)
    # These come with the format, and are not the author's attributes.
    links = links.drop(columns=["id", "networkx_key", "key", *ends], errors="ignore")
    links = weighted(pd.concat([ends, links], axis=1))

    frame, nested = as_frame(nodes.values())
    ids = pd.Series(list(nodes) if names is None else names)
    own = dict.fromkeys(copies_of(ids, frame), OWN)
    if names is not None:
        frame["id"], own["id"] = list(nodes), OWN
    frame = frame.drop(columns=[*own.keys() & {"node_id"}])
    id_column = "file_id" if "node_id" in frame else "node_id"
    frame.insert(0, id_column, ids)
    of_nodes, of_edges = set_aside(frame, links, is_drawn)
    return Tables(
        links,
        frame,
        directed,
        id_column=id_column,
        key=None if names is None else "id",
        has_mirrors=False,
        of_nodes=Notes({**of_nodes, **nested, **(aside or {}), **own}, untyped[0]),
        of_edges=Notes(of_edges | nested_of_edges, untyped[1]),
    )


def as_frame(rows: Iterable[dict[str, Any]]) -> tuple[pd.DataFrame, dict[str, Aside]]:
    """Return a column for each attribute, and those that were nested, such as ``graphics.x``."""
    nested: dict[str, Aside] = {}

    def flat(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in row.items():
            if isinstance(value, dict):
                yield from flat(value, f"{prefix}{key}.")
                continue
            if prefix or (isinstance(value, list) and any(isinstance(v, dict) for v in value)):
                nested[f"{prefix}{key}"] = NESTED
            yield f"{prefix}{key}", value

    records = [dict(flat(row, "")) for row in rows]
    frame = pd.DataFrame(records, index=range(len(records)))
    for name, cells in frame.select_dtypes(float).items():
        if cells.abs().max() >= EXACT_AS_FLOAT:  # A gap makes floats, which round long integers.
            frame[name] = pd.array([each.get(name) for each in records])
    return frame, nested


def unmark(rows: list[dict[str, Any]]) -> dict[str, str]:
    """Give declared attributes their names back, and return those that the format's own get."""
    keys = {key for row in rows for key in row}
    names = {key: key.removeprefix(MARK) for key in keys if key.startswith(MARK)}
    taken = {*names.values(), *["label"] * bool(_names.named(names, "label"))}
    own = {key: key for key in keys - names.keys()}
    own |= {key: "caption" if key == "label" else f"own_{key}" for key in own.keys() & taken}
    names |= own
    for row in rows:
        renamed = {names[key]: value for key, value in row.items()}
        row.clear()
        row.update(renamed)
    return own


def copies_of(ids: pd.Series, frame: pd.DataFrame) -> list[str]:
    """Return the columns that only repeat the ids."""
    spelled = ids.astype(str)
    return [str(name) for name, cells in frame.items() if cells.astype(str).equals(spelled)]


def weighted(edges: pd.DataFrame) -> pd.DataFrame:
    """Give an edge without a weight that of 1, as all these formats do."""
    names = _names.named(map(str, edges), _names.WEIGHT)
    is_text = {name: pd.api.types.is_string_dtype(edges[name].dropna()) for name in names}
    return edges.fillna({name: "1" if is_text[name] else 1 for name in names})
