"""GraphML, as yEd, Gephi, igraph, Cytoscape and others write it."""

import copy
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from skgcl._io._formats import _xml
from skgcl._io._formats._aside import DRAWING, OWN
from skgcl._io._formats._tables import MARK, ONE_WAY, Tables, as_tables, rows_of, unmark

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_YED = "{http://www.yworks.com/xml/graphml}"
_TYPES = {name: name for name in ("boolean", "int", "long", "float", "double", "string")}
_TYPES |= dict.fromkeys(["integer", "short", "byte"], "long")


def read_graphml(content: bytes) -> Tables:
    """Read one graph, with those that are nested in its nodes."""
    import networkx as nx

    graph = _xml.only_graph(root := _xml.parse(content))
    keys = root.findall("key")
    # Gephi calls a key by its attribute's name.
    is_drawn = {"x", "y", "size"} <= {key.get("id") for key in keys}
    untyped = _declare(root)
    parents: dict[str, str] = {}
    directed = graph.get("edgedefault") == "directed"
    members = list(_members(graph, directed, parents))
    ways = [is_one_way for each, is_one_way in members if each.tag == "edge"]
    graph[:] = [each for each, _ in members]
    graph.set("edgedefault", "directed")
    for number, edge in enumerate(graph.findall("edge")):
        edge.set("id", str(number))
        edge.attrib.pop("directed", None)
    _caption_groups(graph)

    read = nx.read_graphml(_xml.as_file(root, _NAMESPACE), force_multigraph=True)
    for *_, number, attributes in read.edges(keys=True, data=True):
        attributes[ONE_WAY] = ways[number]
    for node, parent in parents.items():
        read.nodes[node]["pid"] = parent
    nodes, edges = rows_of(read)
    own = unmark(list(nodes.values()))
    unmark([each for *_, each in edges])
    aside = {own[name]: DRAWING for name in own.keys() & {"x", "y", "shape_type"}}
    untyped[0].update(aside)
    aside |= {own[name]: OWN for name in own.keys() & {"pid", "nodegraphics"}}
    aside |= {"caption": OWN} if "caption" in own.values() else {}
    return as_tables(nodes, edges, directed, untyped=untyped, is_drawn=is_drawn, aside=aside)


def _declare(root: Element) -> tuple[set[str], set[str]]:
    """Give each key a name and a type. Return the nodes' and the edges' that had no type."""
    untyped, types = {"node": set[str](), "edge": set[str]()}, {}
    for key in root.findall("key"):
        name, kind = key.get("attr.name") or key.get("id", ""), key.get("attr.type", "")
        owners = ["node", "edge"] if key.get("for", "all") == "all" else [key.get("for", "")]
        for owner in () if kind else untyped.keys() & owners:
            untyped[owner].add(name)
        kind = types[key.get("id")] = _TYPES.get(kind.lower(), "string")
        key.attrib |= {"attr.name": MARK + name, "attr.type": kind}
        key[:] = [each for each in key.findall("default") if each.text and _has_value(each, kind)]
        if len(owners) > 1:  # networkx applies only the defaults of nodes or of edges.
            root.append(twin := copy.deepcopy(key))
            key.set("for", "node")
            twin.attrib |= {"for": "edge", "id": f"{key.get('id')} of edges"}
    for member in (*root.iter("node"), *root.iter("edge")):
        member[:] = [
            each for each in member if _has_value(each, types.get(each.get("key"), "string"))
        ]
    return untyped["node"], untyped["edge"]


def _has_value(element: Element, kind: str) -> bool:
    """Tell a value from a blank, and spell it as Python does."""
    if kind == "string" or len(element):
        return True
    text = (element.text or "").strip()
    # graph-tool writes hexadecimal fractions.
    element.text = str(float.fromhex(text)) if "0x" in text and "p" in text else text
    return not _xml.is_blank(text)


def _members(
    graph: Element, directed: bool, parents: dict[str, str]
) -> Iterator[tuple[Element, bool]]:
    """Yield the nodes and edges at every depth, each with whether it runs one way."""
    directed = graph.get("edgedefault", "directed" * directed) == "directed"
    for member in graph:
        if member.tag not in ("node", "edge", "hyperedge"):
            continue
        yield member, member.get("directed", str(directed)).lower() in ("true", "1")
        _xml.take(member, "port")  # It only says where on a node an edge is attached.
        member.attrib.pop("yfiles.foldertype", None)
        for inner in _xml.take(member, "graph"):
            for node in inner.findall("node") if member.tag == "node" else ():
                parents[node.get("id", "")] = member.get("id", "")
            yield from _members(inner, directed, parents)


def _caption_groups(graph: Element) -> None:
    """Draw yEd's groups as plain nodes, whose captions networkx reads."""
    for data in graph.iterfind("node/data"):
        if (drawing := data.find(f"{_YED}ProxyAutoBoundsNode/{_YED}Realizers/*")) is not None:
            drawing.tag, data[:] = f"{_YED}ShapeNode", [drawing]
