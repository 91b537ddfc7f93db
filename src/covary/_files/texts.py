"""A column's distinct texts and their counts, which add over pieces in bounded memory."""

from dataclasses import dataclass

import polars as pl

from covary._files.words import DASHES, MISSING_AMONG_LEVELS

MOST_TEXTS = 100_000


@dataclass(frozen=True)
class Texts:
    """In the order in which they first occur.

    If there are too many, a sample stands for them. It goes by a hash, so the order of the rows
    cannot change it, and it holds every spelling of its texts and of the words for missing.
    """

    frame: pl.DataFrame  # text, count
    complete: bool = True

    @classmethod
    def of(cls, cells: pl.Series) -> "Texts":
        frame = cells.to_frame("text")
        if cells.dtype == pl.String:
            counted = frame.group_by("text", maintain_order=True).len("count")
        else:  # Categories are counted several times as fast in no order.
            counted = frame["text"].value_counts().sort("text")
        return cls._limited(counted.drop_nulls().cast({"text": pl.String, "count": pl.Int64}), True)

    def __add__(self, other: "Texts") -> "Texts":
        frame = pl.concat([self.frame, other.frame]).group_by("text", maintain_order=True).sum()
        return self._limited(frame, self.complete and other.complete)

    def including(self, other: "Texts") -> "Texts":
        """With these texts too, however many that makes."""
        frame = pl.concat([self.frame, other.frame]).unique(
            "text", keep="first", maintain_order=True
        )
        return Texts(frame, self.complete)

    @classmethod
    def _limited(cls, frame: pl.DataFrame, complete: bool) -> "Texts":
        if frame.height <= MOST_TEXTS:
            return cls(frame, complete)
        bare = frame["text"].str.strip_chars()
        keys = bare.str.to_lowercase().hash() * ~bare.is_in(sorted(MISSING_AMONG_LEVELS | DASHES))
        return cls(frame.filter(keys <= keys.bottom_k(MOST_TEXTS).max()), False)

    @property
    def texts(self) -> pl.Series:
        return self.frame["text"]
