"""What a fit leaves on an estimator, and how that is stored and restored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.utils.fixes import parse_version

from skgcl._estimators._parameters import Parameters
from skgcl._output import FittedModel
from skgcl._runtime import resolve_device
from skgcl._storage import Choices, OwnCode
from skgcl._utils.messages import warn
from skgcl._utils.part import is_built_in
from skgcl._utils.sklearn_compat import is_bookkeeping
from skgcl._version import __version__
from skgcl.exceptions import StorageWarning
from skgcl.nn._internal import carry
from skgcl.preprocessing import KNNGraph

_FITTED_STATE = ["_fitted", "_table", "_n_features_out", "settings_"]
_FITTED_STATE += ["device_", "n_features_in_", "feature_names_in_"]


class FittedState(NamedTuple):
    """All that makes an estimator a fitted one. A model file holds these fields."""

    model: FittedModel
    table: KNNGraph | None
    settings: dict[str, Any]
    n_features_in: int
    feature_names_in: Sequence[str] | None


class Stateful(Parameters):
    """Takes on a fitted state, from a fit, a model file or a pickle."""

    def _take(self, state: FittedState, device: str) -> None:
        """Become fitted. Nothing here can fail, so the estimator is never half fitted."""
        carry(state.model.encoder, state.model.encoding)
        self._fitted, self._table = state.model, state.table
        self._n_features_out = state.model.width
        self.n_features_in_ = state.n_features_in
        self.settings_ = state.settings
        self.device_ = device
        self.__dict__.pop("feature_names_in_", None)
        if state.feature_names_in is not None:
            self.feature_names_in_ = np.asarray(state.feature_names_in, dtype=object)

    def _move_to(self, device: str | torch.device) -> None:
        try:
            self.device_ = str(resolve_device(device))
        except ValueError:  # Trained on a GPU that this machine lacks.
            self.device_ = "cpu"
        self._fitted.encoder.to(self.device_)

    def __skgcl_state__(self) -> dict[str, Any]:
        known = {*_FITTED_STATE, *self.__dataclass_fields__, *self.get_params(deep=False)}
        if not is_built_in(self) and not all(n in known or is_bookkeeping(n) for n in vars(self)):
            raise OwnCode(type(self).__name__)  # It would come back without what it has added.
        if not hasattr(self, "_fitted"):
            return {}
        names = getattr(self, "feature_names_in_", None)
        names = None if names is None else names.tolist()
        settings = Choices(self.settings_)
        return FittedState(
            self._fitted, self._table, settings, self.n_features_in_, names
        )._asdict()

    def __skgcl_restore__(self, **state: Any) -> None:
        self._take(FittedState(**state), "cpu")
        self._move_to(self.device)

    def __getstate__(self) -> dict[str, Any]:
        # scikit-learn stamps only its own classes.
        return super().__getstate__() | {"_skgcl_version": __version__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if parse_version(version := state.pop("_skgcl_version", "0")) > parse_version(__version__):
            warn(
                f"This {type(self).__name__} was pickled by the newer skgcl {version}, and may not "
                f"work in {__version__}. Upgrade skgcl.",
                StorageWarning,
            )
        super().__setstate__(state)
        if "_fitted" in state:
            carry(self._fitted.encoder, self._fitted.encoding)
            self._move_to(self.device_)
