"""Pajek's networks. networkx reads one section at a time, and only lines with all their fields."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgcl._columns import LINK
from skgcl._io._formats._aside import DRAWING, OWN
from skgcl._io._formats._tables import ONE_WAY, Edge, Notes, Tables, as_tables
from skgcl._io._sheet import Aside
from skgcl._utils.messages import warn

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\S)"
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'(?!\S))"""
_SHAPE = r"(?i:ellipse|box|diamond|triangle|cross|empty|house|man|woman|circle|square)(?!\S)"
_VERTEX = re.compile(rf"(\S+)\s*({_QUOTED}|\S*)((?:\s+{_NUMBER}){{0,3}})\s*({_SHAPE})?(.*)")
_OF_DRAWN_NODES = "[xyzrq]|shape|s_size|[xy]_fact|phi|[ib]c|bw|l[car]|lphi|fos|font|url"
_OF_DRAWN_EDGES = "[wcpsa]|ap|l[prca]|lphi|fos|font|[hak][12]"
_TIMES = Aside("spans of time", is_kept=False)
_MISSING = r"9{6,8}8(\.0*)?"
_MODES = ["mode1", "mode2"]


class _Section(NamedTuple):
    name: str
    heading: str
    lines: list[str]


def read_pajek(text: str) -> Tables:
    """Read a network of one or two modes, with any relations, partitions and vectors."""
    sections = _sections(text)
    if sum(each.name == "network" for each in sections) > 1:
        raise ValueError("it holds several networks. Save each in a file of its own")
    sections = [each for each in sections if each.name != "network"]
    if not sections or sections[0].name != "vertices" or not sections[0].heading:
        raise ValueError("it does not start with *Vertices and their number")
    n_nodes, n_first = map(int, [*re.findall(r"\d+", sections[0].heading), 0][:2])
    nodes = _vertices(sections[0].lines, n_nodes)
    labels = [own["label"] for own in nodes.values()]
    numbers = dict(zip(labels, nodes, strict=True)) | {number: number for number in nodes}
    edges, relations = list[Edge](), dict[str, str]()
    for before, section in pairwise(sections):
        if re.fullmatch("(arcs|edges)(list)?|matrix", section.name):
            for source, target, own in _links(section, list(nodes), n_first, relations):
                edges.append((numbers.get(source, source), numbers.get(target, target), own))
        elif before.name in ("partition", "vector") and len(section.lines) == n_nodes:
            for own, line in zip(nodes.values(), section.lines, strict=True):
                if not re.fullmatch(_MISSING, line):
                    name = before.heading.strip('"') or before.name
                    own[name] = line if before.name == "partition" else float(line)
        elif section.lines:
            warn(f"Pajek's section *{section.name} {section.heading} is not read.")
    is_multiple = len({own["relation"] for *_, own in edges}) > 1
    for *_, own in edges:
        own["relation"] = relations.get(own["relation"]) or own["relation"] or LINK[1]

    tables = as_tables(nodes, edges, False, names=labels)
    has_modes = 0 < n_first < n_nodes
    modes = pd.Categorical.from_codes((np.arange(n_nodes) >= n_first).astype(int), _MODES)
    return tables._replace(
        sides=pd.Series(modes) if has_modes else None,
        relation="relation" if is_multiple else None,
        of_nodes=_notes(tables.nodes, _OF_DRAWN_NODES, {"id": OWN, "label": OWN}),
        of_edges=_notes(tables.edges, _OF_DRAWN_EDGES, {} if is_multiple else {"relation": OWN}),
    )


