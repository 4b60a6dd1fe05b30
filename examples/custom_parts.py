"""An augmentor and an objective of your own, searched like the built-in ones."""

import torch
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from torch import Tensor
from torch.nn import functional as F

from skgcl import GCL
from skgcl.augment import Augmentor, Compose
from skgcl.data import GraphBatch
from skgcl.evaluation import random_split
from skgcl.objectives import Objective
from skgcl.preprocessing import KNNGraph


class FeatureNoise(Augmentor):
    """Add Gaussian noise to every feature."""

    def __init__(self, scale: float = 0.5) -> None:
        self.scale = scale

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return the noisy view."""
        features = graph.features
        return graph.with_features(features + self.scale * torch.randn_like(features))


class SpectralLoss(Objective):
    """Reward each pair's similarity, and penalise the squared similarity of all pairs."""

    def __init__(self, repulsion: float = 1.0) -> None:
        super().__init__()
        self.repulsion = repulsion

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Return the loss for two views whose rows are paired."""
        first, second = F.normalize(first), F.normalize(second)
        attraction = (first * second).sum(dim=1).mean()
        # The sum over all pairs, from two small matrices instead of a square one.
        squares = ((first.T @ first) * (second.T @ second)).sum() / len(first) ** 2
        return self.repulsion * squares - attraction


pixels, y = load_digits(return_X_y=True)
X = KNNGraph().fit_transform(pixels)

gcl = GCL(
    augmentation=Compose([FeatureNoise(), "ER(0.3)"]),
    objective=SpectralLoss(),
    n_components=64,
    max_epochs=30,
    random_state=0,
)
grid = {"gcl__augmentation__0__scale": [0.2, 1.0], "gcl__objective__repulsion": [1.0, 10.0]}
search = GridSearchCV(make_pipeline(gcl, LogisticRegression()), grid, cv=random_split(X, 2))
search.fit(X, y)
print(f"Validation accuracy {search.best_score_:.3f} with {search.best_params_}")
