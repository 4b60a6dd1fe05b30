"""Time and memory of Graph.from_csv on random edge lists of growing size.

Each file is read in a fresh process. Memory is the peak beyond that of the imports.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

EDGES_PER_NODE = 10


def write_edges(path: Path, n_edges: int, prefix: str) -> None:
    numbers = np.random.default_rng(0).integers(n_edges // EDGES_PER_NODE, size=(2, n_edges))
    ends = [
        compute.binary_join_element_wise(prefix, pa.array(n).cast(pa.string()), "") for n in numbers
    ]
    csv.write_csv(
        pa.table(ends, ["source", "target"]), path, csv.WriteOptions(quoting_style="none")
    )


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(path: Path) -> tuple[float, float]:
    from skgcl import Graph

    before, start = peak_megabytes(), time.perf_counter()
    Graph.from_csv(path)
    return time.perf_counter() - start, peak_megabytes() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, nargs="+", default=[1_000_000, 10_000_000])
    sizes = parser.parse_args().edges
    print("| Ids | Edges | File, MB | Seconds | Peak memory, MB |\n|---|---|---|---|---|")
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with processes, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for kind, prefix in [("integers", ""), ("text", "user-")]:
            for n_edges in sizes:
                processes.apply(write_edges, (path, n_edges, prefix))
                seconds, memory = processes.apply(measure, (path,))
                size = path.stat().st_size / 1e6
                print(f"| {kind} | {n_edges:,} | {size:.0f} | {seconds:.1f} | {memory:,.0f} |")


if __name__ == "__main__":
    main()
