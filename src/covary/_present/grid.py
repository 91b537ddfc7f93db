"""The picture of one pair: its counts, their excess over independence, and the trend."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from covary._adjust.pair_tables import PairTable
from covary._present.axes import FEWEST_SHOWN_ROWS, Axis, make_axis
from covary._results.scan import ScanResult
from covary._table.profile import Profile
from covary._types import Counts, Floats

# Noise moves a residual by about 1, so it stays pale when this is the fullest colour.
_LEAST_FULL_SCALE = 4.0


@dataclass(frozen=True)
class Grid:
    """Tables have a row for each class of x, in the order `x_order` of its axis; likewise y."""

    x: Axis
    y: Axis
    x_order: Counts
    y_order: Counts
    counts: Floats
    excess: Floats  # from -1 to 1
    # The mean position of one column in each class of the other; NaN where rows are too few.
    trend_of: Literal["x", "y"] | None
    trend: Floats
    reading: str | None = None


class Grids:
    """The pictures of one scan, which share each column's axis."""

    def __init__(self, result: ScanResult, private: bool) -> None:
        self._result, self._private = result, private
        self._axes: dict[tuple[str, str | None, bytes, bytes, int], Axis] = {}

    def of(self, pair: PairTable) -> Grid:
        x_axis, y_axis = self._axis(pair.x, pair.reading), self._axis(pair.y, pair.reading)
        counts = x_axis.merge.T @ pair.counts @ y_axis.merge
        toward_y = pair.y.name == self._result.target
        return _make_grid(x_axis, y_axis, counts, self._private, toward_y, pair.reading)

    def _axis(self, profile: Profile, reading: str | None) -> Axis:
        classes = profile.counts.tobytes(), profile.lows.tobytes(), profile.missing
        if (key := (profile.name, reading, *classes)) not in self._axes:
            fewest = FEWEST_SHOWN_ROWS if self._private else 1
            self._axes[key] = make_axis(profile, self._result.missing == "category", fewest)
        return self._axes[key]


def _make_grid(
    x: Axis, y: Axis, counts: Floats, private: bool, toward_y: bool, reading: str | None
) -> Grid:
    """A `private` grid's colours do not tell small counts apart. A target keeps its own order."""
    x_rows = counts.sum(axis=1)
    expected = x_rows[:, None] * (counts.sum(axis=0) / max(x_rows.sum(), 1))
    seen = _blurred(counts, expected) if private else counts
    # Freeman and Tukey's residuals: unlike Pearson's, a few rows in a rare cell make no outlier.
    residuals = np.sqrt(seen) + np.sqrt(seen + 1) - np.sqrt(4 * expected + 1)
    excess = scaled(residuals)
    trend_of, trend = _trend(x, y, counts, toward_y)
    x_order, y_order = np.arange(len(x.labels)), np.arange(len(y.labels))
    if not x.ranked and not y.ranked:
        y_order = y_order if toward_y else _matching_order(seen.T, x_order)
        x_order = _matching_order(seen, y_order)
    elif not x.ranked:
        x_order = trend.argsort(kind="stable")
        trend = trend[x_order]
    elif not y.ranked and not toward_y:
        y_order = trend.argsort(kind="stable")
        trend = trend[y_order]
    if not (x.ranked and y.ranked):
        counts, excess = counts[x_order][:, y_order], excess[x_order][:, y_order]
    return Grid(x, y, x_order, y_order, counts, excess, trend_of, trend, reading)


def scaled(residuals: Floats) -> Floats:
    return residuals / max(float(np.abs(residuals).max()), _LEAST_FULL_SCALE)


def _blurred(counts: Floats, expected: Floats) -> Floats:
    """Small cells share their rows as independence would."""
    small = counts < FEWEST_SHOWN_ROWS
    share = np.vdot(small, counts) / (np.vdot(small, expected) + 1e-9)
    return np.where(small, np.minimum(share * expected, FEWEST_SHOWN_ROWS - 1), counts)


def _trend(
    x: Axis, y: Axis, counts: Floats, toward_y: bool
) -> tuple[Literal["x", "y"] | None, Floats]:
    if not x.ranked:
        return ("y", _means(counts, y.ranked)[0]) if y.ranked else (None, np.zeros(0))
    of_x, x_explained = _means(counts.T, x.ranked)
    if not y.ranked:
        return "x", of_x
    of_y, y_explained = _means(counts, y.ranked)
    # A U on its side has a flat trend of y.
    return ("x", of_x) if x_explained > 2 * y_explained and not toward_y else ("y", of_y)


def _means(counts: Floats, ranked: int) -> tuple[Floats, float]:
    """Each row's mean column, and how far these vary, in widths of the table."""
    counts = counts[:, :ranked]
    rows, sums = counts.sum(axis=1), counts @ np.arange(ranked)
    means = sums / np.maximum(rows, 1)
    variation = (sums @ means - sums.sum() ** 2 / max(rows.sum(), 1)) / ranked**2
    means[rows < FEWEST_SHOWN_ROWS] = np.nan
    return means, variation


def _matching_order(counts: Floats, other_order: Counts) -> Counts:
    """Levels that go with the same levels of the other column come together."""
    weights = counts * counts * counts  # so that a level's commonest partner decides
    centres: Floats = weights @ other_order.argsort() / (weights.sum(axis=1) + 1e-9)
    return centres.argsort(kind="stable")
