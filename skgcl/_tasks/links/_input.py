"""What a link predictor's methods accept as X."""

from numbers import Integral

import pandas as pd

from skgcl._graph import column_as_nodes, holds_nodes
from skgcl._samples import as_input
from skgcl.data import Graph, Nodes, Pairs


def nodes_of_one_graph(X: object) -> Nodes[Graph]:
    """Return the nodes of a graph, or the sources of pairs."""
    match as_input(X):
        case Nodes() as nodes:
            return nodes
        case Pairs() as pairs:
            return pairs.sources
    raise ValueError(f"Links lie within one graph, but X is a {type(X).__name__}. Pass a Graph.")


def as_nodes(X: object, method: str) -> Nodes[Graph]:
    """Return the nodes that a method is to make lists for."""
    if isinstance(X, Pairs):
        raise ValueError(f"{method} takes nodes, but X holds pairs. Pass X.sources.")
    if isinstance(X, str | Integral | list | tuple | set | pd.Index) and not holds_nodes(X):
        raise _no_nodes("X", X)
    return nodes_of_one_graph(X)


def as_basket(basket: object) -> Nodes[Graph]:
    """Return what a visitor has chosen."""
    basket = column_as_nodes(basket) if holds_nodes(basket) else basket
    if not isinstance(basket, Nodes):
        raise _no_nodes("basket", basket)
    return basket


def _no_nodes(name: str, value: object) -> ValueError:
    return ValueError(
        f"{name} is a {type(value).__name__}, but a model stores no graph to look ids up in. Pass "
        "nodes, as in graph.nodes.of_type('product').loc[ids]."
    )


def as_pairs(X: object) -> Pairs:
    """Return the pairs to score."""
    X = column_as_nodes(X) if holds_nodes(X) else X
    if not isinstance(X, Pairs):
        raise ValueError(
            f"X is a {type(X).__name__}, but links are pairs. Pass graph.pairs(sources, targets)."
        )
    return X
