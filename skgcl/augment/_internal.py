"""What skgcl's other packages may use of this one, beyond its public names."""

from skgcl._tensors import HostGraph
from skgcl.augment._base import Augmentor
from skgcl.augment._centrality import CENTRALITIES, with_centrality
from skgcl.augment._combine import as_augmentor, split_views, walk
from skgcl.augment._diffusion import Diffusion, PPRDiffusionOrderless


def diffuse(diffusion: Diffusion, graph: HostGraph) -> HostGraph:
    """Return a graph on the host with its diffused edges."""
    return graph.derive(diffusion._key, diffusion._diffuse)


def check_edge_attr(view: Augmentor, are_there: bool) -> None:
    """Raise if a step needs edge attributes that X lacks, or that an earlier step may remove."""
    view._follow_edge_attr(are_there)
