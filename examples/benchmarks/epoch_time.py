"""Time a training epoch of skgcl beside graphssl, in one process and with equal encoders.

    pip install graphssl==0.2.0
    python examples/benchmarks/epoch_time.py --data-home DIR

Both train two GCN layers of 256 with batch norm and PReLU on all of Cora, with the same
augmentation rates, and GRACE on all pairs. graphssl runs twice: with its own heads, and with heads
swapped for the ones that skgcl uses, so that the whole network is equal. The libraries take turns,
and each figure is the median over all rounds.
"""

import argparse
import os
import time
from pathlib import Path
from statistics import median

import pandas as pd
import torch
from graphssl.config.load import build_model
from skorch.callbacks import Callback
from torch import nn
from torch_geometric.data import Data
from torch_geometric.datasets import Planetoid

from skgcl import BGRL, DGI, GRACE, BarlowTwins, Graph, VICReg

WIDTH = 256
RATE = 0.3
WARMUP_EPOCHS = 3

# Each method's name in graphssl, whose node-level GraphCL is GRACE, and its own settings here.
METHODS = {
    GRACE: ("graphcl", {"n_negatives": None, "tau": 0.5}),
    DGI: ("dgi", {"augmentation": None, "patience": None}),
    BGRL: ("bgrl", {}),
    BarlowTwins: ("barlow_twins", {}),
    VICReg: ("vicreg", {}),
}


def time_skgcl(method: type, graph: Graph, epochs: int, device: str) -> list[float]:
    settings = {
        "n_components": WIDTH,
        "n_layers": 2,
        "activation": "prelu",
        "encoder_norm": "batch",
        "augmentation": f"ER({RATE})+FM({RATE})",
        "max_epochs": WARMUP_EPOCHS + epochs,
        "device": device,
    }
    # Without a random_state no fit is reused. A callback makes each epoch wait for its loss, as
    # the peer's does.
    model = method(**settings | METHODS[method][1], callbacks=[Callback()]).fit(graph)
    return model.history_[WARMUP_EPOCHS:, "dur"]


def build_peer(name: str, n_features: int, equal_heads: bool) -> nn.Module:
    config = {
        "name": name,
        "encoder": {"name": "gcn", "hidden_dim": WIDTH, "num_layers": 2, "pool": False},
    }
    if name != "dgi":
        config["augment"] = [{"name": "edge_drop", "p": RATE}, {"name": "feat_mask", "p": RATE}]
    if name in ("graphcl", "barlow_twins", "vicreg"):
        config["proj_dim"] = WIDTH
    if name == "bgrl" and equal_heads:
        config |= {"pred_activation": "prelu", "pred_hidden": BGRL().predictor_dim}
    model = build_model(config, in_channels=n_features)
    if name == "barlow_twins":  # As in the paper and in skgcl, the last layer is linear.
        model.encoder.norms[-1] = model.encoder.acts[-1] = nn.Identity()
    if equal_heads and hasattr(model, "projector"):
        model.projector = {
            "graphcl": two_layers(nn.ELU()),
            "barlow_twins": nn.Identity(),
            "vicreg": two_layers(nn.BatchNorm1d(WIDTH), nn.ReLU()),
        }[name]
    return model


def two_layers(*between: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), *between, nn.Linear(WIDTH, WIDTH))


def time_peer(name: str, data: Data, epochs: int, equal_heads: bool) -> list[float]:
    model = build_peer(name, data.num_features, equal_heads).to(data.x.device)
    optimizer = torch.optim.Adam(model.student_parameters())
    durations = []
    for _ in range(WARMUP_EPOCHS + epochs):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = model.compute_loss(data)
        loss.backward()
        optimizer.step()
        model.post_step()
        loss.item()
        durations.append(time.perf_counter() - start)
    return durations[WARMUP_EPOCHS:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data-home", type=Path, default=os.environ.get("SKGCL_DATA", "data"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=8, help="timed epochs in each round")
    arguments = parser.parse_args()

    cora = Planetoid(arguments.data_home / "Planetoid", "Cora")[0]
    graph = Graph.from_pyg(cora)
    data = Data(x=cora.x, edge_index=cora.edge_index).to(arguments.device)
    rows = {}
    for method, (name, _) in METHODS.items():
        ours, own_heads, equal_heads = [], [], []
        for _ in range(arguments.rounds):
            ours += time_skgcl(method, graph, arguments.epochs, arguments.device)
            own_heads += time_peer(name, data, arguments.epochs, equal_heads=False)
            equal_heads += time_peer(name, data, arguments.epochs, equal_heads=True)
        rows[method.__name__] = {
            "skgcl ms": 1000 * median(ours),
            "graphssl ms": 1000 * median(own_heads),
            "speed-up": median(own_heads) / median(ours),
            "equal heads ms": 1000 * median(equal_heads),
            "equal heads speed-up": median(equal_heads) / median(ours),
        }
    print(f"torch {torch.__version__}, {arguments.device}, {torch.get_num_threads()} threads")
    print(pd.DataFrame(rows).T.round(1).to_string())


if __name__ == "__main__":
    main()
