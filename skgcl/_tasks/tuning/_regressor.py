"""Fine-tuning for numbers."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from skgcl._storage import estimator_record
from skgcl._tasks.tuning._base import FineTuned
from skgcl._tasks.tuning._targets import RegressionTargets
from skgcl._utils.part import check_range
from skgcl.preprocessing._internal import task_titles


@estimator_record
class FineTunedRegressor(RegressorMixin, FineTuned):
    """Pre-train an encoder without labels, and then train it on numbers of nodes, graphs or pairs.

    A ridge regression on the fixed embedding is fitted too, and the prediction is a mix of both.
    The network gets a share only as far as that helps on held-out labels.

    Parameters
    ----------
    estimator : skgcl estimator, optional
        What is pre-trained without labels, by default ``GCL()``. One that is fitted already is the
        start as it is, and stays unchanged.
    max_epochs : int or "auto", default="auto"
        The most passes over the labels. ``"auto"`` is 400 steps on nodes and pairs, and 4,000 steps
        or 150 epochs on graphs. 0 leaves the linear probe alone.
    learning_rate : float or "auto", default="auto"
        The optimiser's highest step size: 0.01 on nodes and pairs, and 0.002 on graphs.
    validation_fraction : float, default=0.15
        The share of the labels that decides when to stop, and how far to trust the network.
    weigh_blocks : bool, default=True
        Whether the labels decide how much each block of the embedding counts in the probe, on nodes
        and graphs without dates. False takes the estimator's weights.
    calibrate : bool, default=True
        Whether the network's share and the intervals go by labels that have not picked its epoch.
        False flatters the network where labels are few.
    random_state : int, RandomState or None, default=None
        Seeds training, and `estimator` if that has no seed. With an integer, the folds of a search
        share one pre-training.

    Attributes
    ----------
    estimator_ : skgcl estimator
        The pre-trained estimator, as it was before any label.
    network_share_ : float
        The fine-tuned network's share of the outputs. The probe has the rest.
    history_ : skorch.history.History or None
        A dict for each epoch. Some have a ``"valid_loss"``.
    target_names_ : list of str or None
        The names of y's columns, by which :meth:`score` finds them.
    labelled_types_ : list of list of str, or None
        On nodes of several types, those that had labels in each task.
    n_features_in_ : int
        The number of node features.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GCL, FineTunedRegressor
    >>> paths = [nx.path_graph(size) for size in range(3, 30)]
    >>> model = FineTunedRegressor(GCL(n_components=16), max_epochs=5, random_state=0)
    >>> model.fit(paths, range(3, 30)).score(paths, range(3, 30)) > 0.9
    True
    """

    def predict(self, X: Any) -> np.ndarray:
        """Return the numbers.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Of the kind that :meth:`fit` got.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_tasks)
        """
        numbers = self._in_units(self._outputs(X)[0])
        return numbers[:, 0] if self._is_flat else numbers

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Return a range around each prediction that holds the true number this often.

        The ranges are conformal: their size comes from errors on held-out labels. They are wider
        far from the labelled samples, and where those disagreed or were predicted badly. The
        coverage holds on average, for samples that are drawn like the labelled ones.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Of the kind that :meth:`fit` got.
        coverage : float, default=0.9
            The share of true numbers to hold, between 0 and 1.

        Returns
        -------
        ndarray of shape (n_samples, 2) or (n_samples, n_tasks, 2)
            The lower and the upper ends.
        """
        check_range("coverage", coverage, 0, 1, ends="()")
        check_is_fitted(self)
        if (intervals := self._tuned.intervals) is None:
            raise ValueError(
                "This model is from before skgcl 0.7, and has kept no held-out errors to make "
                "intervals of. Fit it again."
            )
        outputs, rows = self._outputs(X)
        widths = intervals.half_widths(rows, outputs, coverage)
        ends = np.stack([self._in_units(outputs + sign * widths) for sign in (-1, 1)], axis=-1)
        return ends[:, 0] if self._is_flat else ends

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R^2 on the labels that are not missing, as a mean over tasks.

        Parameters
        ----------
        X, y, sample_weight
            As for :meth:`fit`.
        """
        return self._mean_over_tasks(r2_score, X, y, sample_weight)

    def _in_units(self, outputs: np.ndarray) -> np.ndarray:
        targets: Any = self._tuned.targets
        return outputs * targets.scale + targets.mean

    def _learn_targets(self, y: Any, columns: np.ndarray, weights: np.ndarray) -> RegressionTargets:
        return RegressionTargets.learn(columns, weights, task_titles(y, columns.shape[1]))


def has_intervals(model: FineTunedRegressor) -> bool:
    """Tell whether a model gives intervals once it is fitted, as none from before 0.7 does."""
    return not hasattr(model, "_tuned") or model._tuned.intervals is not None
