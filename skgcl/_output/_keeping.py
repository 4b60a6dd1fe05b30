"""The rows of all of a graph's nodes, kept so that asking for some of them again is a look-up."""

import zlib
from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np
import torch

from skgcl._graph import edge_checksum
from skgcl._output._blocks import has_known_layers
from skgcl._output._model import FittedModel
from skgcl._samples import NodeSamples, Placement, Samples, piece_size
from skgcl._tensors import Sampler
from skgcl.data import Graph
from skgcl.exceptions import DivergenceError
from skgcl.nn._internal import reach

# From one part in this many, the nodes within reach cost about as much as all.
_FAR = 8
# For each model, one graph's rows and a checksum of the weights. They end with either.
_KEPT: WeakKeyDictionary[FittedModel, WeakKeyDictionary[Graph, tuple[int, np.ndarray]]]
_KEPT = WeakKeyDictionary()


def recall(fitted: FittedModel, samples: Samples) -> np.ndarray | None:
    """Return the samples' rows, if their graph's are kept and the weights are as they were."""
    if type(samples) is not NodeSamples or fitted not in _KEPT:
        return None
    kept = _KEPT[fitted].get(samples.graph)
    if kept is None or kept[0] != _checksum(fitted):
        return None
    return kept[1].take(samples.nodes.positions, 0)


def embed_and_keep(
    fitted: FittedModel, samples: Samples, placement: Placement, max_bytes: float
) -> np.ndarray:
    """Return the samples' rows. If all nodes' cost little more, compute those, and keep them."""
    graph = samples.graph
    if (
        type(samples) is NodeSamples
        and 4 * fitted.width * graph.n_nodes <= max_bytes
        and has_known_layers(fitted.encoder)
        and _is_worth_all(fitted, samples, placement)
    ):
        _KEPT[fitted] = WeakKeyDictionary()
        with suppress(DivergenceError):  # It may lie with nodes that were not asked for.
            rows = fitted.embed(NodeSamples.of(graph.nodes), placement)
            _KEPT[fitted] = WeakKeyDictionary({graph: (_checksum(fitted), rows)})
            return rows.take(samples.nodes.positions, 0)
    return fitted.embed(samples, placement)


def _is_worth_all(fitted: FittedModel, samples: NodeSamples, placement: Placement) -> bool:
    graph, nodes = samples.graph, samples.nodes.positions
    if 2 * len(nodes) >= graph.n_nodes:
        return True
    if fitted.edge_checksum not in (None, edge_checksum(graph)):
        return False  # A graph that is built to serve a few new nodes is not asked twice.
    if piece_size(fitted.encoder, graph, fitted.width, len(nodes), placement.budget) is None:
        return True
    n_hops = sum(map(reach, fitted.encoder.modules())) + getattr(fitted.encoder, "n_hops", 0)
    sampler, nodes = Sampler(fitted.encoding.weighted(graph)._incoming), np.unique(nodes)
    for _ in range(n_hops + max(getattr(block, "n_hops", 0) for block in fitted.blocks)):
        if _FAR * len(nodes := sampler.with_neighbors(nodes)) >= graph.n_nodes:
            return True
    return False


def _checksum(fitted: FittedModel) -> int:
    """Notice a change to ``encoder_``, which is the user's to train further."""
    checksum = 0
    for weights in fitted.encoder.state_dict().values():
        checksum = zlib.crc32(weights.cpu().flatten().view(torch.uint8).numpy().data, checksum)
    return checksum
