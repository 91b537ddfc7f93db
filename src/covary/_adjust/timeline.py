"""Columns at a lag, and their changes from row to row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from covary._adjust.clocks import thinned
from covary._adjust.recode import difference_type
from covary._table.column import MISSING_LEVEL, Column
from covary._table.encode import CodedTable, Codes
from covary._table.profile import Profile
from covary._types import Floats, Mask


def lag_rows(rows: int, lag: int) -> tuple[slice, slice]:
    """The rows of x and of y that meet. With a positive lag, x comes first."""
    return slice(max(-lag, 0), rows - max(lag, 0)), slice(max(lag, 0), rows - max(-lag, 0))


def lagged_table(table: CodedTable, lag: int) -> CodedTable:
    """Every column as x, and then every column as y. They keep their classes."""
    whole = np.concatenate(table.chunks, axis=1) if len(table.chunks) > 1 else table.chunks[0]
    sides = lag_rows(table.rows, lag)
    profiles = [
        _cut(profile, f"{role}{c}", np.append(whole[c, : rows.start], whole[c, rows.stop :]))
        for role, rows in zip("xy", sides, strict=True)
        for c, profile in enumerate(table.profiles)
    ]
    codes: Any = np.concatenate([whole[:, rows] for rows in sides])
    return CodedTable(profiles, [codes])


def _cut(profile: Profile, name: str, lost: Codes) -> Profile:
    *counts, gaps = np.bincount(lost, minlength=len(profile.counts) + 1)
    left = {"counts": profile.counts - counts, "missing": profile.missing - int(gaps)}
    return replace(profile, name=name, rows=profile.rows - len(lost), **left)


def changes(column: Column) -> Column:
    """The step from the last value there was. A category shows the level that it enters."""
    present = ~column.gaps()
    values = column.values if present.all() else column.values[present]
    same = values[1:] == values[:-1]
    if column.ordered:
        steps = Column(column.name, difference_type(column), _differences(values, same))
    else:
        entered = np.where(same, len(column.levels), values[1:].astype(np.int32))
        steps = Column(column.name, "categorical", entered, [*column.levels, "(no change)"])
    if len(values) == len(present):
        return steps
    spread = np.full(len(present) - 1, np.nan if column.ordered else MISSING_LEVEL)
    spread[np.flatnonzero(present)[1:] - 1] = steps.values
    return replace(steps, values=spread)


def is_stepwise(column: Column) -> bool:
    values = thinned(column).values
    return not column.ordered or bool(np.mean(values[1:] == values[:-1]) > 0.5)


def _differences(values: np.ndarray, same: Mask) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        steps: Floats = np.subtract(values[1:], values[:-1], dtype=np.float64)
    steps[same] = 0
    # Steps that are equal but for rounding must tie, or their last digits would follow the level.
    finite = np.isfinite(values)
    ends = values.max(initial=0, where=finite), values.min(initial=0, where=finite)
    largest = max(float(ends[0]), -float(ends[1]), 1e-290)
    return steps.round(13 - int(np.log10(largest)), out=steps)


def change_controls(controls: Sequence[Column]) -> list[Column]:
    """A change may follow a control's change, or its value before and after."""
    steps = [changes(control) for control in controls if control.ordered]
    ends = (slice(None, -1), slice(1, None))
    return [*steps, *(control.take(rows) for control in controls for rows in ends)]
