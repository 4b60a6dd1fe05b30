"""One run of fine-tuning, and what it learns."""

import copy
import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch

from skgcl._estimators import Auto, Embedder
from skgcl._runtime import draw_seed, seeded, without_autocast
from skgcl._samples import PairSamples, Samples
from skgcl._storage import History, as_stored, record
from skgcl._tasks._training import train_further
from skgcl._tasks.tuning._batches import batches_of, graph_features, rows_of, trainable_encoder
from skgcl._tasks.tuning._calibration import sharpness
from skgcl._tasks.tuning._intervals import Intervals
from skgcl._tasks.tuning._labels import Labels, folds_of, to_validate
from skgcl._tasks.tuning._network import Head, Supervised
from skgcl._tasks.tuning._probe import apply_probe, held_out_numbers
from skgcl._tasks.tuning._share import SHARES, CrossFitted, trusted_share
from skgcl._tasks.tuning._targets import RegressionTargets, Targets
from skgcl._utils.imports import import_pyg
from skgcl._utils.random import Redirected
from skgcl._utils.typing import Seed
from skgcl.nn import Encoder

_STEPS_ON_GRAPHS, _STEPS_ON_NODES = 4000, 400
_MAX_EPOCHS_ON_GRAPHS = 150
_N_CHECKS = 60
_PATIENCE = 20  # In checks.


class Options(NamedTuple):
    """The estimator's parameters of these names."""

    max_epochs: int | Auto
    learning_rate: float | Auto
    validation_fraction: float
    random_state: Seed
    calibrate: bool


@record
@dataclass(eq=False)
class TunedModel:
    """A probe on the frozen embedding, and the network that takes a share of the outputs."""

    kind: str
    targets: Targets
    probe: np.ndarray
    body: Encoder | None = None
    head: Head | None = None
    share: float = 0.0
    history: History | None = None
    tasks: list[str] | None = None
    """The names of the label columns."""
    node_types: list[list[str]] | None = None
    """For each task, the types of node that had labels."""
    axes: list[np.ndarray] | None = None
    """How the probe's rows are joined from the embedding's blocks, if the labels weighed those."""
    factors: np.ndarray | None = None
    """What calibrates each logit, if the network takes a share."""
    intervals: Intervals | None = None

    def rows(self, samples: Samples, embedder: Embedder) -> np.ndarray:
        """Return what the probe reads."""
        return joined_by(embedder, self.axes).embed(samples)

    def outputs(self, samples: Samples, embedder: Embedder, rows: np.ndarray) -> np.ndarray:
        """Return logits or standardised numbers, for samples and their :meth:`rows`."""
        frozen = apply_probe(self.probe, rows)
        if not self.share:
            return frozen
        blended = frozen + self.share * (self.network(samples, embedder) - frozen)
        return blended if self.factors is None else blended * self.factors

    @torch.no_grad()
    def network(self, samples: Samples, embedder: Embedder) -> np.ndarray:
        """Return the network's outputs alone."""
        body: Any = self.body
        head: Any = copy.deepcopy(self.head)
        ends = torch.from_numpy(rows_of(body, samples, embedder))
        with without_autocast(ends.device):
            return head.to("cpu", torch.float64).eval()(ends.double()).numpy()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"history": as_stored(self.history)}


def joined_by(embedder: Embedder, axes: list[np.ndarray] | None) -> Embedder:
    """Return an embedder whose blocks are joined by these axes, or else by their own."""
    return embedder if axes is None else replace(embedder, model=embedder.model.with_axes(axes))


def tune(labels: Labels, targets: Targets, embedder: Embedder, options: Options) -> TunedModel:
    """Fit the probe, train the network, and weigh the two on labels that neither has seen."""
    seed = draw_seed(options.random_state)
    probe, penalties = labels.probe(targets, options.calibrate)
    tuned, blended = TunedModel(labels.samples.kind, targets, probe), None
    is_valid = to_validate(labels, options.validation_fraction, seed)
    if options.max_epochs != 0 and min(is_valid.sum(), (~is_valid).sum()) >= 2:
        outputs = _add_network(tuned, labels, is_valid, embedder, options, seed)
        if tuned.share:
            blended = np.full((len(is_valid), outputs.shape[1]), np.nan)
            blended[is_valid] = outputs
    if isinstance(targets, RegressionTargets):
        guesses = held_out_numbers(*labels[1:4], folds_of(labels, is_valid), penalties)
        tuned.intervals = Intervals.learn(*labels[1:], guesses, blended)
    elif options.calibrate and blended is not None:
        tuned.factors = _factors(blended, labels, is_valid, targets.sizes)
    return tuned


