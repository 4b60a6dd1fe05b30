"""The encoding of a column of free text."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.preprocessing import normalize

from skgcl._columns import Matrix, as_finite_matrix
from skgcl._storage import record
from skgcl._utils.typing import TextTransformer

# Scripts that have no spaces go by single characters.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}|\d")
_STEM = 6  # In most languages, this many letters stand for all forms of a word.
_ROWS_TO_LEARN_FROM = 2**17


@record
@dataclass(eq=False)
class WordEncoding:
    """TF-IDF of the words that several texts share."""

    words: tuple[str, ...]
    weights: np.ndarray

    @classmethod
    def learn(cls, texts: np.ndarray, limit: int) -> Self:
        """Learn from the training rows."""
        counter, some = _counter(binary=True), texts[:: len(texts) // _ROWS_TO_LEARN_FROM + 1]
        try:
            counts = np.ravel(counter.fit_transform(some).sum(axis=0))
        except ValueError:  # No words at all.
            return cls(("",), np.zeros(1, np.float32))
        kept = np.argsort(-counts, kind="stable")[: min(np.sum(counts > 1) or limit, limit)]
        weights = 1 + np.log((1 + len(some)) / (1 + counts[np.sort(kept)]))
        return cls(
            tuple(counter.get_feature_names_out()[np.sort(kept)]), weights.astype(np.float32)
        )

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.words)

    def transform(self, texts: np.ndarray) -> Matrix:
        """Return rows of length 1, or of zeros for a text without a known word."""
        counts = sp.csr_array(_counter(vocabulary=self.words).transform(texts), dtype=np.float32)
        counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
        return normalize(counts, copy=False)


@record
@dataclass(eq=False)
class OwnTextEncoding:
    """A user's transformer of strings, fitted, whose rows are brought to a mean length of 1."""

    transformer: TextTransformer
    width: int
    mean: np.ndarray | None
    scale: float

    @classmethod
    def learn(cls, texts: np.ndarray, transformer: TextTransformer) -> Self:
        """Fit a clone on the training rows."""
        transformer = clone(transformer)
        transformer.fit(texts.tolist())
        rows = cls(transformer, 0, None, 1.0).transform(texts[:: len(texts) // 2**10 + 1])
        mean = None if sp.issparse(rows) else rows.mean(axis=0)
        square = ((rows if mean is None else rows - mean) ** 2).sum() / rows.shape[0]
        return cls(transformer, rows.shape[1], mean, float(square or 1) ** -0.5)

    def transform(self, texts: np.ndarray) -> Matrix:
        """Repeat the encoding on any texts."""
        subject = f"The rows of text_encoder={type(self.transformer).__name__}"
        rows = as_finite_matrix(self.transformer.transform(texts.tolist()), subject, "text")
        if rows.shape[0] != len(texts):
            raise ValueError(
                f"{subject} are {rows.shape[0]} for {len(texts)} texts. Return one each."
            )
        return (rows if self.mean is None else rows - self.mean) * np.float32(self.scale)


def _counter(**options: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(tokenizer=_stems, token_pattern=None, strip_accents="unicode", **options)


def _stems(text: str) -> list[str]:
    return [word[:_STEM] if word.isalpha() else word for word in _WORD.findall(text)]
