"""Putting rows in the order of time, and taking columns apart by it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from covary._adjust.clocks import direction, thinned
from covary._adjust.recode import difference_type
from covary._errors import InputError
from covary._files.wording import counted
from covary._table.column import MISSING_LEVEL, Column, show_value
from covary._table.encode import CodedTable, Codes
from covary._table.profile import Profile
from covary._types import Counts, Floats, Mask

Order = slice | Counts

AS_IT_IS, REVERSED = slice(None), slice(None, None, -1)


def order_by(time: Column, lags: int) -> Order:
    """The rows, oldest first. Rows with the same time stamp keep their order."""
    time = _as_ordered(time)
    if gaps := int(time.gaps().sum()):
        raise InputError(
            f"The time column {time.name!r} has {counted(gaps, 'missing value')}. "
            "Fill them in, or drop those rows."
        )
    order = {1: AS_IT_IS, -1: REVERSED}.get(direction(time))
    found = time.values.argsort(kind="stable") if order is None else order
    if lags:
        _check_unique(time.take(found))
    return found


def order_by_dates(dates: Iterable[Column], in_use: Sequence[str], lags: int) -> Order:
    """The order that the finest date column in order gives, if there is one."""
    dates = [column for column in dates if column.type == "date"]
    if in_order := [column for column in dates if direction(column)]:
        finest = max(in_order, key=lambda column: np.count_nonzero(np.diff(column.values)))
        if lags:
            _check_unique(finest)
        return AS_IT_IS if direction(finest) > 0 else REVERSED
    for column in dates if lags else ():
        steps = np.diff(column.values)
        if max(np.mean(steps > 0), np.mean(steps < 0)) > 0.8:  # series, one below the other
            _check_unique(column.take(column.values.argsort()))
        if column.name in in_use and np.any(steps):
            raise InputError(
                f"lags needs rows in the order of time, but the dates in {column.name!r} are not "
                f"in order. Pass time={column.name!r} (--time) to sort by them, or exclude them."
            )
    return AS_IT_IS


def _as_ordered(time: Column) -> Column:
    if time.type == "other":
        raise InputError(f"The time column {time.name!r} cannot order rows: it holds {time.note}.")
    if time.ordered:
        return time
    # Labels such as 2020-Q1 and 2020-W7 sort by their numbers, since the year comes first.
    forms = {re.sub(r"\d+", "#", level) for level in time.levels}
    if len(forms) != 1 or not all(re.match(r"\D*\d{4}|\D*\d+\D*$", level) for level in time.levels):
        raise InputError(
            f"The time column {time.name!r} holds text such as {min(time.levels, default='')!r}, "
            "which has no clear order. Use dates, numbers, or labels such as 2020-Q1."
        )
    rising = sorted(time.levels, key=lambda level: [int(n) for n in re.findall(r"\d+", level)])
    rank = {level: float(position) for position, level in enumerate(rising)}
    values = np.array([*(rank[level] for level in time.levels), np.nan])[time.values]
    return Column(time.name, "ordinal", values, rising)


def _check_unique(time: Column) -> None:
    if len(repeats := np.flatnonzero(time.values[1:] == time.values[:-1])):
        stamp = show_value(float(time.values[repeats[0]]), time.type, time.levels)
        raise InputError(
            f"lags needs one row for each time, but {time.name!r} repeats {stamp}. Pivot the table "
            "so that each series has a column of its own, or scan one series at a time."
        )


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
