"""Check that a CUDA device agrees with the CPU, then time it against plain PyG, and on whole jobs.

    python examples/benchmarks/gpu.py

The graphs are generated, and only skgcl's own dependencies are needed. The exit status is 1 if the
devices disagree. Without a GPU, `--device cpu --nodes 300` runs the same code.

The networks are those of harness/workloads.py. A time is the median of the epochs after a warm-up,
each waited for. Memory is the peak of torch's allocations on the GPU, data included.
"""

import argparse
import gc
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp
import torch
from harness.agreement import PRECISIONS, check_agreement
from harness.clock import Clock
from harness.jobs import TOLERANCE, jobs, measure
from harness.ours import time_epochs
from harness.report import describe_versions, table
from harness.workloads import WORKLOADS
from peers.data import to_pyg
from peers.textbook import time_textbook_grace

from skgcl import Graph
from skgcl._runtime._device import resolve_device
from skgcl._samples._budget import is_out_of_memory
from skgcl.data import Graphs

TARGET_SPEEDUP = 3
N_FEATURES = 512
MEAN_DEGREE = 10
N_WORDS, WORDS_PER_NODE = 4096, 50
MOLECULE_SIZE = 30
# Enough for several tiles of the loss, and few enough for the CPU to be done in seconds.
MAX_CHECKED_NODES = 10_000

Figures = dict[str, float]
Run = Callable[[Callable[[Clock], Figures]], Figures]


