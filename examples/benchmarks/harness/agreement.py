"""Whether a device computes what the CPU does."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from skorch.callbacks import Callback
from torch import Tensor

import skgcl
from harness.ours import make_estimator
from harness.workloads import WORKLOADS, Workload
from skgcl.augment import Augmentor, Views
from skgcl.data import GraphBatch

# Relative errors. A gradient gets more room, since rounding puts a few units on the other side of
# an activation's kink. A wrong formula is off by about 1.
_TOLERANCES = {
    "float32": {"loss": 1e-3, "gradients": 2e-2, "transform": 1e-3},
    "tf32": {"loss": 1e-2, "gradients": 0.1},
    "bfloat16": {"loss": 5e-2, "gradients": 0.2},
}
PRECISIONS = tuple(_TOLERANCES)


class Check(NamedTuple):
    """How far a result is from the CPU's in float32."""

    method: str
    precision: str
    quantity: str
    error: float

    @property
    def tolerance(self) -> float:
        """The largest error that passes."""
        return _TOLERANCES[self.precision][self.quantity]

    @property
    def passed(self) -> bool:
        """Whether the error is small enough, which NaN is not."""
        return self.error <= self.tolerance


def check_agreement(graph: skgcl.Graph, collection: Any, device: torch.device) -> Iterator[Check]:
    """Compare a step of each method, and the embeddings of a saved model."""
    for method, work in WORKLOADS.items():
        # On one graph DGI shuffles the features, and each device draws its own random numbers.
        X = collection if work.on_graphs or method == "DGI" else graph
        expected = _one_step(work, X, device="cpu")
        for precision in PRECISIONS if method == "GRACE" else ["float32"]:
            for name, value in _one_step(work, X, device=device, precision=precision).items():
                yield Check(method, precision, name, _relative_error(value, expected[name]))
    for method, X in (("BarlowTwins", graph), ("GraphCL", collection)):
        model = make_estimator(WORKLOADS[method], max_epochs=2, random_state=0).fit(X)
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model.safetensors"))
            moved = skgcl.load(path, device=device)
        embeddings = (torch.tensor(each.transform(X)) for each in (moved, model))
        yield Check(method, "float32", "transform", _relative_error(*embeddings))


def _one_step(work: Workload, X: Any, **overrides: Any) -> dict[str, Tensor]:
    """Take one step on all of X. A seed gives the same initial weights on every device."""
    reader = _GradientReader()
    views = Views(None, _FixedMasks()) if work.views else None
    settings = {"augmentation": views, "batch_size": None, "max_epochs": 1, "random_state": 0}
    model = make_estimator(work, callbacks=[reader], **settings, **overrides).fit(X)
    return {"loss": torch.tensor(model.history_[0]["train_loss"]), "gradients": reader.gradients_}


def _relative_error(actual: Tensor, expected: Tensor) -> float:
    return float((actual.double() - expected.double()).norm() / expected.double().norm())


class _FixedMasks(Augmentor):
    """Removes a third of the edges and of the features, with no random draw."""

    def augment(self, graph: GraphBatch) -> GraphBatch:
        columns = torch.arange(graph.n_features, device=graph.device) % 3 > 0
        # By degree, which a shuffle of the collection leaves as it is.
        degrees = torch.bincount(graph.edge_index[1], minlength=graph.n_nodes)
        edges = degrees[graph.edge_index].sum(dim=0) % 3 > 0
        return graph.with_feature_scale(columns.float()).with_edge_weight(graph.edge_weight * edges)


class _GradientReader(Callback):
    def on_batch_end(self, net: Any, **_: Any) -> None:
        gradients = [each.grad for each in net.module_.parameters() if each.grad is not None]
        self.gradients_ = torch.cat([each.flatten() for each in gradients]).cpu()
