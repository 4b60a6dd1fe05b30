"""Time skgcl beside graphssl, PyGCL and PyG on the CPU, with equal networks, threads and allocator.

    pip install graphssl==0.2.0
    pip install --no-deps PyGCL==0.1.2
    python examples/benchmarks/speed.py --data-home DIR --out speed.csv

The parts:

  nodes     an epoch of five methods on Cora, Computers and CS, with two GCN layers of 256
  graphs    an epoch of GraphCL and InfoGraph on NCI1, and of GraphCL on molhiv
  accuracy  GRACE's whole fit on Cora: a peer's 200 published epochs, against the fewest with which
            skgcl matches its validation accuracy over ten random 10/10/80 splits
  infonce   exact InfoNCE, forward and backward, against its 6 necessary matrix products
  reading   reading and packing molhiv for a fit, against an epoch on it

harness/workloads.py holds the settings. Each cell has a fresh process, and they take turns. A time
is the median of at least two epochs after one of warm-up. Memory is the process's peak resident
size, with its libraries and data. Cells are appended to --out as they finish and are skipped on a
rerun, so `--redo skgcl` times skgcl alone again. Needs Linux or macOS.
"""

import argparse
import os
import signal
import sys
from functools import partial
from pathlib import Path

from harness.isolation import preload, run_isolated
from harness.plan import LIBRARIES, MOLHIV_EPOCH, PARTS, Cell, all_cells
from harness.report import report, unequal_networks
from harness.results import Results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--data-home", help="the folder of the data sets, as for load_dataset")
    add("--out", type=Path, default="speed.csv", help="the file of finished cells")
    for option, choices in {
        "--parts": PARTS,
        "--libraries": LIBRARIES,
        "--methods": sorted({cell.method for cell in all_cells()}),
        "--datasets": sorted({cell.dataset for cell in all_cells()}),
    }.items():
        add(option, nargs="+", choices=choices, default=choices, help="by default, all")
    add("--redo", nargs="+", choices=LIBRARIES, default=(), help="measure their cells again")
    add("--report-only", action="store_true", help="print the tables and measure nothing")
    threads = os.environ.get("OMP_NUM_THREADS") or os.cpu_count()
    add("--threads", type=int, default=threads, help="by default $OMP_NUM_THREADS, or all cores")
    add("--min-seconds", type=float, default=3, help="time epochs for at least this long")
    add("--max-seconds", type=float, default=600, help="give up on a cell after this long")
    add("--max-gigabytes", type=float, default=16, help="give up on a cell at this resident size")
    return parser.parse_args()


def select(arguments: argparse.Namespace) -> list[Cell]:
    return [
        cell
        for cell in all_cells()
        if (cell.part in arguments.parts or (cell == MOLHIV_EPOCH and "reading" in arguments.parts))
        and cell.library in arguments.libraries
        and cell.method in arguments.methods
        and cell.dataset in arguments.datasets
    ]


def is_superfluous(cell: Cell, results: Results) -> bool:
    """Tell whether this is a fit of skgcl with more epochs than it took to match every peer."""
    fits = results.measured("accuracy").items()
    goals = [row["valid"] for each, row in fits if each.library != "skgcl"]
    if (cell.part, cell.library) != ("accuracy", "skgcl") or not goals:
        return False
    enough = results.first_to_reach(max(goals))
    return enough is not None and int(enough.variant) < int(cell.variant)


def measure(cell: Cell, data_home: str | None, min_seconds: float) -> dict[str, float]:
    from harness import measure  # Here, so that the parent process need not import torch.

    return measure.measure(cell, data_home, min_seconds)


def main() -> None:
    arguments = parse_arguments()
    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
    os.environ.pop("SKGCL_KEEP_MEMORY", None)  # It would tune the allocator for skgcl alone.
    # An optimiser imports torch._dynamo on first use, which is no part of a fit's time.
    preload(["skgcl.datasets", "skorch", "torch_geometric.nn", "torch._dynamo"])
    results = Results(arguments.out, arguments.threads)
    cells = [] if arguments.report_only else select(arguments)
    for cell in cells:
        # All at once, so that neither an interruption nor a skipped fit leaves old figures in use.
        if cell.library in arguments.redo and cell in results:
            results.add(cell, {"status": "not run"})
    for cell in cells:
        if results.is_finished(cell) or is_superfluous(cell, results):
            continue
        work = partial(measure, cell, arguments.data_home, arguments.min_seconds)
        results.add(cell, run_isolated(work, arguments.max_gigabytes, arguments.max_seconds))
        print(*cell, results[cell], file=sys.stderr)
    print(report(results, arguments.parts))
    if unequal := unequal_networks(results):
        sys.exit(f"These networks differ from skgcl's in their number of weights: {unequal}")


if __name__ == "__main__":
    # As Ctrl-C does, this ends the running cell too, which would otherwise go on without limits.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