def _sections(text: str) -> list[_Section]:
    parts = re.split(r"(?m)^[ \t]*\*([A-Za-z]+)(.*)", re.sub(r"(?m)^[ \t]*%.*", "", text))[1:]
    return [
        _Section(name.lower(), heading.strip(), [*filter(None, map(str.strip, body.split("\n")))])
        for name, heading, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def _vertices(lines: list[str], n_nodes: int) -> dict[str, dict[str, Any]]:
    """Return the attributes by number. A vertex without a line has its number as its label."""
    import networkx as nx

    rows, blanks = {}, {}
    for line in lines:
        match: Any = _VERTEX.fullmatch(line)
        number, label, place, shape, rest = match.groups("")
        x, y, z = [*place.split(), "nan", "nan", "nan"][:3]
        label = label if re.fullmatch(_QUOTED, label) else f'"{label or number}"'
        rows[number] = (
            f"{number} {number} {x} {y} {shape or 'nan'} z {z} label {label} {_paired(rest)}"
        )
        blanks[number] = [*"xyz"[len(place.split()) :], *["shape"] * (not shape)]
    if len(rows) < len(lines) or len(rows) > n_nodes:
        raise ValueError(
            f"it declares {n_nodes} vertices, but lists {len(lines)} under {len(rows)} numbers"
        )
    read = nx.parse_pajek([f"*Vertices {len(rows)}", *rows.values()]).nodes
    nodes = {
        number: {
            name: each for name, each in read[number].items() if name not in ("id", *blanks[number])
        }
        for number in rows
    }
    if len(nodes) < n_nodes:
        nodes = {str(number): {"label": str(number)} for number in range(1, n_nodes + 1)} | nodes
    return nodes


def _links(
    section: _Section, numbers: list[str], n_first: int, relations: dict[str, str]
) -> Iterator[Edge]:
    """Yield a section's edges with their relations' numbers, and note any name in `relations`."""
    import networkx as nx

    heading: Any = re.match(r"(?::\s*(\d+)\s*(.*))?", section.heading)
    relation, name = heading.groups("")
    relations[relation] = name.strip("\"'") or relations.get(relation, "")
    is_one_way = section.name.startswith("arcs") or (section.name == "matrix" and not n_first)
    if section.name == "matrix":
        for source, target, weight in _entries(section.lines, numbers, n_first):
            yield source, target, {"weight": weight, "relation": relation, ONE_WAY: is_one_way}
        return
    by_relation: dict[str, list[str]] = {}
    for line in section.lines:  # A line may name its own relation, as in "2: 1 5".
        own = re.match(r"(\d+)\s*:", line)
        by_relation.setdefault(own[1] if own else relation, []).append(
            line[own.end() if own else 0 :]
        )
    for number, lines in by_relation.items():
        if section.name.endswith("list"):
            graph = nx.parse_adjlist([each.strip() for each in lines], create_using=nx.MultiDiGraph)
        else:
            graph = nx.parse_pajek(["*Vertices 0", "*Arcs", *map(_with_weight, lines)])
        for source, target, attributes in graph.edges(data=True):
            yield source, target, attributes | {"relation": number, ONE_WAY: is_one_way}


def _entries(lines: list[str], numbers: list[str], n_first: int) -> Iterator[tuple[Any, ...]]:
    """Yield a matrix's edges. With two modes, its rows are the first and its columns the second."""
    cells = np.array(" ".join(lines).split(), float)
    is_square = len(cells) == len(numbers) ** 2
    rows, columns = (numbers, numbers) if is_square else (numbers[:n_first], numbers[n_first:])
    if len(cells) != len(rows) * len(columns):
        shape = f"{len(rows)} by {len(columns)}" if n_first else f"{len(numbers)} by {len(numbers)}"
        raise ValueError(f"its *Matrix has {len(cells)} entries, but the vertices make it {shape}")
    matrix = cells.reshape(len(rows), len(columns))
    if is_square and n_first and (matrix == matrix.T).all():
        matrix = np.triu(matrix)
    for row, column in np.argwhere(matrix):
        yield rows[row], columns[column], matrix[row, column]


def _with_weight(line: str) -> str:
    """Put the weight of 1 before any parameters, which networkx would otherwise pair wrongly."""
    line = re.sub(rf"^\s*((?:(?:{_QUOTED}|\S+)\s+){{2}})(?!\s|{_NUMBER})", r"\g<1>1 ", line)
    return _paired(line)


def _paired(parameters: str) -> str:
    """Spell times such as [1-5, 8] as a parameter."""
    return re.sub(r"\s\[([-\d*,.\s]*)\]", r' times "\1"', parameters)


def _notes(frame: pd.DataFrame, drawn: str, own: dict[str, Aside]) -> Notes:
    aside = {name: DRAWING for name in frame if re.fullmatch(drawn, name, re.IGNORECASE)}
    return Notes(aside | {"times": _TIMES} | own, list(aside))
