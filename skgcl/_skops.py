"""scikit-learn's own estimators in a model file, without pickle."""

from typing import Any

import numpy as np


class OwnCode(ValueError):
    """Something that only a user's own code can rebuild."""


def to_skops(estimator: Any) -> np.ndarray:
    """Return an estimator's bytes, or refuse one that could not be opened again."""
    import skops.io

    try:
        content = skops.io.dumps(estimator)
    except (TypeError, skops.io.exceptions.UnsupportedTypeException):
        raise OwnCode(type(estimator).__name__) from None
    if untrusted := _untrusted(content):
        raise OwnCode(untrusted[0])
    return np.frombuffer(content, np.uint8)


def from_skops(content: np.ndarray) -> Any:
    """Rebuild an estimator, of none but the types that skops trusts."""
    import skops.io

    if untrusted := _untrusted(content.tobytes()):
        raise ValueError(f"it holds the untrusted type {untrusted[0]}")
    return skops.io.loads(content.tobytes(), trusted=_ALSO_TRUSTED)


# These only hold numbers.
_ALSO_TRUSTED = ["numpy.dtype"]


def _untrusted(content: bytes) -> list[str]:
    import skops.io

    return [
        name for name in skops.io.get_untrusted_types(data=content) if name not in _ALSO_TRUSTED
    ]
