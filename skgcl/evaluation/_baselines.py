"""What users would run in place of a method that trains."""

from typing import Any

_SHARED = ("edge_scaling", "scale_output", "transductive", "device")
_FOR_FEATURES = ("readout", "feature_scaling")
# Wider features are projected, or three dense copies of them would not fit in memory.
_MAX_HOP_WIDTH = 256
_MAX_FOR_TREES = 128  # Their time grows with every column.

BASELINES_BY_KIND = {
    "nodes": ("hops side by side", "SpectralFeatures"),
    "graphs": ("WeisfeilerLehman",),
}


def baseline(name: str, params: dict[str, Any], width: int) -> tuple[str, dict[str, Any]]:
    """Return a baseline's estimator and parameters, for a model's and this many feature columns."""
    shared = {key: params[key] for key in _SHARED if key in params}
    if name in ("SpectralFeatures", "WeisfeilerLehman"):
        return name, shared
    shared |= {key: params[key] for key in _FOR_FEATURES if key in params}
    if width == 0:  # Communities have a row of their own.
        shared["structure"] = "degree"
    if name == "hops side by side":
        narrowed = {"n_components": 3 * _MAX_HOP_WIDTH} if width > _MAX_HOP_WIDTH else {}
        shared |= {"side_by_side": True} | narrowed
    return "FeaturePropagation", shared | ({"n_hops": 0} if name == "raw features" else {})


def under_trees(kind: str, params: dict[str, Any], width: int) -> tuple[str, dict[str, Any]]:
    """Return likewise the baseline whose rows trees are grown on."""
    if kind == "graphs":
        return baseline("raw features", params, width)
    name, own = baseline("hops side by side", params, width)
    return name, own | ({"n_components": 3 * _MAX_FOR_TREES // 2} if width > _MAX_FOR_TREES else {})
