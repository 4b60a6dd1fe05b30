"""GML."""

import re

from skgcl._io._formats._tables import ONE_WAY, Tables, as_tables, rows_of


def read_gml(text: str) -> Tables:
    """Read a graph whose labels are its ids, if they are distinct."""
    import networkx as nx

    # Gephi gives each edge a direction, and networkx would forget the order of undirected ends.
    text = re.sub(r'("[^"]*")|\bdirected(?=\s+[01]\b)', lambda each: each[1] or ONE_WAY, text)
    text = re.sub(r'("[^"]*")|\bNaN\b', lambda each: each[1] or "NAN", text)  # As igraph writes it.
    # Many files repeat an edge without declaring that they may.
    text = re.sub(r'(?m)("[^"]*"|^#.*)|\bgraph\s*\[', _as_multigraph, text)
    graph = nx.parse_gml(text, "id")
    labels = [label for _, label in graph.nodes(data="label")]
    is_named = None not in labels and len({*labels}) == len(labels)
    directed = bool(graph.graph.get(ONE_WAY))
    return as_tables(*rows_of(graph), directed, names=labels if is_named else None)


def _as_multigraph(match: re.Match[str]) -> str:
    return match[1] or f"{match[0]} multigraph 1 directed 1 "
