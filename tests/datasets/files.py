"""Tiny data sets in the real formats."""

import numpy as np
import pandas as pd

TU = {
    "A": [[1, 2], [2, 1], [2, 1], [3, 3], [5, 4], [4, 5], [6, 7], [7, 6]],
    "graph_indicator": [1, 1, 1, 2, 2, 3, 3],
    "graph_labels": [1, -1, 1],
    "node_labels": [1, 2, 1, 4, 1, 2, 2],
    "node_attributes": np.arange(14).reshape(7, 2) / 4,
    "edge_labels": [0, 0, 0, 0, 1, 1, 0, 0],
}


def write_table(path, rows, header=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_csv(path, header=header, index=False)


def write_tu(folder, name, **changes):
    for part, rows in (TU | changes).items():
        write_table(folder / f"{name}_{part}.txt", rows)


def write_ogb(folder, split, parts, **tables):
    for name, rows in tables.items():
        write_table(folder / "raw" / f"{name.replace('_', '-')}.csv.gz", rows)
    for name, rows in zip(("train", "valid", "test"), parts, strict=True):
        write_table(folder / "split" / split / f"{name}.csv.gz", rows)


def write_arxiv(folder):
    write_ogb(
        folder,
        "time",
        [[0, 3], [1], [2]],
        edge=[[0, 1], [1, 0], [3, 1]],
        num_node_list=[4],
        num_edge_list=[3],
        node_feat=np.arange(8).reshape(4, 2) / 8,
        node_label=[0, 39, 2, 2],
    )


def write_molecules(folder, labels):
    """Write chains of 1 to 4 atoms, one for each row of labels."""
    rng = np.random.default_rng(0)
    sizes = 1 + np.arange(len(labels)) % 4
    write_ogb(
        folder,
        "scaffold",
        np.array_split(np.arange(len(labels)), 3),
        edge=[[atom, atom + 1] for size in sizes for atom in range(size - 1)],
        num_node_list=sizes,
        num_edge_list=sizes - 1,
        node_feat=rng.integers(3, size=(sizes.sum(), 9)),
        edge_feat=rng.integers(2, size=((sizes - 1).sum(), 3)),
        graph_label=labels,
    )
