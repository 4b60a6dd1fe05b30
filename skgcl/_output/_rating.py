"""Rating an embedding without labels, by how well it serves made-up tasks."""

import numpy as np
import scipy.linalg
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from skgcl._features import InputEncoding
from skgcl._graph import GraphRecord, has_relations, memoized
from skgcl._output._blocks import CommunityBlock, Source, narrowing
from skgcl._output._scaling import NodeScaler
from skgcl._output._smoothing import Propagation
from skgcl._output._substructures import SubstructureBlock
from skgcl._samples import Embeddable, NodeSamples, Placement, Samples
from skgcl._utils.messages import silenced

_MAX_SAMPLES = 2**11
_WIDTH, _CLUSTERED_WIDTH = 64, 16
_FAR = 6
_N_CLUSTERS = (5, 10, 20, 40)
_PENALTY, _SHRINKAGE = 0.3, 0.05
_N_PARTS, _N_PROBES, _LEAST_IN_PART = 10, 4, 50


def rated(samples: Samples) -> Embeddable:
    """Return the samples that a rating goes by. For pairs, those are their ends."""
    own = samples.embeddable()
    if own.times is not None:  # Each node once, as it stood at the latest date.
        own = own.take(np.unique(own.identities(), return_index=True)[1]).as_of(own.times.max())
    return own.take(np.random.RandomState(0).permutation(len(own))[:_MAX_SAMPLES])


def made_up_tasks(samples: Embeddable, placement: Placement) -> list[np.ndarray]:
    """Return several clusterings of the samples, which no parameter of an estimator affects."""
    if len(samples) < 4:
        return []
    if isinstance(samples, NodeSamples):
        return _tasks_of_nodes(samples.graph, samples.positions, placement)
    return _tasks(samples, placement)


@memoized(lambda positions, placement: positions.tobytes())
def _tasks_of_nodes(
    graph: GraphRecord, positions: np.ndarray, placement: Placement
) -> list[np.ndarray]:
    return _tasks(NodeSamples.on(graph, positions), placement)


def _tasks(samples: Embeddable, placement: Placement) -> list[np.ndarray]:
    with silenced():
        return [task for view in _views(samples, placement) for task in _clusterings(view)]


def skill(rows: np.ndarray, tasks: list[np.ndarray]) -> float:
    """Return the share of a blind guess's errors that ridge probes on a tenth of the rows avoid."""
    rows = rows - rows.mean(axis=0, dtype=np.float64)
    if not tasks or not (length := np.sqrt(np.square(rows).sum(axis=1).mean())):
        return 0.0
    rows = (rows / length).astype(np.float32)
    targets = [np.eye(task.max() + 1, dtype=np.float32)[task] for task in tasks]
    n_parts, errors = np.clip(len(rows) // _LEAST_IN_PART, 2, _N_PARTS), np.zeros((len(tasks), 2))
    for part in range(min(n_parts, _N_PROBES)):
        is_known = np.arange(len(rows)) % n_parts == part
        likeness = rows @ rows[is_known].T
        inverse = scipy.linalg.inv(
            likeness[is_known] + _PENALTY * np.eye(is_known.sum(), dtype="f")
        )
        weights = likeness[~is_known] @ inverse
        for own, task, target in zip(errors, tasks, targets, strict=True):
            shares = target[is_known].mean(axis=0)
            guesses = (weights @ (target[is_known] - shares) + shares).argmax(axis=1)
            own += [(each != task[~is_known]).sum() for each in (guesses, shares.argmax())]
    return float(np.mean((errors[:, 1] - errors[:, 0]) / np.maximum(errors[:, 1], 1)))


def _views(samples: Embeddable, placement: Placement) -> list[np.ndarray]:
    """Describe the samples in ways that disagree, so that a copy of one fails at the others."""
    graph, is_on_nodes = samples.graph, isinstance(samples, NodeSamples)
    structure = "both" if is_on_nodes and not graph.n_features else "degree"
    encoding = InputEncoding.learn(graph, "auto", True, structure, "log", has_relations(graph))
    source = Source(
        samples,
        encoding,
        Propagation(0, None, "sum"),
        _WIDTH if is_on_nodes else _CLUSTERED_WIDTH,
        placement,
    )
    if not is_on_nodes:
        counts = [SubstructureBlock(n_hops=depth, keeps_size=True) for depth in (1, 3)]
        return [block.fit(source).rows(source) for block in counts]
    projection, reaches = narrowing(source, _WIDTH), [0, _FAR] if graph.n_features else [_FAR]
    views = [_even(source.run(Propagation(n_hops, projection, "sum"))) for n_hops in reaches]
    if graph.n_features:
        # The strongest directions of smoothed features are what any untrained encoder copies.
        views = [shared_directions(views[0], each) for each in views]
    return [*views, CommunityBlock(n_hops=_FAR).fit(source).rows(source)]


def shared_directions(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return two views' leading canonical variates, each weighted by its correlation."""
    one, other = map(_whitened, (one, other))
    left, correlations, right = np.linalg.svd(one.T @ other / len(one), full_matrices=False)
    return _even(((one @ left + other @ right.T) * correlations)[:, :_CLUSTERED_WIDTH])


def _whitened(view: np.ndarray) -> np.ndarray:
    centred = view - view.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh(centred.T @ centred / len(view))
    return centred @ directions / np.sqrt(variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-12)


def _even(view: np.ndarray) -> np.ndarray:
    return NodeScaler.learn(view, False).transform(view)


def _clusterings(view: np.ndarray) -> list[np.ndarray]:
    if not view.size or not np.ptp(view, axis=0).any():
        return []
    centred = view - view.mean(axis=0)
    points = centred @ randomized_svd(centred, _CLUSTERED_WIDTH, random_state=0)[2].T
    points = np.round(points / np.abs(points).max(), 3)  # Rounding errors are no clusters.
    most = min(len(np.unique(points, axis=0)), len(points) // 2)
    return [
        KMeans(count, n_init=1, max_iter=20, random_state=count).fit_predict(points)
        for count in sorted({min(each, most) for each in _N_CLUSTERS})
    ]
