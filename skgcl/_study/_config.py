"""A study's config: a TOML file, with its reduced size and the user's changes laid over it."""

import copy
import itertools
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from skgcl._io import plain
from skgcl._utils.part import check_choice, check_count, check_keys
from skgcl.evaluation._internal import BASELINES_BY_KIND

_USUAL_BASELINES = ("raw features", "FeaturePropagation", "untrained")
BASELINES = (*_USUAL_BASELINES, *itertools.chain(*BASELINES_BY_KIND.values()))


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How an embedding is scored."""

    splits: str = "random"
    n_splits: int | None = None
    train_size: float | None = None
    test_size: float | None = None
    random_state: int | None = None
    probe: str = "auto"
    param_grid: dict[str, list[Any]] | None = None
    metric: str | None = None
    refit: bool = False

    def __post_init__(self) -> None:
        check_choice("protocol.splits", self.splits, ["random", "official", "folds"])
        _check_type("protocol.refit", self.refit, bool, "true or false")
        _check_type("protocol.metric", self.metric, str | None, "one metric's name")
        _check_type("protocol.param_grid", self.param_grid, dict | None, "a table of lists")
        _check_type("protocol.random_state", self.random_state, int | None, "an integer")
        _check_lists("protocol.param_grid", self.param_grid or {})
        unused = {"random": [], "folds": ["train_size", "test_size"], "official": list(self.sizes)}
        for name in self.sizes.keys() & unused[self.splits]:
            raise ValueError(
                f"protocol.{name} has no effect on {self.splits!r} splits. Set it to none."
            )

    @property
    def sizes(self) -> dict[str, Any]:
        """Those of the splits' options that are given."""
        names = ("n_splits", "train_size", "test_size", "random_state")
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True, kw_only=True)
class Config:
    """Every estimator, with every cell of the grid and every seed, on every data set."""

    dataset: list[str]
    estimator: list[str]
    description: str = ""
    params: dict[str, Any] = field(default_factory=dict)
    grid: list[dict[str, list[Any]]] = field(default_factory=lambda: [{}])
    seeds: list[int] = field(default_factory=lambda: [0])
    baselines: list[str] = field(default_factory=lambda: list(_USUAL_BASELINES))
    protocol: Protocol = field(default_factory=Protocol)
    data: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By a data set's name, where it is read from and any `params` of its own."""

    @classmethod
    def read(
        cls, path: Path, changes: Sequence[tuple[str, Any]] = (), *, reduced: bool = False
    ) -> Self:
        """Read and check a file. Each change is a dotted key and its new value."""
        try:
            content = _with_nones(tomllib.loads(path.read_text("utf-8-sig")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise ValueError(f"{path} is not TOML in UTF-8: {error}. Correct it.") from None
        check_keys(content, [*_names(cls), "reduced"], str(path))
        smaller = content.pop("reduced", None)
        named = [name for name in _listed(content.get("dataset")) if isinstance(name, str)]
        if reduced and smaller is None:
            raise ValueError(f"{path} has no [reduced] table. Leave --reduced out.")
        if smaller is not None:  # Checked even if it is not used.
            _check_type("reduced", smaller, dict, "a table")
            small = _reduce(content, smaller)
            named += cls._from_table(small).dataset
            content = small if reduced else content
        for key, value in changes:
            _change(content, key, _with_nones(value))
        config = cls._from_table(content)
        check_keys(config.data, {*named, *config.dataset}, "data, which names the data sets")
        for name in set(config.dataset) - set(config.data):
            for key in (key for key in config.data if plain(key) == plain(name)):
                raise ValueError(f"The data set {name!r} would miss data.{key}. Spell it {key!r}.")
        return config

    @classmethod
    def _from_table(cls, content: dict[str, Any]) -> Self:
        check_keys(content, _names(cls), "the config")
        content = dict(content)
        for name, example in [("dataset", "Cora"), ("estimator", "GRACE")]:
            if not content.get(name):
                raise ValueError(f'The config names no {name}. Add one: {name} = "{example}".')
        if isinstance(content.get("baselines", ""), bool | None):
            content["baselines"] = list(_USUAL_BASELINES) if content["baselines"] else []
        kinds = {"dataset": str, "estimator": str, "baselines": str, "grid": dict, "seeds": int}
        for name in kinds.keys() & content.keys():
            noun = {str: "a name", dict: "a table", int: "an integer"}[kinds[name]]
            content[name] = _listed(content[name])
            for each in content[name]:
                _check_type(name, each, kinds[name], f"{noun} or a list of them")
            if not content[name] and name != "baselines":
                raise ValueError(f"{name} is an empty list, so no trial would run. Fill it.")
        for name in {"params", "protocol", "data"} & content.keys():
            _check_type(name, content[name], dict, "a table")
        check_keys(protocol := content.pop("protocol", {}), _names(Protocol), "protocol")
        return cls(**content, protocol=Protocol(**protocol))

    def __post_init__(self) -> None:
        _check_type("description", self.description, str, "a string")
        for seed in self.seeds:
            check_count("A seed", seed, minimum=0)
        for name in self.baselines:
            check_choice("A baseline", name, BASELINES)
        for name, source in self.data.items():
            _check_type(f"data.{name}", source, dict, "a table")
            _check_type(f"data.{name}.params", source.get("params", {}), dict, "a table")
            for key in source.get("params", {}):
                if all(key in grid for grid in self.grid):
                    raise ValueError(
                        f"data.{name}.params.{key} would never hold, since the grid sets it. "
                        "Remove one of them."
                    )
        for grid in self.grid:
            _check_lists("grid", grid)


def _change(content: dict[str, Any], key: str, value: object) -> None:
    *parents, name = key.split(".")
    if not parents and name not in _names(Config):
        raise ValueError(
            f"--set {key}: unknown key. Choose from {_names(Config)}, or write params.{key} for "
            "an estimator's parameter."
        )
    if parents == ["params"]:
        _drop_overrides(content, name)
    tables = [content]
    for parent in parents:
        tables = [each for table in tables for each in _listed(table.setdefault(parent, {}))]
        if not all(isinstance(table, dict) for table in tables):
            raise ValueError(f"--set {key}: {parent} is not a table, so it has no keys.")
    for table in tables:
        table[name] = value


def _reduce(content: dict[str, Any], smaller: dict[str, Any]) -> dict[str, Any]:
    content = copy.deepcopy(content)
    _check_type("reduced.params", smaller.get("params", {}), dict, "a table")
    for name in smaller.get("params", {}):
        _drop_overrides(content, name)
    return content | smaller | _merged(content, smaller, ["params", "protocol", "data"])


def _drop_overrides(content: dict[str, Any], name: str) -> None:
    """Let the value of a parameter under ``params`` hold in every cell and on every data set."""
    data = content.get("data")
    sources = data.values() if isinstance(data, dict) else []
    own = [source.get("params") for source in sources if isinstance(source, dict)]
    for table in (*_listed(content.get("grid")), *own):
        if isinstance(table, dict):
            table.pop(name, None)


def _merged(base: dict[str, Any], over: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Join those of the named tables that both have, at every depth."""
    both = [n for n in names if isinstance(base.get(n), dict) and isinstance(over.get(n), dict)]
    return {n: base[n] | over[n] | _merged(base[n], over[n], over[n]) for n in both}


def _with_nones(value: object) -> Any:
    """Read the string "none" as None, which TOML lacks."""
    if isinstance(value, dict):
        return {key: _with_nones(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_nones(item) for item in value]
    return None if isinstance(value, str) and value.lower() == "none" else value


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names(cls: Any) -> list[str]:
    return [each.name for each in fields(cls)]


def _check_type(name: str, value: object, kind: Any, expected: str) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be {expected}, got {value!r}.")


def _check_lists(place: str, grid: dict[str, Any]) -> None:
    for name, values in grid.items():
        if not isinstance(values, list) or not values:
            raise ValueError(
                f"{place}.{name} must be a list of values, got {values!r}. Put them in brackets."
            )
