"""The unit of work: some pairs of columns, and what a method found for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from covary._types import Counts

FEWEST_TESTED_ROWS = 4

# One entry for each pair. Every method gives n, pvalue, strength, shape and note; NaN is null.
Findings = dict[str, NDArray[Any]]

SHAPES = ("increasing", "decreasing", "curved", "wavy", "spread", "groups", "complex")
NO_SHAPE = -1


class Note(Enum):
    """Why a pair could not be tested, or what was special about its test."""

    NO_ROWS = "never filled in on the same row"
    FEW_ROWS = f"fewer than {FEWEST_TESTED_ROWS} rows have both values"
    CONSTANT = "one column is constant on the rows that have both values"
    EXACT = "small expected counts: the p-value is exact"
    GUARDED = "small expected counts: the p-value is from the permutation null, not the χ² tail"
    FROM_RANKS = "rare values or outliers: the p-value is the adaptive test's, which is larger"
    DETERMINED = "the controls determine one column, so nothing is left to test"
    ROWS_USED_UP = "the controls use up the rows"
    POOR_FIT = "the controls cannot be fitted well enough to tell whether a link remains"
    LEAK = "x all but determines the target: it may be a leak, recorded after the outcome"
    LEVELS = "two series: the p-value allows for the order of the rows"
    CHANGES = "two series: the p-value is that of their changes from row to row"
    ONLY_AS_ROWS = (
        "dependent if the rows were independent, but not as series: "
        "both columns remember their past, which fakes a link"
    )
    ONLY_AS_SERIES = (
        "not dependent if the rows were independent, but dependent as series: "
        "their changes from row to row go together"
    )

    @cached_property
    def code(self) -> int:
        return list(Note).index(self)


NO_NOTE = -1


@dataclass(frozen=True)
class Tile:
    """Pairs as positions among the tested columns. A run of pairs shares its x."""

    x: Counts
    y: Counts
    shapes_up_to: float = 1.0  # a pair with a larger p-value need not be given a shape yet
    corners: bool = False  # also give "corners", 3 x pairs x corners: z-scores, p-values, weights


class PairTest(Protocol):
    """A scan's method, ready to run on any thread."""

    @property
    def tile_side(self) -> int:
        """How many columns along each side make a good piece of work."""

    def __call__(self, tile: Tile) -> Findings: ...


def all_tiles(columns: int, side: int) -> Iterator[Tile]:
    for x0 in range(0, columns - 1, side):
        for y0 in range(x0, columns, side):
            xs, ys = np.arange(x0, min(x0 + side, columns)), np.arange(y0, min(y0 + side, columns))
            x, y = np.nonzero(xs[:, None] < ys)
            if len(x):
                yield Tile(x + x0, y + y0)


def target_tiles(columns: int, target: int, side: int) -> Iterator[Tile]:
    others = np.delete(np.arange(columns), target)
    # Small enough that every core gets some, even when there are only a few dozen pairs.
    step = min(side * side, max(side, len(others) // 16))
    for start in range(0, len(others), step):
        x = others[start : start + step]
        yield Tile(x, np.full(len(x), target))
