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
from skgcl._storage import History, record
from skgcl._tasks._training import train_further
from skgcl._tasks.tuning._batches import batches_of, rows_of, trainable_encoder
from skgcl._tasks.tuning._network import Head, Supervised
from skgcl._tasks.tuning._probe import apply_probe, fit_probe
from skgcl._tasks.tuning._targets import Targets
from skgcl._utils.imports import import_pyg
from skgcl._utils.random import Redirected
from skgcl._utils.typing import Seed
from skgcl.nn import Encoder

_SHARES = np.linspace(0, 1, 11)
_STEPS_ON_GRAPHS, _STEPS_ON_NODES = 4000, 400
_MAX_EPOCHS_ON_GRAPHS = 150
_N_CHECKS = 60
_PATIENCE = 20  # In checks.
_LEAST_TO_VALIDATE = 10


class Options(NamedTuple):
    """The estimator's parameters of these names."""

    max_epochs: int | Auto
    learning_rate: float | Auto
    validation_fraction: float
    random_state: Seed


class Labels(NamedTuple):
    """Samples with their labels as numbers, and each label's weight: 0 if it is missing."""

    samples: Samples
    rows: np.ndarray
    """The frozen embedding."""
    codes: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    """Copies of a sample, and its dates, share a number, and none may validate another."""

    def take(self, which: np.ndarray) -> "Labels":
        """Return some of them, by position."""
        return Labels(self.samples.take(which), *(each[which] for each in self[1:]))

    def probe(self, targets: Targets) -> np.ndarray:
        """Fit a linear model to the frozen rows."""
        return fit_probe(*self[1:], targets, are_copies=self.samples.times is None)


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

    def outputs(self, samples: Samples, embedder: Embedder) -> np.ndarray:
        """Return logits or standardised numbers."""
        frozen = apply_probe(self.probe, embedder.embed(samples))
        if not self.share:
            return frozen
        return frozen + self.share * (self.network(samples, embedder) - frozen)

    @torch.no_grad()
    def network(self, samples: Samples, embedder: Embedder) -> np.ndarray:
        """Return the network's outputs alone."""
        body: Any = self.body
        head: Any = copy.deepcopy(self.head)
        ends = torch.from_numpy(rows_of(body, samples, embedder))
        with without_autocast(ends.device):
            return head.to("cpu", torch.float64).eval()(ends.double()).numpy()


def tune(labels: Labels, targets: Targets, embedder: Embedder, options: Options) -> TunedModel:
    """Fit the probe, train the network, and weigh the two on labels that neither has seen."""
    seed = draw_seed(options.random_state)
    tuned = TunedModel(labels.samples.kind, targets, labels.probe(targets))
    is_valid = _to_validate(labels, options.validation_fraction, seed)
    if options.max_epochs == 0 or min(is_valid.sum(), (~is_valid).sum()) < 2:
        return tuned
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

    def measure(average: Supervised) -> float:
        trial = replace(tuned, body=average.body, head=average.head)
        return losses(trial.network(valid.samples, embedder)).mean()

    stopping = KeepBestAverage(measure, math.ceil(n_epochs / _N_CHECKS), _PATIENCE)
    tuned.history = train_further(
        model, batches, n_epochs, rate, seed, weight_decay=0.05, callbacks=[stopping]
    )
    model.cpu().eval()

    frozen = apply_probe(train.probe(targets), valid.rows)
    change = tuned.network(valid.samples, embedder) - frozen
    tuned.share = _trusted_share(np.stack([losses(frozen + share * change) for share in _SHARES]))
    return tuned


def _to_validate(labels: Labels, share: float, seed: int) -> np.ndarray:
    """Mark the latest dates, if there are several, and else groups of all kinds of label."""
    if (times := labels.samples.times) is not None and np.ptp(times):
        start = np.quantile(times, 1 - share, method="higher")
        return times >= max(start, np.unique(times)[1])
    firsts, groups = np.unique(labels.groups, return_index=True, return_inverse=True)[1:]
    n_valid = round(share * len(firsts))
    if min(n_valid, len(firsts) - n_valid) < 2:
        return np.zeros(len(groups), bool)
    order = _spread_out(labels.codes[firsts], n_valid, np.random.RandomState(seed))
    return np.isin(groups, order[:n_valid])


def _spread_out(codes: np.ndarray, n_first: int, random: np.random.RandomState) -> np.ndarray:
    """Return an order whose first samples cover the range of the first task's labels evenly."""
    ranked = np.lexsort([random.permutation(len(codes)), codes[:, 0]])
    chosen = ((np.arange(n_first) + random.random_sample(n_first)) * len(codes) / n_first).astype(
        int
    )
    chosen = np.unique(chosen)
    return np.append(ranked[chosen], random.permutation(np.delete(ranked, chosen)))


def _trusted_share(losses: np.ndarray) -> float:
    """Average the shares by how plausibly each is the best, unless the network may add nothing."""
    excess = losses - losses[losses.mean(axis=1).argmin()]
    n_valid = losses.shape[1]
    z_scores = excess.mean(axis=1) * n_valid**0.5 / np.maximum(excess.std(axis=1), 1e-12)
    if n_valid < _LEAST_TO_VALIDATE or not z_scores[0] > 1:
        return 0.0
    return round(float(np.average(_SHARES, weights=np.exp(-(z_scores**2) / 2))), 2)
