"""GCA."""

from collections.abc import Sequence
from dataclasses import replace

from skgcl._estimators import Settings
from skgcl._methods._grace import GRACE
from skgcl.augment import Augmentor, Views
from skgcl.augment._internal import CENTRALITIES, walk, with_centrality
from skgcl.base import Defaults, parameter, preset


@preset
class GCA(GRACE):
    """GRACE with augmentations that spare what is central (Zhu et al., 2021).

    Edges between central nodes, and features that are large on them, are removed less often.

    Parameters
    ----------
    centrality : {"degree", "pagerank", "eigenvector"}
        The measure for each ER and FM in `augmentation` that names none of its own.

    References
    ----------
    Zhu et al., "Graph Contrastive Learning with Adaptive Augmentation", WWW 2021.
    """

    centrality: str = parameter("degree", {*CENTRALITIES})

    # Features first, so that both steps take their rates from the original edges.
    for_nodes = replace(GRACE.for_nodes, augmentation=Views("FM(0.3)+ER(0.2)", "FM(0.4)+ER(0.4)"))
    for_graphs = Defaults.on_collection(augmentation="FM(0.1)+ER(0.2)")

    def _views(self, augmentation: str | Augmentor | Views | None) -> Sequence[Augmentor]:
        return [with_centrality(view, self.centrality) for view in super()._views(augmentation)]

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        unused = super()._unused_parameters(settings)
        steps = walk(*super()._views(settings.augmentation))
        if not any(getattr(step, "centrality", "") is None for step in steps):
            unused["centrality"] = "the augmentation has no ER or FM that leaves it open"
        return unused
