"""One column, in the same form whatever library it came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._types import Counts, Floats, Mask

ColumnType = Literal["numeric", "boolean", "date", "duration", "ordinal", "categorical", "other"]

MISSING_LEVEL = -1
MOST_LEVELS = 1000


class ManyLevels(Sequence[str]):
    """Levels left in Polars, since making Python strings of them would cost more than the scan."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, position: Any) -> Any:
        return self.texts[position if isinstance(position, slice) else int(position)]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), MOST_LEVELS):
            yield from self.texts.slice(start, MOST_LEVELS).to_list()


def as_levels(texts: pl.Series) -> Sequence[str]:
    return ManyLevels(texts) if len(texts) > MOST_LEVELS else texts.to_list()


def as_texts(levels: Sequence[str]) -> pl.Series:
    return levels.texts if isinstance(levels, ManyLevels) else pl.Series(levels, dtype=pl.String)


def take_levels(levels: Sequence[str], positions: Counts) -> list[str]:
    if isinstance(levels, ManyLevels):
        return levels.texts.gather(positions).to_list()
    return [levels[position] for position in positions.tolist()]


@dataclass(frozen=True)
class Column:
    """Values as numbers, which may be a view of the caller's data and are never written to.

    A categorical column holds positions in `levels`, with `MISSING_LEVEL` for a gap. The others
    have NaN for a gap: an ordinal column holds positions in `levels`, and dates and durations
    hold microseconds. A column of type "other" holds nothing but gaps, and `note` says what it is.
    """

    name: str
    type: ColumnType
    values: NDArray[Any]
    levels: Sequence[str] = ()
    note: str | None = None

    @property
    def ordered(self) -> bool:
        return self.type != "categorical"

    def floats(self, rows: slice = slice(None)) -> Floats:
        return self.values[rows].astype(np.float64, copy=False)

    def gaps(self) -> Mask:
        gaps: Mask = np.isnan(self.values) if self.ordered else self.values < 0
        return gaps

    def take(self, rows: slice | NDArray[Any]) -> "Column":
        return Column(self.name, self.type, self.values[rows], self.levels, self.note)


def show_value(value: float, type: ColumnType, levels: Sequence[str] = (), digits: int = 15) -> str:
    """A value of an ordered column, in the column's own terms."""
    if type == "ordinal":
        return levels[int(value)]
    if type == "boolean":
        return str(bool(value)).lower()
    if type == "date":
        return str(np.datetime_as_string(np.datetime64(int(value), "us"), unit="auto"))
    if type == "duration":
        return f"{value / 1e6:.{digits}g} s"
    return np.format_float_positional(value, digits, fractional=False, trim="-")
