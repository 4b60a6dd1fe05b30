"""The speed tables, in Markdown."""

import os
import platform
import re
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import psutil
from tabulate import tabulate

from harness.plan import MOLHIV_EPOCH, OFFERED, Cell, all_cells
from harness.results import Results
from harness.workloads import PUBLISHED_EPOCHS, QUICK_GRACE


def report(results: Results, parts: list[str]) -> str:
    """Return the tables of these parts."""
    sections = {
        "nodes": ("An epoch on one graph", _epochs),
        "graphs": ("An epoch on a collection", _epochs),
        "accuracy": ("GRACE's time to a peer's final accuracy on Cora", _race),
        "infonce": ("Exact InfoNCE, forward and backward", _infonce),
        "reading": ("Reading and packing molhiv for a fit", _reading),
    }
    blocks = []
    for part in parts:
        title, describe = sections[part]
        blocks += [f"## {title}", *describe(results, part)]
    versions = describe_versions("skgcl", "torch", "torch_geometric", "graphssl", "PyGCL")
    return "\n\n".join([*blocks, f"{versions}\n{_hardware()}; threads: {results.threads}"])


def table(rows: list[dict[str, Any]]) -> str:
    """Lay out rows that have the same keys."""
    return tabulate(rows, "keys", "github", disable_numparse=True) if rows else "Not run."


def describe_versions(*packages: str) -> str:
    """List the versions of Python and of these packages."""
    return ", ".join([f"Python {platform.python_version()}", *map(_version, packages)])


def unequal_networks(results: Results) -> list[Cell]:
    """Return the peers' cells whose number of weights differs from skgcl's."""
    weights = {cell: row["weights"] for cell, row in results.items() if "weights" in row}
    return [
        cell
        for cell, count in weights.items()
        if count != weights.get(cell._replace(library="skgcl"), count)
    ]


def _epochs(results: Results, part: str) -> Iterator[str]:
    rows, speedups, measured = [], [], results.measured(part)
    for cell in _our_cells(part):
        peers = [cell._replace(library=peer) for peer in OFFERED]
        if not any(each in results for each in (cell, *peers)):
            continue
        row = {"Method": cell.method, "Data": cell.dataset}
        row |= {each.library: _show(results, each) for each in (cell, *peers)}
        row |= {"Weights": "", "Speed-up": ""}
        times = [measured[peer]["seconds"] for peer in peers if peer in measured]
        if times and cell in measured:
            speedups.append(min(times) / measured[cell]["seconds"])
            are_equal = set(peers).isdisjoint(unequal_networks(results))
            row["Weights"] = f"{measured[cell]['weights']:,.0f}" if are_equal else "UNEQUAL"
            row["Speed-up"] = f"{speedups[-1]:.1f}"
        rows.append(row)
    yield table(rows)
    if speedups:
        yield (
            f"Against the fastest peer, in {len(speedups)} of {len(_our_cells(part))} rows: "
            f"geometric mean {geometric_mean(speedups):.1f}x, minimum {min(speedups):.1f}x."
        )


def _race(results: Results, part: str) -> Iterator[str]:
    rows, measured = [], results.measured(part)

    def add(cell: Cell, label: str, speedup: str = "") -> None:
        row = {"Library": label, "Epochs": cell.variant or PUBLISHED_EPOCHS}
        row["Whole fit"] = _show(results, cell)
        for column, name in (("Validation %", "valid"), ("Test %", "test")):
            row[column] = f"{measured[cell][name]:.2f}" if cell in measured else ""
        rows.append(row | {"Speed-up": speedup})

    fits = [cell for cell in _our_cells(part) if cell in measured]
    peers = [cell for cell in results if cell.part == part and cell.library != "skgcl"]
    for peer in sorted(peers, key=lambda cell: results[cell].get("seconds", float("inf"))):
        add(peer, peer.library)
        if peer not in measured or not fits:
            continue
        if ours := results.first_to_reach(measured[peer]["valid"]):
            speedup = measured[peer]["seconds"] / measured[ours]["seconds"]
            add(ours, f"skgcl, to match {peer.library}", f"{speedup:.1f}")
        else:
            add(fits[-1], f"skgcl, short of {peer.library}")
    yield table(rows)
    yield f"The fastest peer comes first. skgcl's parameters: {QUICK_GRACE}."


def _infonce(results: Results, part: str) -> Iterator[str]:
    rows = []
    for cell in filter(results.__contains__, _our_cells(part)):
        row = {"Rows": cell.variant, "Loss": _show(results, cell)}
        rows.append(row | _beside(results[cell], "6 products", results[cell].get("floor_seconds")))
    yield table(rows)


def _reading(results: Results, part: str) -> Iterator[str]:
    rows, epoch = [], results.get(MOLHIV_EPOCH, {}).get("seconds")
    for cell in filter(results.__contains__, _our_cells(part)):
        row = {"From": cell.variant, "Until the first epoch": _show(results, cell)}
        rows.append(row | _beside(results[cell], "An epoch", epoch))
    yield table(rows)


def _beside(figures: dict[str, Any], column: str, seconds: float | None) -> dict[str, str]:
    if seconds is None or "seconds" not in figures:
        return {column: "", "Ratio": ""}
    return {column: f"{seconds:.3g} s", "Ratio": f"{figures['seconds'] / seconds:.2f}"}


def _our_cells(part: str) -> list[Cell]:
    return [cell for cell in all_cells() if (cell.part, cell.library) == (part, "skgcl")]


def _show(results: Results, cell: Cell) -> str:
    if cell.library in OFFERED and cell.method not in OFFERED[cell.library]:
        return "not offered"
    row = results.get(cell, {"status": "not run"})
    return f"{row['seconds']:.3g} s, {row['peak_mb']:.0f} MB" if "seconds" in row else row["status"]


def _version(package: str) -> str:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f"no {package}"


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text() if info.exists() else "")
    memory = psutil.virtual_memory().total / 1e9
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB"