def _add_network(
    tuned: TunedModel,
    labels: Labels,
    is_valid: np.ndarray,
    embedder: Embedder,
    options: Options,
    seed: int,
) -> np.ndarray:
    """Train it and choose its share. Return the validation part's outputs, from the rest alone."""
    targets = tuned.targets
    train, valid = labels.take(np.flatnonzero(~is_valid)), labels.take(np.flatnonzero(is_valid))
    is_on_nodes, placement = labels.samples.kind != "graphs", embedder.placement
    batches = batches_of(train.samples, embedder, train.codes, train.weights)
    with (
        torch.inference_mode(False),
        seeded(seed, placement.device),
        torch.device("cpu"),
        Redirected(),
    ):
        tuned.body, width = trainable_encoder(labels.samples, embedder.model)
        width += graph_features(valid.samples, embedder).shape[1]
        graph, n_ends = labels.samples.graph, 1 + isinstance(labels.samples, PairSamples)
        is_ordered = graph.is_directed or any(one != other for one, _, other in graph.edge_types)
        tuned.head = Head(width, n_ends, sum(targets.sizes), is_ordered)

    def losses(outputs: np.ndarray) -> np.ndarray:
        each = targets.losses(torch.from_numpy(outputs), torch.from_numpy(valid.codes)).numpy()
        return (each * valid.weights).sum(axis=1) / valid.weights.mean()

    n_epochs = options.max_epochs
    if n_epochs == "auto":
        n_steps = (
            _STEPS_ON_NODES
            if is_on_nodes
            else min(_STEPS_ON_GRAPHS, _MAX_EPOCHS_ON_GRAPHS * len(batches))
        )
        n_epochs = math.ceil(n_steps / len(batches))
    rate = (
        (1e-2 if is_on_nodes else 2e-3)
        if options.learning_rate == "auto"
        else options.learning_rate
    )
    import_pyg()  # Before skorch does.
    from skgcl._training import KeepBestAverage

    model = Supervised(tuned.body, tuned.head, targets).requires_grad_()
    checks = CrossFitted(valid.groups, sum(targets.sizes))

    def measure(average: Supervised) -> float:
        trial = replace(tuned, body=average.body, head=average.head)
        checks.add(outputs := trial.network(valid.samples, embedder), each := losses(outputs))
        return each.mean()

    stopping = KeepBestAverage(measure, math.ceil(n_epochs / _N_CHECKS), _PATIENCE)
    tuned.history = train_further(
        model, batches, n_epochs, rate, seed, weight_decay=0.05, callbacks=[stopping]
    )
    model.cpu().eval()

    frozen = apply_probe(train.probe(targets, options.calibrate)[0], valid.rows)
    network = checks.outputs if options.calibrate else tuned.network(valid.samples, embedder)
    change = network - frozen
    trials = np.stack([losses(frozen + share * change) for share in SHARES])
    tuned.share = trusted_share(trials, is_wary=options.calibrate)
    return frozen + tuned.share * change


def _factors(
    logits: np.ndarray, labels: Labels, is_valid: np.ndarray, sizes: list[int]
) -> np.ndarray:
    """Return for each output its task's inverse temperature."""
    factors, tasks = np.ones(len(sizes)), np.split(logits, np.cumsum(sizes)[:-1], axis=1)
    for number, (own, y, weights) in enumerate(
        zip(tasks, labels.codes.T, labels.weights.T, strict=True)
    ):
        if (kept := is_valid & (weights > 0)).any():
            factors[number] = sharpness(own[kept], y[kept], weights[kept])[0]
    return factors.repeat(sizes)
