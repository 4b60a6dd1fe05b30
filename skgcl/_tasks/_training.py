"""Training further, on the same trainer as every method."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import nn

from skgcl._runtime import draw_seed, seeded, without_autocast
from skgcl._storage import History
from skgcl._utils.imports import import_pyg
from skgcl._utils.part import is_built_in
from skgcl._utils.random import Redirected
from skgcl._utils.typing import Seed


def train_further(
    model: nn.Module,
    loader: Any,
    max_epochs: int,
    learning_rate: float,
    random_state: Seed,
    weight_decay: float = 0.0,
    callbacks: Sequence[object] = (),
) -> History:
    """Lower the loss that `model` returns for each batch, and return the history."""
    import_pyg()  # Before skorch does.
    from skgcl._training import train

    with (
        torch.inference_mode(False),
        without_autocast(loader.device),
        seeded(draw_seed(random_state), loader.device),
        nullcontext() if all(map(_draws_from_fit, model.modules())) else Redirected(),
    ):
        return train(
            model,
            [lambda batch: batch],
            loader,
            optimizer=torch.optim.AdamW,
            cosine_schedule=True,
            max_epochs=max_epochs,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            callbacks=callbacks,
        )


def _draws_from_fit(module: nn.Module) -> bool:
    is_known = is_built_in(module) or type(module).__module__.startswith("torch.nn.")
    return is_known and not re.search("Dropout|RReLU", type(module).__name__)
