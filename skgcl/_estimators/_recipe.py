"""An estimator's parameters with every "auto" resolved for the input at hand."""

from dataclasses import dataclass
from typing import Any

from skgcl.augment import Augmentor, Views
from skgcl.augment._combine import AugmentorLike, as_augmentor
from skgcl.contrast._modes import GLOBAL_GLOBAL, LOCAL_LOCAL
from skgcl.nn import Encoder
from skgcl.nn._encoders import ENCODERS

FOR_NODES: dict[str, Any] = {
    "encoder": "gcn",
    "hidden_dim": None,
    "n_layers": 2,
    "activation": "prelu",
    "encoder_norm": None,
    "readout": "mean",
    "augmentation": None,
    "max_epochs": 200,
    "learning_rate": 1e-3,
    "batch_size": None,
}

FOR_GRAPHS: dict[str, Any] = FOR_NODES | {
    "encoder": "gin",
    "n_layers": 3,
    "activation": "relu",
    "encoder_norm": "batch",
    "readout": "sum",
    "max_epochs": 10,
    "batch_size": 128,
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of one fit, and the parts that follow from them."""

    on_collection: bool
    in_dim: int
    n_components: int
    encoder: str
    hidden_dim: int | None
    n_layers: int
    activation: str
    encoder_norm: str | None
    readout: str
    augmentation: AugmentorLike | Views
    max_epochs: int
    learning_rate: float
    batch_size: int | None

    @property
    def sample_mode(self) -> str:
        """The mode that contrasts samples with samples."""
        return GLOBAL_GLOBAL if self.on_collection else LOCAL_LOCAL

    def views(self) -> tuple[Augmentor, Augmentor]:
        """Return each view's augmentor."""
        both = self.augmentation
        first, second = (both.first, both.second) if isinstance(both, Views) else (both, both)
        return as_augmentor(first), as_augmentor(second)

    def new_encoder(self, *, linear_output: bool = False) -> Encoder:
        """Build an untrained encoder. For graphs, every layer adds to the embedding."""
        return ENCODERS[self.encoder](
            self.in_dim,
            self.n_components,
            hidden_dim=self.hidden_dim,
            n_layers=self.n_layers,
            activation=self.activation,
            norm=self.encoder_norm,
            readout=self.readout,
            concatenate=self.on_collection,
            linear_output=linear_output,
        )


def count_negatives(n_negatives: int | str | None) -> int | None:
    """Resolve ``n_negatives``; with its anchor, the automatic sample fills whole tiles."""
    return 1023 if isinstance(n_negatives, str) else n_negatives
