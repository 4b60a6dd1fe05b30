"""The encoding of a column of free text."""

import re
import uuid
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.preprocessing import normalize

from skgcl._columns import Matrix, Table, as_finite_matrix, to_dense
from skgcl._features._text_cache import encoded_once, identity_of, keep, kept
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

    def transform(self, texts: np.ndarray, table: Table) -> Matrix:
        """Return rows of length 1, or of zeros for a text without a known word."""
        return encoded_once(table, (self.words, self.weights.tobytes()), texts, self._encode)

    def _encode(self, texts: np.ndarray) -> Matrix:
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
    def learn(
        cls, texts: np.ndarray, transformer: TextTransformer, table: Table, column: str
    ) -> Self:
        """Fit a clone on a table's training rows, unless an equal one has been."""
        key = identity_of(transformer, texts.tolist())
        # A function may read variables that have changed since, which its row for a text shows.
        probe = np.array([max(table.categories[column], key=len, default="")], object)
        for earlier, row in kept(key):
            if np.array_equal(to_dense(earlier.unscaled(probe)), row):
                return earlier
        self = cls(clone(transformer), 0, None, 1.0)
        self.transformer.fit(texts.tolist())
        fitted, row = identity_of(self.transformer), to_dense(self.unscaled(probe))
        self.key = identity_of(fitted, row)
        rows = self.transform(texts, table)[:: len(texts) // 2**10 + 1]
        mean = None if sp.issparse(rows) else rows.mean(axis=0)
        square = ((rows if mean is None else rows - mean) ** 2).sum() / rows.shape[0]
        self.width, self.mean, self.scale = rows.shape[1], mean, float(square or 1) ** -0.5
        keep(table, key, (self, row))
        return self

    @cached_property
    def key(self) -> str:
        """What the transformer's rows are kept under. Copies share it, and files hold none."""
        return uuid.uuid4().hex

    def transform(self, texts: np.ndarray, table: Table) -> Matrix:
        """Repeat the encoding on any texts of a table."""
        rows = encoded_once(table, self.key, texts, self.unscaled)
        return (rows if self.mean is None else rows - self.mean) * np.float32(self.scale)

    def unscaled(self, texts: np.ndarray) -> Matrix:
        """Ask the transformer."""
        subject = f"The rows of text_encoder={type(self.transformer).__name__}"
        rows = as_finite_matrix(self.transformer.transform(texts.tolist()), subject, "text")
        if rows.shape[0] != len(texts):
            raise ValueError(
                f"{subject} are {rows.shape[0]} for {len(texts)} texts. Return one each."
            )
        return rows


def _counter(**options: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(tokenizer=_stems, token_pattern=None, strip_accents="unicode", **options)


def _stems(text: str) -> list[str]:
    return [word[:_STEM] if word.isalpha() else word for word in _WORD.findall(text)]
