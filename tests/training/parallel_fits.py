"""The fits that test_data_parallel runs alone, and under torchrun."""

import os
import sys
from pathlib import Path

import torch
from skorch.callbacks import Callback

from skgcl import BGRL, DGI, GCL, GRACE, MVGRL, BarlowTwins, GraphCL, InfoGraph, VICReg
from tests.helpers import communities, quick, small_graphs

# Without random draws inside a step, whose shares would differ between one process and two.
# Batch norm over hidden layers of nodes would count a neighbour that both processes hold twice.
ON_NODES = {"augmentation": None, "batch_size": 21, "fanout": None, "encoder_norm": None}
ON_GRAPHS = {"augmentation": None, "batch_size": 9}
EXACT = {
    "GRACE": (GRACE, ON_NODES),
    "BarlowTwins": (BarlowTwins, ON_NODES),
    "VICReg": (VICReg, ON_NODES | {"n_layers": 1, "encoder_norm": "batch"}),
    "BGRL": (BGRL, ON_NODES),
    "GraphCL on graphs": (GraphCL, ON_GRAPHS),
    "InfoGraph on graphs": (InfoGraph, ON_GRAPHS),
    "MVGRL on graphs": (MVGRL, ON_GRAPHS),
    "GRACE on graphs": (GRACE, ON_GRAPHS),
    "bootstrap on graphs": (GCL, ON_GRAPHS | {"objective": "bootstrap", "mode": "global-local"}),
}


class FirstGradient(Callback):
    def on_grad_computed(self, net, **kwargs):
        if net.step_ == 0:
            weights = [each for each in net.module_.parameters() if each.grad is not None]
            self.gradient_ = torch.cat([each.grad.flatten() for each in weights])


class Crash(Callback):
    def on_epoch_end(self, net, **kwargs):
        if len(net.history) == 3:
            raise KeyboardInterrupt


def first_gradient(name, **params):
    method, settings = EXACT[name]
    X = small_graphs(26)[0] if name.endswith("on graphs") else communities(61)
    quick(method, callbacks=[spy := FirstGradient()], max_epochs=1, **settings | params).fit(X)
    return spy.gradient_


def main(folder):
    rank, graph = int(os.environ["RANK"]), communities()
    results = {name: first_gradient(name, data_parallel=True) for name in EXACT}
    shared = {"data_parallel": True, "batch_size": 20, "max_epochs": 4}
    for method in (DGI, GRACE, MVGRL, BGRL):
        model = quick(method, random_state=None, **shared)
        results["embedding", method.__name__] = torch.tensor(model.fit_transform(graph))
    results["unbroken"] = torch.tensor(quick(BGRL, **shared).fit_transform(graph))
    try:
        quick(BGRL, checkpoint=folder / f"disk {rank}", callbacks=[Crash()], **shared).fit(graph)
    except KeyboardInterrupt:
        resumed = quick(BGRL, checkpoint=folder / f"disk {rank}", **shared)
        results["resumed"] = torch.tensor(resumed.fit_transform(graph))
    try:
        quick(GRACE, **shared).fit(communities(seed=rank))
    except ValueError as error:
        results["other data"] = str(error)
    torch.save(results, folder / f"{rank}.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
