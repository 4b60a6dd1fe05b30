"""PyGCL's augmentors, contrast models and losses, around the common networks.

PyGCL leaves the networks and the loop to a script for each method, and these are such scripts.
"""

import warnings

import torch
from harness.workloads import Rates, Workload
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import global_add_pool

from peers.networks import make_encoder, make_head
from peers.stand_ins import import_pygcl
from peers.training import Training, plain_loop

GCL = import_pygcl()
warnings.filterwarnings("ignore", "'dropout_adj' is deprecated")

_AUGMENTORS = {
    "ER": GCL.augmentors.EdgeRemoving,
    "FM": GCL.augmentors.FeatureMasking,
    "ND": GCL.augmentors.NodeDropping,
}
View = tuple[Tensor, Tensor, Tensor | None]


def prepare(work: Workload, data: Data | list[Data]) -> Training:
    scripts = {"GRACE": _GRACE, "DGI": _DGI, "BGRL": _BGRL, "GraphCL": _GraphCL}
    scripts |= {"BarlowTwins": _WithinEmbed, "VICReg": _WithinEmbed, "InfoGraph": _InfoGraph}
    model = scripts[work.method](work, data)
    return plain_loop(work, data, model, model, model.after_step)


def _augmentor(rates: Rates) -> object:
    return GCL.augmentors.Compose([_AUGMENTORS[name](p) for name, p in rates.items()])


class _Script(nn.Module):
    """Maps a batch to its loss."""

    def __init__(self, work: Workload, data: Data | list[Data]) -> None:
        super().__init__()
        self.work = work
        self.encoder, self.head = make_encoder(work, data), make_head(work)
        self.augmentors = [_augmentor(rates) for rates in work.views]
        self.contrast = self.make_contrast()

    def make_contrast(self) -> nn.Module:
        raise NotImplementedError

    def views(self, data: Data) -> list[View]:
        # Edge attributes travel in the place of weights, and are dropped with their edges.
        return [augment(data.x, data.edge_index, data.edge_attr) for augment in self.augmentors]

    def after_step(self) -> None:
        pass


class _GRACE(_Script):
    def make_contrast(self) -> nn.Module:
        loss = GCL.losses.InfoNCE(self.work.tau)
        return GCL.models.DualBranchContrast(loss, "L2L", intraview_negs=True)

    def forward(self, data: Data) -> Tensor:
        return self.contrast(*(self.head(self.encoder(*view)) for view in self.views(data)))


class _WithinEmbed(_GRACE):
    def make_contrast(self) -> nn.Module:
        return GCL.models.WithinEmbedContrast(getattr(GCL.losses, self.work.method)())


class _DGI(_Script):
    def make_contrast(self) -> nn.Module:
        return GCL.models.SingleBranchContrast(GCL.losses.JSD(), "G2L")

    def forward(self, data: Data) -> Tensor:
        real = self.encoder(data.x, data.edge_index)
        false = self.encoder(data.x[torch.randperm(data.num_nodes)], data.edge_index)
        return self.contrast(h=real, g=self.head(real.mean(0, keepdim=True).sigmoid()), hn=false)


class _BGRL(_Script):
    def __init__(self, work: Workload, data: Data) -> None:
        super().__init__(work, data)
        self.target = make_encoder(work, data).requires_grad_(False)

    def make_contrast(self) -> nn.Module:
        return GCL.models.BootstrapContrast(GCL.losses.BootstrapLatent(), "L2L")

    def forward(self, data: Data) -> Tensor:
        views = self.views(data)
        predictions = [self.head(self.encoder(*view)) for view in views]
        return self.contrast(*predictions, *(self.target(*view) for view in views))

    @torch.no_grad()
    def after_step(self) -> None:
        for target, online in zip(self.target.parameters(), self.encoder.parameters(), strict=True):
            target.lerp_(online, 1 - self.work.momentum)


class _GraphCL(_Script):
    def make_contrast(self) -> nn.Module:
        return GCL.models.DualBranchContrast(GCL.losses.InfoNCE(self.work.tau), "G2G")

    def forward(self, data: Data) -> Tensor:
        nodes = [self.encoder(x, edges, data.batch, attr) for x, edges, attr in self.views(data)]
        first, second = (self.head(global_add_pool(each, data.batch)) for each in nodes)
        return self.contrast(g1=first, g2=second)


class _InfoGraph(_DGI):
    def __init__(self, work: Workload, data: list[Data]) -> None:
        super().__init__(work, data)
        self.graph_head = make_head(work)

    def forward(self, data: Data) -> Tensor:
        nodes = self.encoder(data.x, data.edge_index, data.batch, data.edge_attr)
        graphs = self.graph_head(global_add_pool(nodes, data.batch))
        return self.contrast(h=self.head(nodes), g=graphs, batch=data.batch)
