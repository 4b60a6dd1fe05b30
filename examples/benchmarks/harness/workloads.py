"""The networks and training settings that every library is given."""

from dataclasses import dataclass, replace

Rates = dict[str, float]
"""One view's augmentations, by skgcl's abbreviations."""


@dataclass(frozen=True, kw_only=True)
class Workload:
    """One method's training, spelt out so that no library's defaults play a part."""

    method: str
    views: tuple[Rates, ...] = ()
    widths: tuple[int, ...] = (256, 256)
    activation: str = "prelu"
    batch_norm: bool = True
    batch_size: int | None = None
    tau: float = 0.5
    predictor_dim: int = 128
    momentum: float = 0.99
    optimizer: str = "Adam"
    learning_rate: float = 1e-3
    weight_decay: float = 1e-5

    @property
    def on_graphs(self) -> bool:
        """Whether a sample is a graph. Then the layers are GINs, and their outputs are joined."""
        return self.batch_size is not None

    @property
    def width(self) -> int:
        """The width of the embedding."""
        return sum(self.widths) if self.on_graphs else self.widths[-1]


_TWO_VIEWS = ({"ER": 0.3, "FM": 0.3},) * 2
ON_NODES = {
    "GRACE": Workload(method="GRACE", views=_TWO_VIEWS),
    "DGI": Workload(method="DGI"),
    "BGRL": Workload(method="BGRL", views=_TWO_VIEWS, optimizer="AdamW"),
    "BarlowTwins": Workload(method="BarlowTwins", views=_TWO_VIEWS, optimizer="AdamW"),
    "VICReg": Workload(method="VICReg", views=_TWO_VIEWS, optimizer="AdamW"),
}

# The encoder and batch size of both papers.
_INFOGRAPH = Workload(method="InfoGraph", widths=(32, 32, 32), activation="relu", batch_size=128)
ON_GRAPHS = {
    "GraphCL": replace(_INFOGRAPH, method="GraphCL", views=({}, {"ND": 0.1}), tau=0.2),
    "InfoGraph": _INFOGRAPH,
}
WORKLOADS = ON_NODES | ON_GRAPHS

# The race to an accuracy on Cora. The peers follow the GRACE authors' configuration...
PUBLISHED_EPOCHS = 200
PUBLISHED_GRACE = Workload(
    method="GRACE",
    views=({"ER": 0.2, "FM": 0.3}, {"ER": 0.4, "FM": 0.4}),
    widths=(256, 128),
    activation="relu",
    batch_norm=False,
    tau=0.4,
    learning_rate=5e-4,
)
# ...and skgcl has these parameters, with the first of these epoch counts that does as well on
# validation nodes.
QUICK_GRACE = {"n_components": 256, "n_negatives": 511, "encoder_norm": "batch"}
QUICK_EPOCHS = (5, 10, 20, 30, 50, 80, 120, 200)
