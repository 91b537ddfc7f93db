"""A column's distinct texts and their counts, which add over pieces in bounded memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from covary._files.categories import levels_of
from covary._files.words import DASHES, MISSING_AMONG_LEVELS

MOST_TEXTS = 100_000


@dataclass(frozen=True)
class Texts:
    """A text may be listed once for each piece, until the list grows long.

    If there are too many, a sample stands for them. It goes by a hash, so the order of the rows
    cannot change it, and it holds every spelling of its texts and of the words for missing.
    """

    texts: pl.Series
    rows: pl.Series
    complete: bool = True

    @classmethod
    def of(cls, cells: pl.Series) -> "Texts":
        filled = cells.drop_nulls() if cells.has_nulls() else cells
        if cells.dtype == pl.String:
            texts, rows = filled.alias("text").value_counts().get_columns()
        else:  # NumPy counts categories twice as fast.
            texts = levels_of(cells)
            counts = np.bincount(filled.to_physical().to_numpy(), minlength=len(texts))
            texts = texts if counts.all() else texts.filter(counts > 0)
            rows = pl.Series(counts[counts > 0])
        return cls(texts.alias("text"), rows.cast(pl.Int64).alias("count"))._sampled()

    def __add__(self, other: "Texts") -> "Texts":
        both = self.including(other)
        if len(both.texts) <= MOST_TEXTS:
            return both
        merged = pl.DataFrame([both.texts, both.rows]).group_by("text").sum()
        return Texts(merged["text"], merged["count"], both.complete)._sampled()

    def including(self, other: "Texts") -> "Texts":
        """With these texts too, however many that makes."""
        texts, rows = pl.concat([self.texts, other.texts]), pl.concat([self.rows, other.rows])
        return Texts(texts, rows, self.complete and other.complete)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Shuffled, so that the first few are a fair sample, and alike however the rows lie."""
        texts, order = self.texts.to_list(), self.texts.hash().to_numpy().argsort()
        counts = dict.fromkeys(map(texts.__getitem__, order.tolist()), 0)
        for text, rows in zip(texts, self.rows.to_list(), strict=True):
            counts[text] += rows
        return counts

    def filter(self, kept: pl.Series) -> "Texts":
        return Texts(self.texts.filter(kept), self.rows.filter(kept), complete=False)

    def _sampled(self) -> "Texts":
        if len(self.texts) <= MOST_TEXTS:
            return self
        bare = self.texts.str.strip_chars()
        keys = bare.str.to_lowercase().hash() * ~bare.is_in(sorted(MISSING_AMONG_LEVELS | DASHES))
        return self.filter(keys <= keys.bottom_k(MOST_TEXTS).max())