def random_graph(n_nodes: int, n_features: int, mean_degree: int, seed: int = 0) -> Graph:
    rng = np.random.default_rng(seed)
    pairs = np.sort(rng.integers(n_nodes, size=(2, n_nodes * mean_degree // 2)), axis=0)
    edge_index = np.unique(pairs[:, pairs[0] != pairs[1]], axis=1)
    return Graph(edge_index, rng.standard_normal((n_nodes, n_features), dtype=np.float32))


def power_law_graph(n_nodes: int) -> Graph:
    """Make hubs, and sparse features of which a few are set in most nodes."""
    rng = np.random.default_rng(0)

    def by_zipf(count: int, size: int) -> np.ndarray:
        return (count ** rng.random(size)).astype(int) - 1

    n_edges, n_words = n_nodes * MEAN_DEGREE // 2, n_nodes * WORDS_PER_NODE
    pairs = np.sort([rng.integers(n_nodes, size=n_edges), by_zipf(n_nodes, n_edges)], axis=0)
    cells = rng.integers(n_nodes, size=n_words), by_zipf(N_WORDS, n_words)
    words = sp.csr_array((np.ones(n_words, np.float32), cells), (n_nodes, N_WORDS))
    return Graph(np.unique(pairs[:, pairs[0] != pairs[1]], axis=1), words.sign())


def random_collection(n_graphs: int) -> Graphs:
    return Graphs([random_graph(MOLECULE_SIZE, 32, 3, seed) for seed in range(max(n_graphs, 2))])


def run_on(device: torch.device, n_epochs: int, train: Callable[[Clock], Figures]) -> Figures:
    """Return a training's figures, or none if it runs out of memory."""
    if device.type == "cpu":
        return train(Clock(min_laps=n_epochs))
    gc.collect()  # The last fit's tensors may be held by reference cycles.
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats(device)
    wait = partial(torch.cuda.synchronize, device)
    try:
        figures = train(Clock(min_laps=n_epochs, warmup_laps=3, wait_for_device=wait))
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return {}
    return figures | {"peak_mb": torch.cuda.max_memory_allocated(device) / 1e6}


def show(figures: Figures) -> str:
    if not figures:
        return "out of memory"
    memory = f", {figures['peak_mb']:.0f} MB" if "peak_mb" in figures else ""
    return f"{1000 * figures['seconds']:.1f} ms{memory}"


def report_agreement(graph: Graph, device: torch.device) -> bool:
    collection = random_collection(graph.n_nodes // MOLECULE_SIZE)
    checks = list(check_agreement(graph, collection, device))
    rows = [
        {
            "Method": check.method,
            "Precision": check.precision,
            "Quantity": check.quantity,
            "Relative error": f"{check.error:.1e}",
            "Tolerance": f"{check.tolerance:g}",
            "Verdict": "agrees" if check.passed else "DISAGREES",
        }
        for check in checks
    ]
    print(f"\n## Agreement with the CPU, {graph!r}\n\n{table(rows)}", flush=True)
    return all(check.passed for check in checks)


def report_grace(graph: Graph, device: torch.device, run: Run) -> None:
    work, data, rows = WORKLOADS["GRACE"], to_pyg(graph.nodes), []
    for precision in PRECISIONS:
        ours = run(partial(time_epochs, work, graph, device=device, precision=precision))
        plain = run(partial(time_textbook_grace, work, data, device=device, precision=precision))
        verdict = ""
        if ours and plain:
            if ours["weights"] != plain["weights"]:
                sys.exit(f"The networks differ: {ours['weights']} and {plain['weights']} weights.")
            speedup = plain["seconds"] / ours["seconds"]
            verdict = f"{speedup:.2f}, {'met' if speedup >= TARGET_SPEEDUP else 'missed'}"
        row = {"Precision": precision, "skgcl": show(ours), "Plain PyG": show(plain)}
        rows.append(row | {f"Speed-up (target {TARGET_SPEEDUP})": verdict})
    print(f"\n## An epoch of all-pairs GRACE, {graph!r}\n\n{table(rows)}", flush=True)


def report_others(graph: Graph, device: torch.device, run: Run) -> None:
    collection = random_collection(graph.n_nodes // 10)
    cases = {
        f"{name}, {len(collection):,} graphs" if work.on_graphs else name: (work, {})
        for name, work in WORKLOADS.items()
        if name != "GRACE"
    }
    batch_size = min(1024, graph.n_nodes // 2)
    cases[f"GRACE, batch_size={batch_size}"] = WORKLOADS["GRACE"], {"batch_size": batch_size}
    rows = []
    for label, (work, overrides) in cases.items():
        X = collection if work.on_graphs else graph
        figures = run(partial(time_epochs, work, X, device=device, **overrides))
        rows.append({"Method": label, "skgcl": show(figures)})
    print(f"\n## Other epochs, float32\n\n{table(rows)}")


def report_jobs(n_nodes: int, device: torch.device, max_epochs: int | None) -> bool:
    rows = []
    for job in jobs(n_nodes, partial(random_collection, n_nodes // 10), max_epochs):
        seconds, error = measure(job, device)
        verdict = "agrees" if error <= TOLERANCE else "DISAGREES"
        row = {"Job": job.name, "Seconds": f"{seconds:.1f}", "Relative error": f"{error:.1e}"}
        rows.append(row | {"Verdict": verdict})
    print(f"\n## Whole jobs, and their answers beside the CPU's\n\n{table(rows)}")
    return all(row["Verdict"] == "agrees" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--nodes", type=int, default=20_000)
    parser.add_argument("--epochs", type=int, default=10, help="timed epochs of each training")
    parser.add_argument("--job-epochs", type=int, help="shortens the whole jobs")
    arguments = parser.parse_args()
    if arguments.nodes < 10 or arguments.epochs < 1:
        parser.error("--nodes must be at least 10, and --epochs at least 1")
    if arguments.device != "cpu" and not torch.cuda.is_available():
        sys.exit("No CUDA device is available. To try the script, pass --device cpu --nodes 300.")
    try:
        device = resolve_device(arguments.device)
    except ValueError as error:
        sys.exit(str(error))

    name = "CPU" if device.type == "cpu" else torch.cuda.get_device_name(device)
    print(f"{name}; {describe_versions('skgcl', 'torch', 'torch_geometric')}")
    makers = [
        partial(random_graph, n_features=N_FEATURES, mean_degree=MEAN_DEGREE),
        power_law_graph,
    ]
    for make in makers:
        if not report_agreement(make(min(arguments.nodes, MAX_CHECKED_NODES)), device):
            sys.exit(f"{device} disagrees with the CPU, so it is not timed.")
    graph, skewed = (make(arguments.nodes) for make in makers)
    run = partial(run_on, device, arguments.epochs)
    report_grace(graph, device, run)
    report_grace(skewed, device, run)
    report_others(graph, device, run)
    if not report_jobs(arguments.nodes, device, arguments.job_epochs):
        sys.exit(f"{device} disagrees with the CPU in a whole job.")


if __name__ == "__main__":
    main()
