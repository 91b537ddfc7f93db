"""A reading is the decision about one column of text: how to turn its cells into values."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from covary._files.categories import by_level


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
        return by_level(cells, lambda texts: _parsed([texts], {self: [0]})[0])

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True)
class Convention:
    """What settles a column that fits two readings: the user's choice, or the other columns."""

    chosen: str | None = None
    shown_elsewhere: Callable[[], str | None] = lambda: None

    def settle(self) -> str | None:
        return self.chosen or self.shown_elsewhere()


def apply_readings(
    cells: Mapping[str, pl.Series], readings: Mapping[str, Reading]
) -> dict[str, pl.Series]:
    """The values of the columns that have a reading."""
    strings: list[pl.Series] = []
    values, positions = {}, defaultdict(list)
    for name in filter(readings.__contains__, cells):
        if cells[name].dtype == pl.String:
            positions[readings[name]].append(len(strings))
            strings.append(cells[name])
        else:
            values[name] = readings[name].apply(cells[name])
    return values | {own.name: own for own in (_parsed(strings, positions) if strings else ())}


def _parsed(strings: list[pl.Series], positions: Mapping[Reading, list[int]]) -> list[pl.Series]:
    """One query for all the columns, with one expression for those that share a reading."""
    texts = pl.DataFrame(strings)
    # By position, since Polars takes a name such as "^a$" for a pattern.
    query = texts.lazy().select(reading.parse(pl.nth(at)) for reading, at in positions.items())
    # Sharing an expression's repeated parts repays its planning only for long columns.
    plan = pl.QueryOptFlags(comm_subexpr_elim=texts.height > texts.width)
    return query.collect(engine="in-memory", optimizations=plan).get_columns()
