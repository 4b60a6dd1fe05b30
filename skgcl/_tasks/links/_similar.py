"""How alike two nodes of one type are."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from skgcl._estimators import Embedder
from skgcl._graph import GraphRecord
from skgcl._tasks.links._filters import unit_columns
from skgcl._tasks.links._link_types import links_only
from skgcl._tasks.links._ranking import BlockScores
from skgcl._tasks.links._walk import Walk
from skgcl._utils.cache import size_in_bytes


class Likeness(NamedTuple):
    """The cosines of two nodes' embeddings, of their links, and of their own columns."""

    cosines: list[Walk]

    @classmethod
    def of(cls, embedder: Embedder, graph: GraphRecord, nodes: np.ndarray) -> Self:
        """Gather those that apply to the nodes of a type."""
        incoming = (links_only(graph).incoming > 0).astype(np.float32)
        links = sp.hstack([incoming, incoming.T], "csr") if graph.is_directed else incoming
        # A partner who has links to everything says little about any two.
        links = links[nodes] @ sp.diags_array(np.maximum(links.sum(axis=0), 1) ** -0.25)
        parts = [normalize(embedder.all_rows(graph)[nodes], copy=False), normalize(links)]
        if (columns := embedder.columns(graph, nodes)) is not None:
            parts.append(unit_columns(columns))
        return cls([Walk([each], each) for each in parts])

    @property
    def nbytes(self) -> int:
        """The size of the matrices, each of which stands at both ends of its walk."""
        return size_in_bytes([each.last for each in self.cosines])

    def block_scores(self, targets: np.ndarray | None) -> BlockScores:
        """Return what gives their mean for some nodes, with all others or with some."""

        def score(nodes: np.ndarray) -> Tensor:
            cosines = torch.stack([each.between(nodes, targets) for each in self.cosines])
            return cosines.mean(dim=0).T.contiguous()

        return score
