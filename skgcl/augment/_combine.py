"""Augmentors in sequence, and side by side."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from skgcl._utils.part import Part, check_count
from skgcl._utils.random import randperm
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


class Group(Augmentor):
    """Holds a list of augmentors, whose parameters are reached by position."""

    augmentors: Sequence[AugmentorLike]

    def _check_params(self) -> None:
        if not isinstance(self.augmentors, list | tuple):
            raise ValueError(
                f"{type(self).__name__} takes a list of augmentors, got {self.augmentors!r}."
            )
        for step in self.augmentors:
            as_augmentor(step)

    def _follow_edge_attr(self, are_there: bool) -> bool:
        for step in self.augmentors:
            are_there = as_augmentor(step)._follow_edge_attr(are_there)
        return are_there

    def _nested_parts(self) -> dict[str, Part]:
        steps = self.augmentors if isinstance(self.augmentors, list | tuple) else []
        return {str(place): step for place, step in enumerate(steps) if isinstance(step, Part)}

    def _part_named(self, name: str) -> Part | None:
        is_step = name.isdigit() and int(name) < len(self.augmentors)
        if is_step and isinstance(step := self.augmentors[int(name)], str):
            self._set_param(name, as_augmentor(step))
        return super()._part_named(name)

    def _set_param(self, name: str, value: Any) -> None:
        if name.isdigit():
            steps = list(self.augmentors)
            steps[int(name)] = value
            name, value = "augmentors", steps
        super()._set_param(name, value)


class Compose(Group):
    """Apply augmentors one after another, as ``"+"`` does in a string.

    Parameters
    ----------
    augmentors : list of Augmentor or str
        The steps. A search reaches a step's parameters by its position, as in
        ``augmentation__0__p``.

    Examples
    --------
    >>> from skgcl.augment import Compose, EdgeAdding, NodeDropping
    >>> Compose([EdgeAdding(0.3), NodeDropping()]).set_params(**{"1__p": 0.5})
    Compose(augmentors=[EdgeAdding(p=0.3), NodeDropping(p=0.5)])
    """

    def __init__(self, augmentors: Sequence[AugmentorLike]) -> None:
        self.augmentors = augmentors

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return the view that the last step leaves."""
        for step in self.augmentors:
            graph = as_augmentor(step)(graph)
        return graph


class RandomChoice(Group):
    """Apply a few augmentors of a list, chosen anew for each view.

    Parameters
    ----------
    augmentors : list of Augmentor or str
        The candidates, reached by position as in :class:`Compose`.
    n_choices : int, default=1
        How many different ones are applied, in the order of the list.
    """

    def __init__(self, augmentors: Sequence[AugmentorLike], n_choices: int = 1) -> None:
        self.augmentors = augmentors
        self.n_choices = n_choices

    def _check_params(self) -> None:
        super()._check_params()
        check_count("RandomChoice's n_choices", self.n_choices)
        self._check_range("n_choices", 1, len(self.augmentors))

    def _follow_edge_attr(self, are_there: bool) -> bool:
        if self.n_choices > 1:  # Any step may then come after any earlier one.
            return super()._follow_edge_attr(are_there)
        outcomes = [as_augmentor(step)._follow_edge_attr(are_there) for step in self.augmentors]
        return all(outcomes)

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return the view that the chosen steps leave."""
        chosen = randperm(len(self.augmentors), "cpu")[: self.n_choices].tolist()
        return Compose([self.augmentors[place] for place in sorted(chosen)])(graph)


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

    def _part_named(self, name: str) -> Part | None:
        if isinstance(view := self.get_params(deep=False).get(name), str):
            self._set_param(name, as_augmentor(view))
        return super()._part_named(name)

    def __call__(self, graph: GraphBatch) -> tuple[GraphBatch, GraphBatch]:
        """Return both views of `graph`."""
        return as_augmentor(self.first)(graph), as_augmentor(self.second)(graph)


def walk(*augmentors: AugmentorLike) -> Iterator[Augmentor]:
    """Yield every single augmentor inside these."""
    for augmentor in map(as_augmentor, augmentors):
        if isinstance(augmentor, Group):
            yield from walk(*augmentor.augmentors)
        else:
            yield augmentor


def split_views(augmentation: AugmentorLike | Views) -> tuple[Augmentor, Augmentor]:
    """Resolve the ``augmentation`` parameter into each view's augmentor."""
    if isinstance(augmentation, Views):
        return as_augmentor(augmentation.first), as_augmentor(augmentation.second)
    return as_augmentor(augmentation), as_augmentor(augmentation)
