"""Logistic regression on a device."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor
from torch.nn import functional as F

from skgcl._runtime import resolve_device, with_float64
from skgcl._storage import trust
from skgcl._utils.atomic import atomic_update
from skgcl._utils.sklearn_compat import Interval, validate_params


@trust
@dataclass(kw_only=True, eq=False, repr=False)
class TorchLogisticRegression(ClassifierMixin, BaseEstimator):
    """L2-penalised logistic regression, solved by L-BFGS on a GPU or the CPU.

    It minimises the same function as :class:`sklearn.linear_model.LogisticRegression`. The fitted
    model holds only numpy arrays, and predicts on the host.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the penalty's strength.
    max_iter : int, default=1000
        The most iterations.
    tol : float, default=1e-5
        The solver stops once no entry of the gradient is larger.
    device : str or torch.device, default="auto"
        ``"cpu"``, ``"cuda"``, ``"cuda:N"``, or ``"auto"`` for a GPU if there is one.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
        The weights.
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
        The biases.
    n_iter_ : int
        The number of iterations that ran.
    n_features_in_ : int
        The number of columns seen in :meth:`fit`.
    feature_names_in_ : ndarray of str
        The column names seen in :meth:`fit`, if there were any.

    Examples
    --------
    >>> from skgcl.evaluation import TorchLogisticRegression
    >>> TorchLogisticRegression().fit([[0.0], [1.0]], ["no", "yes"]).predict([[2.0]]).tolist()
    ['yes']
    """

    C: float = 1.0
    max_iter: int = 1000
    tol: float = 1e-5
    device: str | torch.device = "auto"

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [Interval(Real, 0, None, closed="right")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "device": [str, torch.device],
    }

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The embeddings.
        y : array-like of shape (n_samples,)
            Their classes.
        """
        validate_params(self)
        device = with_float64(resolve_device(self.device))
        with atomic_update(self), torch.inference_mode(False):
            X, y = validate_data(self, X, y, dtype=np.float64)
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
            if len(self.classes_) < 2:
                raise ValueError(f"y has 1 class, {y[0]!r}, and a classifier needs at least 2.")
            # Centring speeds the solver up, and changes only the intercept, which has no penalty.
            mean = X.mean(axis=0)
            rows, targets = (torch.tensor(each, device=device) for each in (X - mean, codes))
            solution, self.n_iter_ = self._solve(rows, targets, len(self.classes_))
            self.coef_ = solution[:, :-1]
            self.intercept_ = solution[:, -1] - self.coef_ @ mean
        return self

    def decision_function(self, X: object) -> np.ndarray:
        """Return a score for each class, or for the second of two."""
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: object) -> np.ndarray:
        """Return each class's probability."""
        scores = self.decision_function(X)
        return softmax(np.c_[np.zeros_like(scores), scores] if scores.ndim == 1 else scores, axis=1)

    def predict(self, X: object) -> np.ndarray:
        """Return the most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _solve(self, rows: Tensor, targets: Tensor, n_classes: int) -> tuple[np.ndarray, int]:
        """Return the weights with the biases as their last column, and the iterations taken."""
        is_binary = n_classes == 2
        weights = rows.new_zeros(1 if is_binary else n_classes, rows.shape[1] + 1).requires_grad_()
        solver = torch.optim.LBFGS(
            [weights],
            max_iter=self.max_iter,
            max_eval=25 * self.max_iter,
            tolerance_grad=self.tol,
            tolerance_change=1e-14,
            history_size=10,
            line_search_fn="strong_wolfe",
        )

        def objective() -> Tensor:
            solver.zero_grad()
            logits = F.linear(rows, weights[:, :-1], weights[:, -1])
            loss = F.cross_entropy(F.pad(logits, (1, 0)) if is_binary else logits, targets)
            loss = loss + weights[:, :-1].square().sum() / (2 * self.C * len(rows))
            loss.backward()
            return loss.detach()

        solver.step(objective)
        n_iter = solver.state[weights]["n_iter"]
        if n_iter >= self.max_iter:
            message = f"L-BFGS did not converge in {n_iter} iterations. Raise max_iter, or scale X."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return weights.detach().cpu().numpy(), n_iter
