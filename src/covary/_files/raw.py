"""One file's cells, before any text is typed, as stretches of rows that can each be read alone."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from covary._files.wording import counted


@dataclass(frozen=True)
class Remarks:
    """What reading some rows showed. They add over the stretches of a file."""

    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    line_breaks: int = 0
    first_line_break: int = 0

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(
            self.rows + other.rows,
            self.left_out + other.left_out,
            self.line_breaks + other.line_breaks,
            self.first_line_break or other.first_line_break,
        )

    def notices(self) -> list[str]:
        notices = [f"Left out {counted(n, kind)}." for kind, n in sorted(self.left_out.items())]
        if not self.line_breaks:
            return notices
        # A quote left open until another one closes it is valid CSV, so this is its only trace.
        breaks = counted(self.line_breaks, "line break")
        return [
            f"Quoted cells hold {breaks}, the first on line {self.first_line_break:,}.",
            *notices,
        ]


class Stretch(Protocol):
    @property
    def height(self) -> int:
        """At least its number of rows."""

    def read(self, wanted: Sequence[int], few: Collection[int]) -> tuple[list[pl.Series], Remarks]:
        """Columns by position. Those with `few` distinct texts may come as categories."""

    def split(self, rows: int) -> Sequence["Stretch"]:
        """Into stretches of this many rows, if it can be."""


@dataclass(frozen=True)
class HeldStretch:
    frame: pl.DataFrame
    remarks: Remarks

    @property
    def height(self) -> int:
        return self.frame.height

    def read(self, wanted: Sequence[int], few: Collection[int]) -> tuple[list[pl.Series], Remarks]:
        return [self.frame.to_series(position) for position in wanted], self.remarks

    def split(self, rows: int) -> Sequence[Stretch]:
        return [self]


@dataclass(frozen=True)
class RawTable:
    """`header` is None if the file has none."""

    stretches: Sequence[Stretch]
    header: Sequence[str] | None
    dtypes: Sequence[pl.DataType]
    notices: Sequence[str] = ()
    text_size: int = 0
