"""One side of a test: its values, and what is known of its columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covary._errors import InputError
from covary._stats.arrays import Array, namespace, pick, to_host
from covary._table.column import Column
from covary._types import Mask


@dataclass(frozen=True)
class Block:
    """Rows x columns, with NaN for a gap. A categorical column holds the numbers of its levels."""

    side: str  # "x", "y" or "given"
    values: Array  # in NumPy, unless the test is one that can read another library's
    labels: Sequence[str] | None = None  # None for an array, whose columns are x0, x1, ...
    typed: Sequence[Column] = ()  # the same columns, unless all are plain numbers
    pandas: bool = False
    notices: tuple[str, ...] = ()
    # A file's other columns, which are read only if the order of the rows is in question.
    bystanders: Callable[[], Iterable[Column]] = tuple

    @classmethod
    def of_columns(cls, side: str, columns: Sequence[Column]) -> "Block":
        if not columns:
            raise InputError(f"{side} has no columns.")
        values = np.array([np.where(c.gaps(), np.nan, c.floats()) for c in columns]).T
        return cls(side, values, [column.name for column in columns], columns)

    @property
    def n(self) -> int:
        return int(self.values.shape[0])

    @cached_property
    def is_finite(self) -> bool:
        xp = namespace(self.values)
        return bool(xp.all(xp.isfinite(self.values)))

    def name(self, position: int) -> str:
        return f"{self.side}{position}" if self.labels is None else self.labels[position]

    def column(self, position: int) -> Column:
        if self.typed:
            return self.typed[position]
        return Column(self.name(position), "numeric", to_host(self.values[:, position]))

    def columns(self) -> list[Column]:
        return [self.column(position) for position in range(self.values.shape[1])]

    def take(self, rows: Mask) -> "Block":
        typed = [column.take(rows) for column in self.typed]
        return replace(
            self,
            values=pick(self.values, np.flatnonzero(rows)),
            typed=typed,
            bystanders=lambda: (column.take(rows) for column in self.bystanders()),
        )
