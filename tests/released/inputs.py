"""The inputs behind the released files. One of each size holds the smaller ones where it can."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl import Graph
from skgcl.evaluation import split_edges
from tests.helpers import payments, ring, shop_tables
from tests.model_files.cases import dated, numbers, wheel


def nodes(size):
    return Graph(wheel(size).edge_index, numbers(size, 5)).nodes


def smiles(size):
    return [f"{'C' * (1 + n % 5)}{['O', 'N', '=O', 'c1ccccc1'][n % 4]}" for n in range(size)]


def chiral(size):
    return [f"{'C' * (1 + n % 5)}[C{'@' * (1 + n % 2)}H](N)C(=O)O" for n in range(size)]


def table(size):
    return pd.DataFrame(numbers(size, 3), columns=list("abc"))


def bags(size):
    return Graph(ring(size), sp.csr_array(numbers(size, 70) > 0.97))


def codes(size):
    return Graph(wheel(size).edge_index, np.arange(size) % (size // 4), categorical_features=True)


def weighted(size):
    return Graph(ring(size), numbers(size, 5), edge_weight=10 ** (2 * numbers(size, 1)))


def tangle(size):
    """Return edges without a symmetry, which would leave eigenvectors to the solver's choice."""
    later = np.arange(2, size)
    earlier = (np.abs(numbers(size, 2))[2:].T * later).astype(int)
    return pd.DataFrame(
        {"from": [1, *later, *later], "to": [0, *earlier.ravel()]}
    ).drop_duplicates()


def bare(size):
    return Graph.from_pandas(tangle(size))


def shop(size):
    # Without cycles of odd length, eigenvalues would tie in size.
    edges, tables = shop_tables(size)
    friends = tangle(size).set_axis(["source", "target"], axis=1)
    similar = friends.iloc[size // 2 :]
    more = {("user", "knows", "user"): friends, ("item", "is like", "item"): similar}
    return Graph.from_tables(edges | more, tables)


def users(size):
    return shop(size).nodes.of_type("user")


def purchases(size):
    ids = np.arange(size)
    return shop(size).pairs(ids, (3 * ids + 1) % size, edge_type="buys")


def events(size):
    """Return payments that are signed, dated, repeated and of two relations."""
    rows = pd.concat([payments(12), payments(size)[6 * 12 :]])
    rows = rows.assign(fee=np.arange(len(rows)) % 7 / 2, due=rows["when"] + pd.Timedelta(30, "D"))
    return Graph.from_pandas(rows, directed=True, weight="amount", time="when", edge_type="kind")


def wires(size):
    graph = events(size)
    return graph.pairs(graph.nodes, graph.nodes[np.roll(range(graph.n_nodes), 5)], edge_type="wire")


def notes(size):
    """Return a graph with text, dates and a column that is constant only in the larger ones."""
    ids = np.arange(size)
    columns = {
        "note": [f"{['red', 'blue', 'green'][n % 3]} thing of size{n % 4}" for n in ids],
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(ids**2, "D"),
        "score": numbers(size, 1)[:, 0],
        "level": ids % 2 * (size < 15),
    }
    edges = tangle(size).assign(since=lambda rows: rows["from"] % 5, open=1)
    return Graph.from_pandas(edges, pd.DataFrame({"id": ids} | columns), text="note")


def pairs(size):
    ids = np.arange(size)
    return Graph(tangle(size).T, numbers(size, 5)).pairs(ids, (5 * ids + 2) % size)


def held_out(size):
    return split_edges(events(size), 0.3, 0.1, by="time").X_test


def dated_pairs(size):
    sources = dated(size)
    return sources.graph.pairs(sources, (5 * np.arange(size) + 2) % size)
