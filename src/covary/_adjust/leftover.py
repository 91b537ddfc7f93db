"""How much of a column's memory is left once the keys that sorted the rows are removed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from covary._adjust.basis import usual_size
from covary._adjust.clocks import has_few_values
from covary._adjust.controls import Controls
from covary._adjust.residuals import remove_controls
from covary._table.classes import rank_classes
from covary._table.column import Column
from covary._table.profile import Rules
from covary._types import Counts, Floats, Mask, Singles

# The most that a column may resemble its previous row, once the keys are removed.
_WITHIN_GROUPS, _ALONG_A_NUMBER = 0.5, 0.3


class Leftover(NamedTuple):
    """What is left of each column's memory once some keys are removed."""

    persistence: Floats  # its correlation with the previous row
    remembers: Mask  # by any sign, however faint
    slight: Mask  # little enough for a sorted table


def leftover(keys: Sequence[Column], columns: Sequence[Column]) -> Leftover:
    rows = len(keys[0].values)
    numbers = [key for key in keys if key.ordered and not has_few_values(key)]
    controls = Controls.of(keys, gaps_count=True)
    # Few terms, so that a series which wanders cannot pass for a curve.
    terms = np.clip(rows / 20, 1, 32) / max(usual_size(rows, len(controls.points)), 1)
    left = remove_controls(
        columns, replace(controls, growth=terms), Rules(rank_classes), grow=False
    )
    persistence, remembers = np.zeros(len(columns)), np.zeros(len(columns), bool)
    for c, column in enumerate(columns):
        if not any(_is_smooth(column, key) for key in numbers):
            leading = left.of(c)[: 1 if left.orders[c] else None]
            persistence[c] = np.vdot(leading[:, 1:], leading[:, :-1]) / max(len(leading), 1)
            remembers[c] = _remembers(left.of(c)[:2])
    most = _ALONG_A_NUMBER if numbers else _WITHIN_GROUPS
    return Leftover(persistence, remembers, persistence < most)


def _remembers(features: Singles) -> bool:
    """Whether a row goes with the one, the few or the many before it, at about the 1% level."""
    totals, least = features.astype(np.float64).cumsum(axis=1), 1.0
    for window in (1, 8, 64)[: 2 + (features.shape[1] > 500)]:
        products = features[:, window + 1 :] * (totals[:, window:-1] - totals[:, : -window - 1])
        z = products.sum(axis=1) / np.sqrt(np.square(products).sum(axis=1) + 1e-18)
        least = min(least, ndtr(-z).min(initial=1))
    return least < 0.01


def _is_smooth(column: Column, key: Column) -> bool:
    """Whether it is a function of the key with no noise: a cubic then beats a line by far."""
    known = np.isfinite(key.floats()) & np.isfinite(column.floats()) & column.ordered
    x, first = np.unique(key.floats()[known], return_index=True)
    y = column.floats()[known][first]
    if len(x) < 10:
        return False
    with np.errstate(all="ignore"):
        line, cubic = (_interpolation_error(x, y, np.array(o)) for o in ([-1, 1], [-2, -1, 1, 2]))
        return bool(cubic < 0.05 * line + 1e-9 * np.median(np.abs(np.diff(y))))


def _interpolation_error(x: Floats, y: Floats, offsets: Counts) -> float:
    middle = np.arange(2, len(x) - 2)
    apart = x[middle + offsets[:, None]] - x[middle]
    error = -y[middle]
    for k, offset in enumerate(offsets):
        others = np.delete(apart, k, axis=0)
        error += y[middle + offset] * np.prod(others / (others - apart[k]), axis=0)
    return float(np.median(np.abs(error)))
