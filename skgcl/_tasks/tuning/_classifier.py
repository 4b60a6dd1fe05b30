"""Fine-tuning for classes."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from skgcl._storage import estimator_record
from skgcl._tasks.tuning._base import FineTuned
from skgcl._tasks.tuning._targets import ClassTargets
from skgcl._utils.sklearn_compat import StrOptions
from skgcl.preprocessing._internal import side_by_side, task_titles, warn_of_doubtful_classes


def _accuracy(true: np.ndarray, guesses: np.ndarray, sample_weight: np.ndarray) -> float:
    if true.dtype == guesses.dtype == object:  # scikit-learn refuses integers beyond 64 bits.
        true, guesses = true.astype(str), guesses.astype(str)
    return accuracy_score(true, guesses, sample_weight=sample_weight)


@estimator_record
@dataclass(eq=False, repr=False)
class FineTunedClassifier(ClassifierMixin, FineTuned):
    """Pre-train an encoder without labels, and then train it on classes of nodes, graphs or pairs.

    A linear model on the fixed embedding, the probe, is fitted too, and the answer is a mix of
    both. The network gets a share only as far as that helps on held-out labels.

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
        Whether the logits are scaled on held-out labels, so that a probability of 0.8 comes true
        four times in five, and the network is judged by labels that have not picked its epoch.
    random_state : int, RandomState or None, default=None
        Seeds training, and `estimator` if that has no seed. With an integer, the folds of a search
        share one pre-training.
    class_weight : dict, "balanced", or a list of those by task, optional
        Each class's weight. A dict may also name classes that only other folds have.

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
    classes_ : ndarray, or a list of them by task
        The labels.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GCL, FineTunedClassifier
    >>> graphs = [make(size) for size in range(4, 14) for make in (nx.path_graph, nx.wheel_graph)]
    >>> model = FineTunedClassifier(GCL(n_components=16), max_epochs=5, random_state=0)
    >>> model.fit(graphs, ["path", "wheel"] * 10).predict([nx.wheel_graph(8)]).tolist()
    ['wheel']
    """

    _: KW_ONLY
    class_weight: Any = None

    _parameter_constraints = FineTuned._parameter_constraints | {
        "class_weight": [dict, list, StrOptions({"balanced"}), None],
    }

    @property
    def classes_(self) -> Any:
        """The labels, or with several tasks a list of each one's."""
        classes = self._tuned.targets.classes  # type: ignore[union-attr]
        return classes[0] if len(classes) == 1 else classes

    def predict_proba(self, X: Any) -> Any:
        """Return each class's probability.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Of the kind that :meth:`fit` got.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or a list of them by task
        """
        outputs, _ = self._outputs(X)
        by_task = self._tuned.targets.probabilities(outputs)  # type: ignore[union-attr]
        return by_task[0] if len(by_task) == 1 else by_task

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable classes.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Of the kind that :meth:`fit` got.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_tasks)
            Of objects, if the tasks' labels are of different kinds.
        """
        if not isinstance(chances := self.predict_proba(X), list):
            return self.classes_[chances.argmax(axis=1)]
        tasks = zip(self.classes_, chances, strict=True)
        return side_by_side([classes[each.argmax(axis=1)] for classes, each in tasks])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labels that are not missing, as a mean over tasks.

        Parameters
        ----------
        X, y, sample_weight
            As for :meth:`fit`.
        """
        return self._mean_over_tasks(_accuracy, X, y, sample_weight)

    def _learn_targets(self, y: Any, columns: np.ndarray, weights: np.ndarray) -> ClassTargets:
        warn_of_doubtful_classes(y, columns)
        return ClassTargets.learn(columns, weights, task_titles(y, columns.shape[1]))

    def _label_weights(
        self, targets: ClassTargets, codes: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return targets.class_weights(codes, weights, self.class_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
