"""graphssl's models, augmentations, losses and trainer, around the common networks.

Its heads and its GIN are larger than skgcl's, so they are replaced. Its GCN has the very layers of
the common one. On nodes, its GraphCL is GRACE.
"""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

from graphssl.config.load import build_model
from graphssl.training.trainer import DINOTrainer
from harness.workloads import Rates, Workload
from torch_geometric.data import Data

from peers.networks import make_encoder, make_head
from peers.training import Training, make_loader, make_optimizer

_MODELS = {"GRACE": "graphcl", "BarlowTwins": "barlow_twins"}
_AUGMENTATIONS = {"ER": "edge_drop", "FM": "feat_mask", "ND": "node_drop"}


def prepare(work: Workload, data: Data | list[Data]) -> Training:
    layout = {"name": "gcn", "hidden_dim": work.width, "num_layers": 1}
    config = {
        "name": _MODELS.get(work.method, work.method),
        "encoder": layout | {"pool": work.on_graphs, "readout": "sum"},
        "proj_dim": work.width,
        "tau": work.tau,
        "ema_tau": work.momentum,
    }
    model = build_model(config, in_channels=1)
    encoder = make_encoder(work, data)
    if work.method == "BGRL":
        model.online_enc, model.online_pred = encoder, make_head(work)
        model.target_enc = make_encoder(work, data).requires_grad_(False)
    elif work.method == "DGI":
        model.encoder = encoder
    else:
        model.encoder, model.projector = encoder, make_head(work)
    model.aug_list = _ViewsInTurn(work.views)
    trainer = DINOTrainer(grad_clip_norm=None)  # The one trainer of all its models.
    loader, optimizer = make_loader(work, data), make_optimizer(work, model)
    return Training(model, encoder, partial(trainer.train_epoch, model, loader, optimizer))


class _ViewsInTurn:
    """Gives each view its own rates: graphssl goes through one list of steps for both."""

    def __init__(self, views: tuple[Rates, ...]) -> None:
        self.views = cycle(views)

    def __iter__(self) -> Iterator[tuple[str, dict[str, float]]]:
        return ((_AUGMENTATIONS[name], {"p": p}) for name, p in next(self.views).items())
