"""The share of some jobs' time that is spent outside torch's operators, which no GPU would shorten.

    python examples/benchmarks/host_share.py [N_NODES ...]

The graphs grow by preferential attachment, and have no features. torch gets one thread, as the rest
has. PYTHONPATH can point at any release that predicts links.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from skgcl import GCL, Graph, LinkPredictor

EDGES_PER_NODE, N_SOURCES = 7, 2000


def measured(work: Callable[..., Any], *arguments: Any) -> str:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        start = time.perf_counter()
        work(*arguments)
        total = time.perf_counter() - start
    operators = [each for each in profile.key_averages() if each.key.startswith("aten::")]
    outside = total - sum(each.self_cpu_time_total for each in operators) / 1e6
    return f"{outside:.1f} s of {total:.1f} s, {outside / total:.0%}"


def jobs(n_nodes: int) -> Iterator[tuple[str, str]]:
    edges = np.array(nx.barabasi_albert_graph(n_nodes, EDGES_PER_NODE, seed=0).edges).T
    graph, embedder = Graph(edges), GCL(device="cpu", random_state=0)
    yield "GCL.fit", measured(embedder.fit, graph)
    yield "transform", measured(embedder.transform, graph)
    graph, links = Graph(edges), LinkPredictor(GCL(n_components=256, device="cpu"), random_state=0)
    yield "LinkPredictor.fit", measured(links.fit, graph)
    yield "the first recommend", measured(links.recommend, graph.nodes[-N_SOURCES:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[40_000], metavar="N_NODES")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        LinkPredictor(max_epochs=1).fit(nx.barabasi_albert_graph(100, 3))  # The imports are done.
        for n_nodes in parser.parse_args().sizes:
            for name, result in jobs(n_nodes):
                print(f"{n_nodes:,} nodes, {name}: {result}", flush=True)


if __name__ == "__main__":
    main()
