"""GRACE as one would write it with PyG alone: ``GCNConv``, and InfoNCE on N x N matrices."""

import torch
from harness.clock import Clock
from harness.ours import count_weights
from harness.workloads import Rates, Workload
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.data import Data
from torch_geometric.utils import dropout_edge, mask_feature

from peers.networks import make_encoder, make_head
from peers.training import plain_loop


def time_textbook_grace(
    work: Workload, data: Data, clock: Clock, device: torch.device, precision: str
) -> dict[str, float]:
    """Time its epochs. As in skgcl, `precision` is the networks', and the loss is in float32."""
    in_networks = "high" if precision == "tf32" and device.type == "cuda" else "highest"
    model = nn.ModuleDict({"encoder": make_encoder(work, data), "head": make_head(work)}).to(device)

    def project(graph: Data, rates: Rates) -> Tensor:
        x, edge_index = mask_feature(graph.x, rates["FM"])[0], graph.edge_index
        return model.head(model.encoder(x, dropout_edge(edge_index, rates["ER"])[0]))

    def compute_loss(graph: Data) -> Tensor:
        torch.set_float32_matmul_precision(in_networks)
        with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"):
            views = torch.stack([project(graph, rates) for rates in work.views]).float()
        torch.set_float32_matmul_precision("highest")
        # The hook runs when the backward pass leaves the loss.
        views.register_hook(lambda _: torch.set_float32_matmul_precision(in_networks))
        return infonce(*views, work.tau)

    training = plain_loop(work, data.clone().to(device), model, compute_loss)
    before = torch.get_float32_matmul_precision()
    try:
        return clock.repeat(training.epoch) | {"weights": count_weights(model)}
    finally:
        torch.set_float32_matmul_precision(before)


def infonce(first: Tensor, second: Tensor, tau: float) -> Tensor:
    """Return GRACE's loss, from three whole matrices: the one across views serves both ways."""
    first, second = F.normalize(first), F.normalize(second)
    across = (first / tau @ second.T).exp()
    losses = []
    for own, to_other in ((first, across.sum(dim=1)), (second, across.sum(dim=0))):
        within = (own / tau @ own.T).exp()
        total = to_other + within.sum(dim=1) - within.diagonal()
        losses.append(total.log() - across.diagonal().log())
    return torch.cat(losses).mean()
