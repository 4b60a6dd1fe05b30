"""GEXF of every version, as Gephi and others write it."""

import re
from xml.etree.ElementTree import Element, SubElement

from skgcl._io._formats import _xml
from skgcl._io._formats._aside import OWN, OWN_KEPT
from skgcl._io._formats._tables import MARK, ONE_WAY, Tables, as_tables, rows_of, unmark
from skgcl._utils.messages import abridged, warn

_NAMESPACE = "http://www.gexf.net/1.2draft"
_TYPES = {"boolean": "boolean"}
_TYPES |= dict.fromkeys(["byte", "short", "int", "integer", "long", "biginteger"], "long")
_TYPES |= dict.fromkeys(["float", "double", "bigdecimal"], "double")
_BOUNDS = {"start": ("start", "startopen", "timestamp"), "end": ("end", "endopen")}
_HIERARCHY = {"pid": OWN_KEPT, "parents": OWN}
_MOMENT = r"[^<>\[\](),;\s]+"

Span = dict[str, str]


def read_gexf(content: bytes) -> Tables:
    """Read a graph. An edge that is there at several times is an event at each."""
    import networkx as nx

    graph = _xml.only_graph(root := _xml.parse(content))
    default = graph.get("defaultedgetype", "undirected").lower()
    graph.attrib = {"defaultedgetype": "directed"}
    _gather(graph)
    _keep_drawings(graph)
    untyped = _declare(graph, "node"), _declare(graph, "edge")
    lives = {node.get("id"): _take_spans(node) for node in graph.iter("node")}
    events = []
    for number, edge in enumerate(graph.iter("edge")):
        edge.set("id", str(number))
        way = edge.attrib.pop("type", default).lower()
        way = way if way in ("directed", "undirected", "mutual") else default
        kind = {"kind": edge.get("kind")} if edge.get("kind") else {}
        events.append([span | kind | {ONE_WAY: way == "directed"} for span in _take_spans(edge)])

    nodes, edges = rows_of(nx.read_gexf(_xml.as_file(root, _NAMESPACE), version="1.2draft"))
    edges = [
        (one, other, own | each) for one, other, own in edges for each in events[int(own["id"])]
    ]
    for node, spans in lives.items():
        nodes[node] |= _span(spans[0].get("start"), spans[-1].get("end"))
        if nodes[node]["label"] is None:
            del nodes[node]["label"]
    of_nodes, of_edges = unmark(list(nodes.values())), unmark([each for *_, each in edges])
    for own, names in zip([of_nodes, of_edges], untyped, strict=True):
        names.update(own[name] for name in own.keys() & _BOUNDS)
    aside = {of_nodes[name]: why for name, why in _HIERARCHY.items() if name in of_nodes}
    aside |= {"caption": OWN} if "caption" in of_nodes.values() else {}
    return as_tables(nodes, edges, default == "directed", untyped=untyped, aside=aside)


def _gather(graph: Element) -> None:
    """List the nodes in one place, and the edges too. Those may also stand within a node."""
    nodes, edges = graph.findall("nodes/node"), list(graph.iter("edge"))
    for holder in (graph, *graph.iter("node"), *graph.iter("nodes")):
        _xml.take(holder, "edges")
    _xml.take(graph, "nodes")
    SubElement(graph, "nodes").extend(nodes)
    SubElement(graph, "edges").extend(edges)


def _keep_drawings(graph: Element) -> None:
    for element in graph.iter():
        namespace, _, tag = element.tag.rpartition("}")
        # A colour may also be one hexadecimal number, which networkx cannot read.
        is_known = "/viz" in namespace and (tag != "color" or "r" in element.attrib)
        if namespace:
            element.tag = f"{{{_NAMESPACE}/viz}}{tag}" if is_known else "unread"


def _declare(graph: Element, owner: str) -> set[str]:
    """Make the attributes of nodes or edges static. Return those that have no known type."""
    titles, types, untyped = {"weight": "weight"}, {"weight": "double"}, set()
    for declarations in graph.findall("attributes"):
        if declarations.get("class") not in ("node", "edge"):
            graph.remove(declarations)
        declarations.attrib.pop("mode", None)
        for each in declarations.iter("attribute") if declarations.get("class") == owner else ():
            key, kind = each.get("id", ""), each.get("type", "").lower()
            titles[key] = title = each.get("title") or key
            types[key] = _TYPES.get(kind, "string")
            untyped |= {title} if kind in ("", "date", "datetime") else set()
            each.attrib |= {"title": MARK * (title != "weight") + title, "type": types[key]}
            each[:] = [default for default in each.findall("default") if default.text]
    changing = set()
    for values in graph.iterfind(f".//{owner}/attvalues"):
        latest: dict[str, Element] = {}
        for value in sorted(values, key=_start):
            key, text = value.get("for") or value.get("id", ""), value.get("value")
            if text is None or (types.get(key, "string") != "string" and _xml.is_blank(text)):
                continue
            text = text.strip().lower() if types.get(key) == "boolean" else text
            if key in latest and latest[key].get("value") != text:
                changing.add(titles.get(key, key))
            value.attrib, latest[key] = {"for": key, "value": text}, value
        values[:] = latest.values()
    if changing:
        warn(
            f"The {owner} attributes {abridged(sorted(changing))} change over time, and each "
            f"{owner} gets its latest value. For another time's, export the graph at that time."
        )
    return untyped


def _start(element: Element) -> tuple[float, str]:
    """Order times that are numbers by their value, and dates by their spelling."""
    start = next(filter(None, map(element.get, _BOUNDS["start"])), "-inf")
    try:
        return float(start), ""
    except ValueError:
        return 0, start


def _take_spans(element: Element) -> list[Span]:
    """Remove the times at which a node or an edge is there, and return them in order."""
    spells = [
        each for tag in ("spells", "slices") for own in _xml.take(element, tag) for each in own
    ]
    spans = [
        _span(*(next(filter(None, map(each.get, names)), None) for names in _BOUNDS.values()))
        for each in sorted(spells, key=_start) or [element]
    ]
    listed = [_span(each, None) for each in re.findall(_MOMENT, element.get("timestamps", ""))]
    bounds = re.findall(_MOMENT, element.get("intervals", ""))
    listed += map(_span, bounds[::2], bounds[1::2])
    for name in _BOUNDS:
        element.attrib.pop(name, None)
    return listed or spans


def _span(start: str | None, end: str | None) -> Span:
    bounds = {"start": start, "end": end}
    return {name: time for name, time in bounds.items() if time and "inf" not in time.lower()}
