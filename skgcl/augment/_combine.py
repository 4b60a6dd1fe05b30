"""Augmentors in sequence, and side by side."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from skgcl._part import Part
from skgcl.augment._base import Augmentor, Identity
from skgcl.augment._parse import parse
from skgcl.data import GraphBatch

AugmentorLike: TypeAlias = Augmentor | str | None


def as_augmentor(augmentation: AugmentorLike) -> Augmentor:
    """Resolve a string, None or an augmentor, and check its parameters."""
    if augmentation is None:
        return Identity()
    if isinstance(augmentation, str):
        steps = parse(augmentation)
        augmentation = steps[0] if len(steps) == 1 else Compose(steps)
    if not isinstance(augmentation, Augmentor):
        raise ValueError(
            f"Expected one augmentation, got {augmentation!r}. Pass a string such as "
            "'ER(0.3)+FM(0.2)', an Augmentor instance or None."
        )
    augmentation._check_params()
    return augmentation


class Compose(Augmentor):
    """Apply augmentors one after another, as ``"+"`` does in a string.

    Parameters
    ----------
    augmentors : list of Augmentor or str
        The steps. A search reaches a step's parameters by its position, as in
        ``augmentation__0__p``.

    Examples
    --------
    >>> from skgcl.augment import Compose, EdgeRemoving, FeatureMasking
    >>> Compose([EdgeRemoving(0.3), FeatureMasking()]).set_params(**{"1__p": 0.5})
    Compose(augmentors=[EdgeRemoving(p=0.3), FeatureMasking(p=0.5)])
    """

    def __init__(self, augmentors: Sequence[AugmentorLike]) -> None:
        self.augmentors = augmentors

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return the view that the last step leaves."""
        for step in self.augmentors:
            graph = as_augmentor(step)(graph)
        return graph

    def _check_params(self) -> None:
        if not isinstance(self.augmentors, list | tuple):
            raise ValueError(f"Compose takes a list of augmentors, got {self.augmentors!r}.")
        for step in self.augmentors:
            as_augmentor(step)

    def _nested_parts(self) -> dict[str, Part]:
        steps = self.augmentors if isinstance(self.augmentors, list | tuple) else []
        return {str(place): step for place, step in enumerate(steps) if isinstance(step, Part)}

    def _set_param(self, name: str, value: Any) -> None:
        if name.isdigit():
            steps = list(self.augmentors)
            steps[int(name)] = value
            name, value = "augmentors", steps
        super()._set_param(name, value)


class Views(Part):
    """Give the two views different augmentations.

    Parameters
    ----------
    first : Augmentor, str or None
        Makes the first view; None leaves the graph as it is.
    second : Augmentor, str or None
        Makes the second view.

    Examples
    --------
    >>> from skgcl import GRACE
    >>> from skgcl.augment import Views
    >>> GRACE(augmentation=Views("ER(0.2)", "FM(0.4)"))
    GRACE(augmentation=Views(first='ER(0.2)', second='FM(0.4)'))
    """

    def __init__(self, first: AugmentorLike, second: AugmentorLike) -> None:
        self.first = first
        self.second = second

    def __call__(self, graph: GraphBatch) -> tuple[GraphBatch, GraphBatch]:
        """Return both views of `graph`."""
        return as_augmentor(self.first)(graph), as_augmentor(self.second)(graph)
