"""Objects as earlier releases stored them, in model files and in pickles, built as today's.

The records of higher layers are built by name. A Graph upgrades its own state, since a pickle of a
user's subclass names no class of ours.
"""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from skgcl._graph import Graph, PackedGraphs, record_of
from skgcl._storage._archive import Builders
from skgcl._storage._records import all_records

# Classes that have only changed their names.
RENAMED = {
    "Amounts": "RegressionTargets",
    "Classes": "ClassTargets",
    "Deepened": "ResidualEncoder",
    "Spared": "WithFallback",
    "Tuned": "TunedModel",
}


def builders_until_format_3(current: Builders) -> Builders:
    """Add the builders of the forms that model files had before format 4."""
    estimator = current["Estimator"]

    def embedder(**fields: Any) -> Any:
        bare, output, model = (fields.pop(name) for name in ("estimator", "output", "fitted"))
        if fields["table"] is not None and fields["feature_names_in"] is not None:
            names = current["Labels"](fields["feature_names_in"], object)
            fields["table"].feature_names_in_ = names
        return estimator(bare, fields | {"model": model}, output, None)

    def other(**fields: Any) -> Any:
        state = {name.strip("_"): value for name, value in fields["state"].items()}
        return estimator(fields["estimator"], state, fields["output"], None)

    def linker(rows: object = None, names: Any = None, **params: Any) -> Any:
        bare = current["KNNGraph"](**params)
        state = {"rows": rows, "feature_names_in": names, "metric": bare.metric}
        return estimator(bare, {} if rows is None else state, None, None)

    renamed = {old: current[new] for old, new in RENAMED.items() if new in current}
    estimators = {"Model": embedder, "Restored": other, "KNNGraph": linker}
    return {**current, **renamed, **_RESHAPED, **estimators}


@cache
def released_class(home: str, name: str) -> type:
    """Return what a pickle is to build in place of a released class, whose module is now `home`."""
    if name in ("Blend", "PackedGraphs"):
        return SimpleNamespace if name == "Blend" else _PackedGraphs
    if name not in _RESHAPED:
        return getattr(importlib.import_module(home), RENAMED.get(name, name))

    class Released:
        """Turns into today's object once it has its state."""

        def __setstate__(self, state: dict[str, Any]) -> None:
            current = _RESHAPED[name](**state)
            vars(self).update(vars(current))
            self.__class__ = type(current)

    return Released


def _build(name: str, /, **fields: Any) -> Any:
    return all_records()[name].build(**fields)


def _fitted_model(
    output_scaler: Any = None,
    n_hops: int = 0,
    blend: Any = None,
    outline: Any = None,
    **fields: Any,
) -> Any:
    if "blocks" not in fields:
        fields |= _blocks_of_format_1(output_scaler, n_hops, blend)
    return _build("FittedModel", edge_checksum=outline, **fields)


def _blocks_of_format_1(scaler: Any, n_hops: int, blend: Any) -> dict[str, Any]:
    """Return the list of blocks that gives the rows of one scaler, or of one blend."""
    of_graphs = all_records()["GraphScaler"].cls
    blocks = {"encoder": _build("EncoderBlock", n_hops=n_hops, scaler=scaler)}
    first = scaler if blend is None else blend.scalers["encoder"]
    kind = "graphs" if isinstance(first, of_graphs) else "nodes"
    if blend is None:
        return {"kind": kind, "blocks": [*blocks.values()]}
    blocks["own"] = _build("OwnBlock")
    blocks["features"] = _build("FeatureBlock", n_hops=n_hops, projection=blend.projection)
    for name, own in blend.scalers.items():
        blocks[name].scaler = replace(own, takes_roots=True) if kind == "graphs" else own
        blocks[name].axes = blend.axes[name]
    return {"kind": kind, "blocks": [blocks[name] for name in blend.axes]}


def _input_encoding(**old: Any) -> Any:
    blocks, scale = [], old.get("feature_scale", 1.0)
    if old["structure"] is not None:
        fields = {"columns": old["nodes"], "scale": scale, "structure": old["structure"]}
        blocks.append(_build("DegreeInput", **fields))
    elif old["nodes"] is not None:
        fields = {"columns": old["nodes"], "scale": scale}
        blocks.append(
            _build("FeatureInput", **fields, reads_fallback_codes=old.get("edition", 1) < 2)
        )
    if (communities := old.get("communities")) is not None:
        is_centred = old.get("roles") is None
        blocks.append(_build("CommunityInput", communities=communities, is_centred=is_centred))
    if old.get("roles") is not None:
        blocks.append(_build("RoleInput", columns=old["roles"]))
    if old.get("profiles") is not None:
        blocks.append(_build("ProfileInput", profiles=old["profiles"]))
    return _build(
        "InputEncoding",
        weighting=_build(
            "EdgeWeighting", relations=old.get("relations"), scaling=old.get("weights")
        ),
        blocks=tuple(blocks),
        edges=old["edges"],
        ignores_features=old.get("ignores_features", False),
    )


class _PackedGraphs(tuple[Any, ...]):
    """A named tuple is built from its items, and the first of these was a Graph."""

    def __new__(cls, graph: Graph, boundaries: np.ndarray) -> Any:
        return PackedGraphs(record_of(graph), boundaries)


_RESHAPED: dict[str, Callable[..., Any]] = {
    "Blend": SimpleNamespace,
    "Communities": lambda sketch, **fields: _build("Communities", edge_filter=sketch, **fields),
    "Fitted": _fitted_model,
    "GraphEncoding": _input_encoding,
    "Relations": lambda gains, **fields: _build("Relations", scales=gains, **fields),
}
