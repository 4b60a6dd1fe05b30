"""Grids without their senseless cells."""

from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid

from skgcl._estimators import Facts, GraphTransformer, request_of, resolve_parts
from skgcl._samples import as_samples
from skgcl._utils.sklearn_compat import validate_params
from skgcl.data import Graph
from skgcl.exceptions import PairingError


def valid_grid(
    estimator: BaseEstimator, param_grid: dict[str, Any] | list[dict[str, Any]], X: Any = None
) -> list[dict[str, list[Any]]]:
    """Return the cells of a grid whose choices make sense together, without training.

    A value that is wrong in itself, such as a misspelt objective, is an error, and so is a
    parameter that no valid cell sets.

    Parameters
    ----------
    estimator : estimator
        An skgcl estimator, or a pipeline or other composite that holds one.
    param_grid : dict or list of dict
        As for :class:`~sklearn.model_selection.GridSearchCV`.
    X : optional
        What the skgcl estimator will be fitted on. With it, cells that need a collection or edge
        attributes are dropped too if it lacks them.

    Returns
    -------
    list of dict
        A grid for ``GridSearchCV``, with one dict for each valid cell.

    Examples
    --------
    >>> from skgcl import GCL
    >>> from skgcl.evaluation import valid_grid
    >>> grid = {"objective": ["jsd", "vicreg"], "mining": [None, "ring"]}
    >>> [(*cell["objective"], *cell["mining"]) for cell in valid_grid(GCL(), grid)]
    [('jsd', None), ('vicreg', None), ('jsd', 'ring')]
    """
    # A collection with edge attributes rules nothing out. A table's links have no attributes.
    facts = Facts(kind="graphs", has_edge_attr=True)
    if X is not None:
        samples = as_samples(X, lambda table: Graph([], n_nodes=1).nodes).embeddable()
        facts = Facts.of(samples if samples.times is None else samples.for_training(True))
    cells = []
    refusals: dict[str, PairingError] = {}
    for cell in ParameterGrid(param_grid):
        try:
            candidate = clone(estimator).set_params(**clone(cell, safe=False))
            for step in (candidate, *candidate.get_params().values()):
                if isinstance(step, GraphTransformer):
                    validate_params(step)
                    resolve_parts(request_of(step, "cpu"), facts)
        except PairingError as error:
            refusals = dict.fromkeys(cell, error) | refusals
        else:
            cells.append({name: [value] for name, value in cell.items()})
    for name, refusal in refusals.items():
        if not any(name in cell for cell in cells):
            raise ValueError(f"No cell that sets {name} is valid. The first fails so: {refusal}")
    return cells
