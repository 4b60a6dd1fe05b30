"""Other programs' graph files, as a table of edges and a table of nodes."""

import io
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from skgcl._io import _matrices, _names
from skgcl._io._files import Opened, decode, format_by_content
from skgcl._io._matrices import Tables
from skgcl._utils.messages import abridged, warn
from skgcl._utils.part import check_choice

_BY_SUFFIX = {".adjlist": "adjlist", ".adj": "adjlist", ".sif": "sif", ".toml": "toml"}
_HAVE_NO_ENCODING = ("graphml", "gexf", "mtx", "npz", "npy")


def find_format(file: Opened, format: str) -> str:
    """Go by what the file declares, or else by a suffix that only one format has."""
    check_choice("format=", format, ["auto", *FORMATS])
    if format != "auto":
        return format
    return format_by_suffix(file.title) or format_by_content(file.content)


def format_by_suffix(path: str) -> str | None:
    """Return the format of a file that cannot declare it."""
    return _BY_SUFFIX.get(Path(path.lower().removesuffix(".gz")).suffix)


def read_format(file: Opened, format: str, encoding: str) -> Tables:
    """Read a file that holds a whole graph."""
    title, content = file.take()
    source = content if format in _HAVE_NO_ENCODING else decode(content, encoding, title)
    try:
        return _READERS[format](source)
    except MemoryError:
        raise
    except Exception as error:  # Each parser has errors of its own, and many come from deep inside.
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"Cannot read {title} as {format}: {cause}. Export the graph again, or name the right "
            "format with format=."
        ) from error


def _of_networkx(graph: Any) -> Tables:
    def frame(rows: Any, kind: str) -> pd.DataFrame:
        defaults = graph.graph.get(f"{kind}_default") or {}
        return _frame([defaults | attributes for *_, attributes in rows])

    nodes = frame(graph.nodes(data=True), "node")
    edges = frame(graph.edges(data=True), "edge")
    ends = pd.DataFrame([each[:2] for each in graph.edges], columns=["source", "target"])
    # These come with the format, and are not the author's attributes.
    edges = edges.drop(columns=["id", "networkx_key", "key", *ends], errors="ignore")
    ids = pd.Series(list(graph))
    nodes = nodes.drop(
        columns=[n for n, c in nodes.items() if c.astype(str).equals(ids.astype(str))]
    )
    nodes.insert(0, "node_id", ids, allow_duplicates=True)
    return _weighted(pd.concat([ends, edges], axis=1), nodes, graph.is_directed())


def _weighted(edges: pd.DataFrame, nodes: pd.DataFrame | None, directed: bool) -> Tables:
    """Give an edge without a weight that of 1, as all these formats do."""
    weights = _names.named(map(str, edges), _names.WEIGHT)
    return Tables(edges.fillna(dict.fromkeys(weights, 1)), nodes, directed)


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, index=range(len(rows)))
    nested = [name for name, cells in frame.items() if any(isinstance(c, dict) for c in cells)]
    if nested:
        warn(f"The nested attributes {nested}, such as a drawing's, are not read.")
    return frame.drop(columns=nested)


def _xml(content: bytes, reader: str) -> Tables:
    import networkx as nx
    from defusedxml import DefusedXmlException, ElementTree

    try:  # Entities are declared before the first element, so this stops there.
        next(ElementTree.iterparse(io.BytesIO(content), ["start"]))
    except DefusedXmlException:
        raise ValueError(
            "it declares XML entities, which can expand without bound. Remove its DOCTYPE"
        ) from None
    if reader == "gexf":
        version = "1.1draft" if b"1.1draft" in content[:1000] else "1.2draft"
        content = content.replace(b"http://gexf.net/1.3", b"http://www.gexf.net/1.2draft")
        return _of_networkx(nx.read_gexf(io.BytesIO(content), version=version))
    if content.count(b"<graph ") > 1:
        raise ValueError("it holds several graphs, or nested ones. Save each in a file of its own")
    return _of_networkx(nx.read_graphml(io.BytesIO(content)))


def _gml(text: str) -> Tables:
    import networkx as nx

    # Many files repeat an edge without declaring that they may.
    graph = nx.parse_gml(
        re.sub(r"graph\s*\[(?!\s*multi)", r"\g<0> multigraph 1 ", text, count=1), "id"
    )
    labels = nx.get_node_attributes(graph, "label")
    is_named = len({*labels.values()}) == len(graph)
    return _of_networkx(nx.relabel_nodes(graph, labels) if is_named else graph)


