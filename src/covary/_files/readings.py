"""A reading is the decision about one column of text: how to turn its cells into values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl


@dataclass(frozen=True, kw_only=True)
class Reading:
    # Each completes the sentence "Read 'a', 'b' ...".
    notes: tuple[str, ...] = field(default=(), compare=False)
    # A firm reading may be made from a sample: `parse` gives null for any cell that would alter it.
    firm: bool = True

    def parse(self, cells: pl.Expr) -> pl.Expr:
        """The values, null for a cell that does not fit. It works on any chunk of the column."""
        return cells

    def apply(self, cells: pl.Series) -> pl.Series:
        return cells.to_frame().select(self.parse(pl.first()).alias(cells.name)).to_series()

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True)
class Convention:
    """What settles a column that fits two readings: the user's choice, or the other columns."""

    chosen: str | None = None
    shown_elsewhere: Callable[[], str | None] = lambda: None

    def settle(self) -> str | None:
        return self.chosen or self.shown_elsewhere()
