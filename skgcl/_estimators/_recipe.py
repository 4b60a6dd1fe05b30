"""An estimator's parameters with every "auto" resolved for the input at hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch import nn

from skgcl._estimators._own_encoder import adopt
from skgcl.augment import Augmentor, Views
from skgcl.augment._combine import AugmentorLike, as_augmentor
from skgcl.contrast._modes import GLOBAL_GLOBAL, LOCAL_LOCAL
from skgcl.nn import Encoder, MLPHead
from skgcl.nn._encoders import ENCODERS


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of one fit, and the parts that follow from them."""

    on_collection: bool
    in_dim: int
    n_components: int
    edge_dim: int | None
    encoder: str | nn.Module
    hidden_dim: int | None
    n_layers: int
    activation: str
    encoder_norm: str | None
    readout: str
    views: Sequence[Augmentor]
    """Each view's augmentor."""

    @property
    def sample_mode(self) -> str:
        """The mode that contrasts samples with samples."""
        return GLOBAL_GLOBAL if self.on_collection else LOCAL_LOCAL

    def new_encoder(self, *, linear_output: bool = False) -> Encoder:
        """Build an untrained encoder. For graphs, every layer adds to the embedding."""
        if not isinstance(self.encoder, str):
            return adopt(self.encoder, self.in_dim, self.edge_dim, self.n_components, self.readout)
        extra: dict[str, Any] = {"edge_dim": self.edge_dim} if self.encoder == "gine" else {}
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
            **extra,
        )

    def bilinear_head(self) -> nn.Module:
        """Build the head that turns an inner product into DGI's score ``h' W sigmoid(s)``."""
        bilinear = nn.Linear(self.n_components, self.n_components, bias=False)
        nn.init.xavier_uniform_(bilinear.weight)
        return nn.Sequential(nn.Sigmoid(), bilinear)

    def residual_head(self) -> MLPHead:
        """Build the head of InfoGraph and MVGRL, as wide inside as one of the encoder's layers."""
        inner = max(self.n_components // self.n_layers, 32)
        return MLPHead(
            self.n_components, hidden_dim=inner, n_layers=3, activation="prelu", residual=True
        )


def heads_for(mode: str, make: Callable[[], nn.Module]) -> dict[str, Any]:
    """Return a new head for each scale that a mode contrasts, as keyword arguments."""
    return {
        "node_head": None if mode == GLOBAL_GLOBAL else make(),
        "graph_head": None if mode == LOCAL_LOCAL else make(),
    }


def split_views(augmentation: AugmentorLike | Views) -> tuple[Augmentor, Augmentor]:
    """Resolve the ``augmentation`` parameter into each view's augmentor."""
    if isinstance(augmentation, Views):
        return as_augmentor(augmentation.first), as_augmentor(augmentation.second)
    return as_augmentor(augmentation), as_augmentor(augmentation)


def count_negatives(n_negatives: int | str | None) -> int | None:
    """Resolve ``n_negatives``; with its anchor, the automatic sample fills whole tiles."""
    return 1023 if isinstance(n_negatives, str) else n_negatives
