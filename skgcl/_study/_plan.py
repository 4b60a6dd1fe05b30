"""From a config to its trials, with every mistake found before any training."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from skgcl._estimators import ContrastiveEstimator, Facts, request_of, resolve
from skgcl._methods import find_estimator
from skgcl._samples import as_samples
from skgcl._study._config import Config
from skgcl._study._source import Source, check_source, read
from skgcl._study._trial import Trial, make_estimator, prepare_scoring
from skgcl._utils.messages import silenced
from skgcl._utils.part import check_keys
from skgcl._utils.sklearn_compat import validate_params
from skgcl.evaluation._internal import BASELINES_BY_KIND, baseline
from skgcl.exceptions import PairingError
from skgcl.preprocessing import KNNGraph


class Plan(NamedTuple):
    """The trials of a study, and why each cell that makes no sense was left out."""

    trials: list[Trial]
    refusals: list[str]


def plan(config: Config, folder: Path, data_home: str | None) -> Plan:
    """List the trials in order. Files are looked for in `folder`, and then in the data home."""
    _check_parameter_names(config)
    for name, table in config.data.items():
        check_source(name, table)
    trials: dict[str, Trial] = {}
    refusals: list[str] = []
    for name in config.dataset:
        table = config.data.get(name, {})
        with _about(name):
            source = Source.locate(name, table, folder, data_home)
            params = config.params | table.get("params", {})
            for trial in _trials_on(source, params, config, refusals):
                trials.setdefault(trial.description["trial"], trial)
    return Plan(list(trials.values()), refusals)


def _trials_on(
    source: Source, params: dict[str, Any], config: Config, refusals: list[str]
) -> Iterator[Trial]:
    dataset = read(source)
    _, _, probe, _ = prepare_scoring(dataset, config.protocol)
    known = probe.estimator.get_params()
    check_keys(config.protocol.param_grid or {}, known, "protocol.param_grid")
    for cell in probe.grid:
        validate_params(clone(probe.estimator).set_params(**cell))
    facts = Facts.of(as_samples(dataset.X, KNNGraph().fit_transform).embeddable())

    def is_valid(estimator: str, cell: dict[str, Any]) -> bool:
        try:
            model = make_estimator(estimator, cell)
            validate_params(model)
            with silenced():  # The trial will record what its own fit warns of.
                resolve(request_of(model, model.device), facts)
        except PairingError as error:
            refusals.append(str(error))
            return False
        return True

    width = facts.feature_width
    for name in ("raw features", "FeaturePropagation", *BASELINES_BY_KIND[facts.kind]):
        if name in config.baselines:  # These draw next to nothing, so one seed is enough.
            yield Trial(source, name, *baseline(name, params, width), 0, config.protocol)
    for cls in map(find_estimator, config.estimator):
        name = cls.__name__
        cells = [params | cell for cell in ParameterGrid(config.grid)]
        # The name of an estimator that does not train is taken by its baseline.
        title = name if issubclass(cls, ContrastiveEstimator) else f"{name} (grid)"
        rows = [(title, cell) for cell in cells if is_valid(name, cell)]
        if not rows:
            raise ValueError(f"No cell of the grid is valid for {name}. {refusals[-1]}")
        for key in {key for cell in cells for key in cell} - {k for _, c in rows for k in c}:
            raise ValueError(f"No cell that sets {key} is valid for {name}. {refusals[-1]}")
        if "untrained" in config.baselines and issubclass(cls, ContrastiveEstimator):
            base = params if is_valid(name, params) else rows[0][1]
            rows.insert(0, (f"untrained {name}", base | {"max_epochs": 0}))
        for row, cell in rows:
            yield from (Trial(source, row, name, cell, s, config.protocol) for s in config.seeds)


def _check_parameter_names(config: Config) -> None:
    places = [("params", config.params), *(("grid", grid) for grid in config.grid)]
    places += [(f"data.{n}.params", table.get("params", {})) for n, table in config.data.items()]
    for cls in map(find_estimator, config.estimator):
        for place, table in places:
            if "random_state" in table:
                raise ValueError(f"{place} sets random_state, which seeds does. List it there.")
            names = [key.partition("__")[0] for key in table]
            check_keys(names, cls().get_params(deep=False), f"{place} for {cls.__name__}")


@contextmanager
def _about(dataset: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"On {dataset}: {error}") from error
