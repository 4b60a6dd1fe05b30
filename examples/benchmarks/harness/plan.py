"""The cells of the speed tables."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.workloads import ON_NODES, QUICK_EPOCHS

PARTS = ("nodes", "graphs", "accuracy", "infonce", "reading")
OFFERED = {
    "graphssl": {*ON_NODES, "GraphCL"},
    "PyGCL": {*ON_NODES, "GraphCL", "InfoGraph"},
    "PyG": {"DGI"},
}
LIBRARIES = (*OFFERED, "skgcl")


class Cell(NamedTuple):
    """One measurement, which gets a process of its own."""

    part: str
    library: str
    method: str
    dataset: str
    variant: str = ""
    """A number of epochs or rows, or where graphs are read from."""


MOLHIV_EPOCH = Cell("graphs", "skgcl", "GraphCL", "ogbg-molhiv")


def all_cells() -> Iterator[Cell]:
    """Yield every cell, with those that are compared next to each other in time."""
    epochs = [("nodes", name, data) for data in ("Cora", "Computers", "CS") for name in ON_NODES]
    epochs += [("graphs", "GraphCL", "NCI1"), ("graphs", "InfoGraph", "NCI1")]
    for part, method, dataset in [*epochs, ("graphs", "GraphCL", "ogbg-molhiv")]:
        for library in [*_peers_with(method), "skgcl"]:
            yield Cell(part, library, method, dataset)
    for source in ("raw files", "PyG dataset", "list of Data"):
        yield MOLHIV_EPOCH._replace(part="reading", variant=source)
    for peer in _peers_with("GRACE"):
        yield Cell("accuracy", peer, "GRACE", "Cora")
    for n_epochs in QUICK_EPOCHS:
        yield Cell("accuracy", "skgcl", "GRACE", "Cora", str(n_epochs))
    for n_rows in (1024, 4096, 8192):
        yield Cell("infonce", "skgcl", "GRACE", "random", str(n_rows))


def _peers_with(method: str) -> list[str]:
    return [peer for peer, methods in OFFERED.items() if method in methods]
