"""The warnings to filter and the errors to catch. Other bad input raises a ``ValueError``."""

__all__ = [
    *("CollapseWarning", "DivergenceError", "InputWarning", "OutOfMemoryError", "PairingError"),
    *("ParameterWarning", "SkgclWarning", "StorageWarning", "UnreadableFileError"),
]


class SkgclWarning(UserWarning):
    """The base of all of skgcl's warnings."""


class InputWarning(SkgclWarning):
    """Something in the data is left out, or may be read otherwise than it was meant."""


class ParameterWarning(SkgclWarning):
    """A parameter has no effect on this fit, or less than was asked for."""


class CollapseWarning(SkgclWarning):
    """The samples' rows are all equal, or nearly on one line."""


class StorageWarning(SkgclWarning):
    """What is written or opened may not come back as it was."""


class PairingError(ValueError):
    """Settings that are each valid, but make no sense together or for this input."""


class DivergenceError(ValueError):
    """A loss or an embedding is not finite."""


class UnreadableFileError(ValueError):
    """A model file or checkpoint is cut short, damaged, foreign or from a newer skgcl."""


class OutOfMemoryError(MemoryError):
    """Host or GPU ran out of memory. The message says what to change."""
