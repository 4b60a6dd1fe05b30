"""Conformal intervals, whose widths follow how hard a sample's surroundings were to predict."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from skgcl._columns import product
from skgcl._features import widened
from skgcl._storage import record
from skgcl._utils.messages import warn

_MOST_REFERENCES, _N_NEIGHBORS = 2**11, 16
_ENOUGH_ERRORS, _ROWS_AT_ONCE = 400, 2**11
_MOST_SHIFT, _TIMES_CHANCE = 0.15, 6  # In shares of the variance.


@record
@dataclass(eq=False)
class TaskIntervals:
    """One task's labelled samples, with the errors of the probes that had not seen them."""

    places: np.ndarray
    """Their rows among all tasks' references."""
    labels: np.ndarray
    errors: np.ndarray
    units: np.ndarray
    """The usual distance to the neighbours, spread of their labels, and error on them."""
    scores: np.ndarray
    """Held-out errors over their difficulties, in ascending order."""
    shares: np.ndarray
    """The share of the weight up to each of those."""
    n_groups: int = 0
    """How many different samples they are of. Repeats of one tell little about the next."""

    def signs(
        self,
        references: np.ndarray,
        rows: np.ndarray,
        guesses: np.ndarray,
        is_same: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return those three for some samples. `is_same` marks the references to leave out."""
        references = references[self.places]
        own, others = (np.einsum("ij,ij->i", each, each) for each in (rows, references))
        # An embedding drops what no training sample had, which makes a new kind of sample short.
        own, others = (np.maximum(each, np.median(others)) for each in (own, others))
        squares = (own[:, None] + others - 2 * product(rows, references.T)).clip(min=0)
        if is_same is not None:
            squares[is_same] = np.inf
        nearest = np.argsort(squares, axis=1, kind="stable")[:, :_N_NEIGHBORS]
        distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1))
        weights = np.isfinite(distances) * np.arange(1, nearest.shape[1] + 1) ** -0.5
        weights /= weights.sum(axis=1, keepdims=True).clip(min=1e-9)
        gaps = np.square(self.labels[nearest] - guesses[:, None])
        parts = np.nan_to_num(distances, posinf=0), gaps, self.errors[nearest]
        distance, variance, error = ((weights * each).sum(axis=1) for each in parts)
        return np.column_stack([distance, np.sqrt(variance), error])

    def difficulties(self, signs: np.ndarray) -> np.ndarray:
        """Return what each sample's interval is proportional to."""
        distance, spread, error = (signs / self.units).T
        return np.sqrt(distance + 0.1) * (1 + spread + error)

    def calibrate(
        self, errors: np.ndarray, difficulties: np.ndarray, weights: np.ndarray, groups: np.ndarray
    ) -> None:
        """Keep the final model's held-out errors, which are NaN where it has made no prediction.

        Few would give a noisy quantile, and then only scale the probes' errors.
        """
        scores, is_final = self.errors / difficulties, ~np.isnan(errors)
        final = (errors / difficulties)[is_final]
        if len(final) >= _ENOUGH_ERRORS:
            scores, weights, groups = final, weights[is_final], groups[is_final]
        elif scores[is_final].any():
            scores = scores * final.sum() / scores[is_final].sum()
        order, self.n_groups = np.argsort(scores), len(np.unique(groups))
        self.scores, self.shares = scores[order], weights[order].cumsum() / weights.sum()

    def quantile(self, coverage: float) -> float:
        """Return the score that a new one exceeds with a chance of at most 1 - `coverage`."""
        level = coverage * (1 + 1 / max(self.n_groups, 1)) - 1e-9
        if level <= 1 and self.n_groups:
            return float(self.scores[np.searchsorted(self.shares, level)])
        needed = math.ceil(coverage / (1 - coverage) - 1e-9)
        warn(
            f"coverage={coverage} takes the labels of {needed} different samples, and "
            f"{self.n_groups} could be held out, so the intervals are infinite. Ask for less, or "
            "label other samples. Copies of a graph count as one."
        )
        return np.inf


@record
@dataclass(eq=False)
class Intervals:
    """The embeddings of some labelled samples, and what each task has learnt about them."""

    references: np.ndarray
    tasks: list[TaskIntervals]

    @classmethod
    def learn(
        cls,
        rows: np.ndarray,
        codes: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray,
        held_out: np.ndarray,
        blended: np.ndarray | None = None,
    ) -> Self:
        """Learn from the predictions of probes that had not seen each label, or NaN.

        If a network takes a share, `blended` has the validation samples' final predictions.
        """
        order = np.random.RandomState(0).permutation(len(rows))
        if blended is not None:  # The validation samples are scarce, and go first.
            order = order[np.argsort(np.isnan(blended[order]).all(axis=1), kind="stable")]
        members = [order[~np.isnan(each[order])][:_MOST_REFERENCES] for each in held_out.T]
        kept = np.unique(np.concatenate(members))
        intervals = cls(rows[kept].astype(np.float16), [])
        for number, own in enumerate(members):
            labels, guesses, nothing = codes[own, number], held_out[own, number], np.zeros(0)
            errors = np.abs(labels - guesses)
            task = TaskIntervals(
                np.searchsorted(kept, own), labels, errors, np.ones(3), nothing, nothing
            )
            intervals.tasks.append(task)
            if len(own):
                is_same = groups[own, None] == groups[own]
                signs = task.signs(widened(intervals.references), rows[own], guesses, is_same)
                task.units = np.where(signs.any(axis=0), signs.mean(axis=0), 1)
                final = guesses if blended is None else blended[own, number]
                task.calibrate(
                    np.abs(labels - final),
                    task.difficulties(signs),
                    weights[own, number],
                    groups[own],
                )
        return intervals

    def half_widths(self, rows: np.ndarray, guesses: np.ndarray, coverage: float) -> np.ndarray:
        """Return a column for each task, in the unit of the codes."""
        widths, references = np.ones(guesses.shape), widened(self.references)
        _warn_if_unlike(rows, references)
        for task, own, guess in zip(self.tasks, widths.T, guesses.T, strict=True):
            own *= task.quantile(coverage)
            for start in range(0, len(rows) * bool(len(task.places)), _ROWS_AT_ONCE):
                piece = slice(start, start + _ROWS_AT_ONCE)
                own[piece] *= task.difficulties(task.signs(references, rows[piece], guess[piece]))
        return widths


def _warn_if_unlike(rows: np.ndarray, references: np.ndarray) -> None:
    """Compare the two means. Among hundreds of columns, single distances say too little."""
    if len(references) < 2:
        return
    shift = np.square(rows.mean(axis=0) - references.mean(axis=0)).sum()
    by_chance = _TIMES_CHANCE * (1 / len(rows) + 1 / len(references))
    if shift > (_MOST_SHIFT + by_chance) * references.var(axis=0).sum() > 0:
        warn(
            f"The {len(rows):,} samples of X are not drawn like the labelled ones, so their "
            "intervals may hold far less often than asked. Label some like them, and fit again."
        )
