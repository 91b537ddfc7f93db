"""Which column tells the time, and putting the rows in its order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from covary._adjust.bystanders import bystanders, readable
from covary._adjust.clocks import direction, wanders
from covary._errors import InputError
from covary._files.wording import counted
from covary._table.column import Column, show_value
from covary._table.parts import Parts
from covary._table.source import Source
from covary._types import Counts

Order = slice | Counts

AS_IT_IS, REVERSED = slice(None), slice(None, None, -1)

_TIME_NAME = re.compile(r"(date|time|timestamp)$|^(day|week|month|quarter|year)$", re.IGNORECASE)
_TRIAL_ROWS, _TRIAL_COLUMNS, _TRIAL_DATES = 1024, 64, 3


def in_time_order(
    source: Source, in_use: Sequence[str], time: str | None, lags: int, maybe_series: bool
) -> Source:
    if time is not None:
        order = order_by(source.whole([time])[0], lags)
        return source if order is AS_IT_IS else reordered(source, source.whole(in_use), order)
    if not lags:
        return _unshuffled(source, in_use) if maybe_series else source
    columns = source.whole(in_use)
    others = bystanders(source, in_use, len(columns[0].values))
    dates = [*columns, *others, *source.whole([source.index] if source.index else [])]
    return reordered(source, columns, order_by_dates(dates, [*in_use, source.index], lags))


def reordered(source: Source, columns: Sequence[Column], order: Order) -> Source:
    held = {column.name: column.take(order) for column in columns}

    def read_column(name: str) -> Column:
        return held.get(name) or source.whole([name])[0].take(order)

    return replace(source.holding(list(held.values())), read_column=read_column, index=source.index)


def _unshuffled(source: Source, in_use: Sequence[str]) -> Source:
    """Prices that are out of order would pass the check for series, and still fake a link."""
    if isinstance(source.chunks, Parts) or len(in_use) < 2:
        return source
    columns, used = source.whole(in_use), set(in_use)
    named = [name for name in source.names if name not in used and _TIME_NAME.search(name)]
    others = readable(source, [*named[:_TRIAL_DATES], *filter(None, [source.index])])
    dates = [c for c in (*others, *columns) if c.type == "date" or _TIME_NAME.search(c.name)]
    numbers = [column for column in columns if column.type == "numeric"]
    for date in [column for column in dates if column.ordered][:_TRIAL_DATES]:
        if direction(date):
            return source
        oldest = date.values.argpartition(min(_TRIAL_ROWS, len(date.values)) - 1)[:_TRIAL_ROWS]
        oldest = oldest[date.values[oldest].argsort(kind="stable")]
        tried = numbers[:: len(numbers) // _TRIAL_COLUMNS + 1]
        if tried and wanders(np.array([own.values[oldest] for own in tried], float)).sum() > 1:
            notice = f"The rows were put in the order of {date.name!r}, in which they are series."
            source = replace(source, notices=(*source.notices, notice))
            return reordered(source, columns, date.values.argsort(kind="stable"))
    return source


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


def order_by_dates(dates: Iterable[Column], in_use: Sequence[str | None], lags: int) -> Order:
    """The order that the finest date column in order gives, if there is one."""
    dates = [date for column in dates if (date := _as_date(column))]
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


def _as_date(column: Column) -> Column | None:
    """Also 2020, 20200131, 2020-Q1 or a number named as a time, if each row has its own in turn."""
    if column.type == "date":
        return column
    if not column.ordered:
        starts_with_year = all(re.match(r"(18|19|20)\d\d\D", level) for level in column.levels)
        if not (starts_with_year and _sort_by_numbers(column.levels)):
            return None
        column = _as_ordered(column)
    elif column.type != "numeric" or not (_TIME_NAME.search(column.name) or _has_years(column)):
        return None
    return column if direction(column) and np.diff(column.values).all() else None


def _has_years(column: Column) -> bool:
    low, high = column.floats().min(initial=np.inf), column.floats().max(initial=0)
    return any(low >= 1800 * unit and high < 2101 * unit for unit in (1, 100, 10_000))


def _sort_by_numbers(labels: Sequence[str]) -> bool:
    """Labels such as 2020-Q1 and 2020-W7 do, since the year comes first."""
    forms = {re.sub(r"\d+", "#", label) for label in labels}
    return len(forms) == 1 and all(re.match(r"\D*\d{4}|\D*\d+\D*$", label) for label in labels)


def _as_ordered(time: Column) -> Column:
    if time.type == "other":
        raise InputError(f"The time column {time.name!r} cannot order rows: it holds {time.note}.")
    if time.ordered:
        return time
    if not _sort_by_numbers(time.levels):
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
