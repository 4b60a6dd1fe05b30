"""The built-in estimators by name, for what has to list them without importing torch."""

import re

ESTIMATOR_NAMES = ["BGRL", "CCASSG", "DGI", "GCA", "GCL", "GRACE", "MVGRL", "BarlowTwins"]
ESTIMATOR_NAMES += ["FeaturePropagation", "GraphCL", "GraphMAE", "InfoGraph", "SpectralFeatures"]
ESTIMATOR_NAMES += ["VICReg", "WeisfeilerLehman"]


def short_name(name: str) -> str:
    """Return an estimator's name in lower case, however it is spelled or abbreviated."""
    name = re.sub(r"[\W_]", "", name.casefold())
    return "barlowtwins" if name == "bt" else name
