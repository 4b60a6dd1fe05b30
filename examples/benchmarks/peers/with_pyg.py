"""PyG's ``DeepGraphInfomax``."""

import torch
from harness.workloads import Workload
from torch_geometric.data import Data
from torch_geometric.nn import DeepGraphInfomax

from peers.networks import make_encoder
from peers.training import Training, plain_loop


def prepare(work: Workload, data: Data) -> Training:
    model = DeepGraphInfomax(
        work.width,
        make_encoder(work, data),
        summary=lambda nodes, *_: nodes.mean(dim=0).sigmoid(),
        corruption=lambda x, edge_index: (x[torch.randperm(len(x))], edge_index),
    )
    return plain_loop(work, data, model, lambda one: model.loss(*model(one.x, one.edge_index)))