def _pajek(text: str) -> Tables:
    import networkx as nx

    text = re.sub(r"(?m)^\s*(%.*)?\n", "", text)
    if re.search(r"(?im)^\*(arcs|edges)list", text):
        raise ValueError("its *Arcslist or *Edgeslist is not read. Save it with *Arcs or *Edges")
    head, *sections = re.split(r"(?im)^(?=\*(?:arcs|edges|matrix))", text)
    if bare := re.search(r"(?i)\*vertices\s+(\d+).*\n\Z", head):  # The nodes go by their numbers.
        head += "".join(f"{node} {node}\n" for node in range(1, int(bare[1]) + 1))
    head = re.sub(r"(?i)(\*vertices\s+\d+).*", r"\1", head)
    # networkx would take a second section's heading for a row of the first.
    graph, *parts = (nx.parse_pajek(head + section) for section in ["", *sections])
    if len(graph) < int(re.findall(r"(?i)\*vertices\s+(\d+)", head)[0]):
        raise ValueError("two vertices have one label. Give each its own")
    directed = any(part.is_directed() and part.number_of_edges() for part in parts)
    graph = graph if directed else nx.MultiGraph(graph)
    for part in parts:
        graph.add_edges_from((part.to_directed() if directed else part).edges(data=True))
    for _, attributes in graph.nodes(data=True):
        del attributes["id"]
    return _of_networkx(graph)


def _adjacency_list(text: str) -> Tables:
    import networkx as nx

    lines = [line for line in text.replace(",", " ").split("\n") if line.partition("#")[0].strip()]
    graph = nx.parse_adjlist(
        [re.sub(r"^(\S+):", r"\1", line) for line in lines], create_using=nx.DiGraph
    )
    return _of_networkx(graph)._replace(directed=False)


def _sif(text: str) -> Tables:
    """Read Cytoscape's lines of a node, a relation and any number of other nodes."""
    rows = [line.split("\t" if "\t" in text else None) for line in text.split("\n")]
    rows = [cells for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
    if odd := [row for row in rows if len(row) == 2]:
        raise ValueError(f"the line {odd[0]} has a relation but no second node")
    edges = [(row[0], other, row[1]) for row in rows for other in row[2:]]
    ids = dict.fromkeys(node for row in rows for node in (row[0], *row[2:]))
    columns = ["source", "target", "interaction"]
    return Tables(pd.DataFrame(edges, columns=columns), pd.DataFrame({"node_id": list(ids)}), False)


def _json(text: str) -> Tables:
    """Read the node-link form of networkx and D3, or Cytoscape's elements."""
    document = json.loads(text)
    document = document if isinstance(document, dict) else {"edges": document}
    parts = document.get("elements", document)
    links = parts.get("edges", parts.get("links")) if isinstance(parts, dict) else None
    if not isinstance(links, list) or not links:
        raise ValueError(
            f"it has the keys {abridged(list(document))}, but node-link JSON lists 'nodes', and "
            "'edges' or 'links'"
        )

    def frame(rows: list[Any], ids: list[str]) -> pd.DataFrame:
        if not isinstance(rows[0], dict):
            return pd.DataFrame(rows)
        table = _frame([row.get("data", row) if "elements" in document else row for row in rows])
        for name in table.columns.intersection(ids):  # JSON has no tuples.
            table[name] = table[name].map(lambda cell: tuple(cell) if type(cell) is list else cell)
        return table

    edges = frame(links, ["source", "target"]).drop(columns="key", errors="ignore")
    nodes = frame(parts["nodes"], ["id"]) if parts.get("nodes") else None
    if nodes is not None and "source" in edges and edges["source"].dtype.kind == "i":
        ids = nodes.get("id", nodes.get("name"))
        is_text = ids is not None and ids.dtype.kind == "O"
        if is_text and not edges["source"].astype(str).isin(ids).all():  # D3's go by position.
            edges[["source", "target"]] = ids.to_numpy()[edges[["source", "target"]].to_numpy()]
    return _weighted(edges, nodes, bool(document.get("directed")))


_READERS: dict[str, Callable[[Any], Tables]] = {
    "graphml": partial(_xml, reader="graphml"),
    "gexf": partial(_xml, reader="gexf"),
    "gml": _gml,
    "pajek": _pajek,
    "json": _json,
    "adjlist": _adjacency_list,
    "sif": _sif,
    "mtx": _matrices.read_matrix_market,
    "npz": _matrices.read_npz,
    "npy": _matrices.read_npy,
    "matrix": _matrices.read_text_matrix,
    "edge-index": _matrices.read_text_edge_index,
}
FORMATS = ("table", *_READERS, "toml")
