"""What every augmentor is."""

from abc import ABC, abstractmethod
from typing import ClassVar

from skgcl._tensors import check_batch
from skgcl._utils.part import Part
from skgcl.data import GraphBatch


class Augmentor(Part, ABC):
    """The base of all augmentors: store the parameters and write :meth:`augment`.

    Draw random numbers from torch's default generator on ``graph.device``, for which an estimator
    puts its own, seeded one during a fit.

    Examples
    --------
    >>> import torch
    >>> from skgcl.augment import Augmentor
    >>> class FeatureNoise(Augmentor):
    ...     def __init__(self, scale=0.1):
    ...         self.scale = scale
    ...
    ...     def augment(self, graph):
    ...         features = graph.features
    ...         return graph.with_features(features + self.scale * torch.randn_like(features))
    >>> FeatureNoise().set_params(scale=0.5)
    FeatureNoise(scale=0.5)
    """

    # The built-in augmentors by class name and abbreviation, for use in strings.
    _named: ClassVar[dict[str, type["Augmentor"]]] = {}

    def __init_subclass__(cls, abbreviation: str | None = None) -> None:
        super().__init_subclass__()
        if abbreviation is not None:
            Augmentor._named |= {abbreviation: cls, cls.__name__: cls}

    @abstractmethod
    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view of `graph`, leaving `graph` unchanged."""

    def __call__(self, graph: GraphBatch) -> GraphBatch:
        """Check the parameters and return a view of `graph`."""
        check_batch(graph, self)
        self._check_params()
        return self.augment(graph)

    def _follow_edge_attr(self, are_there: bool) -> bool:
        """Tell whether edge attributes are sure to be left, or raise if needed ones may be gone."""
        return are_there


class RateAugmentor(Augmentor):
    """An augmentor that removes or adds a share `p` of something."""

    def __init__(self, p: float = 0.2) -> None:
        self.p = p

    def _check_params(self) -> None:
        self._check_range("p", 0, 1)

    def __call__(self, graph: GraphBatch) -> GraphBatch:
        """Check the parameters and return a view of `graph`, or `graph` itself if `p` is 0."""
        return Identity()(graph) if self.p == 0 else super().__call__(graph)


class Identity(Augmentor, abbreviation="Identity"):
    """Leave the graph as it is."""

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return `graph` itself."""
        return graph
