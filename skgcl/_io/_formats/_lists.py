"""Lines of a node and its neighbours."""

import re

import pandas as pd

from skgcl._io._formats._tables import Tables, as_tables, rows_of


def read_adjacency_list(text: str, bipartite: bool) -> Tables:
    """Read networkx's adjacency list, or a recommender's lines of a user and their items."""
    import networkx as nx

    lines = [each for line in text.split("\n") if (each := line.partition("#")[0].strip())]
    # A space before a line's first tab is a part of a name.
    sep = "\t" if any(re.match(r"[^\t]*\S +\S[^\t]*\t", line) for line in lines) else None
    if any(line.endswith("}") for line in lines):  # networkx's form with a line for each edge.
        graph = nx.parse_multiline_adjlist(iter(lines), delimiter=sep, create_using=nx.DiGraph)
        return as_tables(*rows_of(graph), False)._replace(has_mirrors=True)
    if sep is None:
        lines = [re.sub(r"^(\S+):", r"\1", line.replace(",", " ").strip()) for line in lines]
    graph = nx.parse_adjlist(lines, delimiter=sep, create_using=nx.DiGraph)
    edges = pd.DataFrame(list(graph.edges), columns=["source", "target"])
    heads, others = [line.split(sep)[0] for line in lines], {*edges["target"]}
    # networkx gives every node a line. So it may seem where users and items each count from 0.
    lists_all = others <= {*heads} and (
        others.isdisjoint(edges["source"]) or not all(map(str.isdecimal, graph))
    )
    if bipartite and not lists_all:
        return _with_own_ids(edges, heads)
    return Tables(edges, pd.DataFrame({"node_id": list(graph)}), False)


def read_sif(text: str, bipartite: bool) -> Tables:
    """Read Cytoscape's lines of a node, a relation and any number of other nodes."""
    rows = [line.split("\t" if "\t" in text else None) for line in text.split("\n")]
    rows = [cells for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
    if odd := [row for row in rows if len(row) == 2]:
        raise ValueError(f"the line {odd[0]} has a relation but no second node")
    links = [(row[0], other, row[1]) for row in rows for other in row[2:]]
    edges = pd.DataFrame(links, columns=["source", "target", "interaction"])
    if bipartite:
        targets = {*edges["target"]}
        return _with_own_ids(edges, [row[0] for row in rows if row[1:] or row[0] not in targets])
    ids = dict.fromkeys(node for row in rows for node in (row[0], *row[2:]))
    return Tables(edges, pd.DataFrame({"node_id": list(ids)}), False)


def _with_own_ids(edges: pd.DataFrame, sources: list[str]) -> Tables:
    ids = {"source": sources, "target": edges["target"]}
    nodes = {side: pd.DataFrame({"id": list(dict.fromkeys(each))}) for side, each in ids.items()}
    return Tables(edges, nodes, False)
