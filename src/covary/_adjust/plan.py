"""From a scan's options to the test that runs at each lag."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from covary._adjust.pair_tables import Changes, PairTables
from covary._adjust.reading import Reading, lagged_columns
from covary._adjust.remembered import places_among
from covary._adjust.seriality import Seriality, find_series
from covary._adjust.series import Series
from covary._adjust.timeline import AS_IT_IS, REVERSED, Order, order_by, order_by_dates
from covary._errors import InputError
from covary._pairs.correlation import correlations
from covary._pairs.tile import Findings, PairTest
from covary._table.column import Column
from covary._table.encode import CodedTable, encode_source
from covary._table.source import Source
from covary._types import Floats

TimeSeries = Literal["auto"] | bool

# Columns that are not in use are read, for what they tell of the order, up to this many values.
_BYSTANDER_VALUES = 2e7
_MOST_BYSTANDERS = 500


@dataclass(frozen=True)
class Plan:
    reading: Reading
    raw: CodedTable  # before any controls
    seriality: Seriality
    series: Series | None

    def test(self, alpha: float, lag: int) -> PairTest:
        return (self.series or self.reading).test(alpha, lag)

    def tables(self) -> PairTables:
        given = tuple(control.name for control in self.reading.controls)
        return PairTables(self.reading.table, given, self.changes())

    def changes(self) -> Changes | None:
        """Also where the target is no series, since they tell twins from mere trends."""
        if self.series:
            steps = self.series.changes
            return Changes(steps.reading.table, steps.positions) if steps else None
        if len(columns := np.flatnonzero(self.seriality.evident)) < 2:
            return None
        places = places_among(columns, len(self.raw.profiles))
        return Changes(self.reading.of_changes(columns)[0].table, places)

    @property
    def series_names(self) -> tuple[str, ...]:
        evident = np.flatnonzero(self.seriality.evident).tolist() if self.series else []
        return tuple(self.raw.profiles[column].name for column in evident)

    def correlations(self, findings: Findings) -> Floats:
        """Pearson's r of the columns as they are, at each pair's lag."""
        source, profiles = self.reading.source, self.raw.profiles
        x, y = findings["x"], findings["y"]
        if "lag" not in findings:
            return correlations(source, profiles, x, y)
        result, columns = np.empty(len(x)), source.whole([profile.name for profile in profiles])
        for lag in np.unique(findings["lag"]).tolist():
            own, shifted = findings["lag"] == lag, lagged_columns(columns, lag)
            named = [replace(p, name=c.name) for p, c in zip([*profiles] * 2, shifted, strict=True)]
            result[own] = correlations(
                source.holding(shifted), named, x[own], y[own] + len(profiles)
            )
        return result


def make_plan(
    reading: Reading,
    given: Sequence[str],
    time_series: TimeSeries,
    target: int | None,
    ordered: bool,
) -> Plan:
    source, controlled = reading.source, reading.given(reading.source.whole(given))
    seriality = _seriality(controlled, time_series)
    if len(seriality.involved(target)) and not ordered:
        # Only now does it matter which end is the oldest.
        dates = source.whole([p.name for p in reading.table.profiles if p.type == "date"])
        if order_by_dates(dates, (), 0) is REVERSED:
            source = _reordered(source, source.whole(reading.names), REVERSED)
            table = encode_source(source, reading.table.profiles)
            return make_plan(
                Reading(reading.method, source, table), given, time_series, target, True
            )
    return Plan(controlled, reading.table, seriality, Series.of(controlled, seriality, target))


def in_time_order(source: Source, in_use: Sequence[str], time: str | None, lags: int) -> Source:
    if time is not None:
        order = order_by(source.whole([time])[0], lags)
        return source if order is AS_IT_IS else _reordered(source, source.whole(in_use), order)
    if not lags:
        return source
    columns = source.whole(in_use)
    others = bystanders(source, in_use, len(columns[0].values))
    return _reordered(source, columns, order_by_dates([*columns, *others], in_use, lags))


def _reordered(source: Source, columns: Sequence[Column], order: Order) -> Source:
    held = {column.name: column.take(order) for column in columns}

    def read_column(name: str) -> Column:
        return held.get(name) or source.whole([name])[0].take(order)

    return replace(source.holding(list(held.values())), read_column=read_column)


def _seriality(reading: Reading, time_series: TimeSeries) -> Seriality:
    source, table = reading.source, reading.table
    if time_series != "auto":
        return Seriality.uniform(len(table.profiles), time_series is True)
    others = partial(bystanders, source, reading.names, table.rows)
    gaps_count = reading.method.rules.gaps_count
    return find_series(table, reading.column, gaps_count, others)


def bystanders(source: Source, in_use: Sequence[str], rows: int) -> Iterator[Column]:
    """The input columns that are not tested, as far as they are cheap to read."""
    tested = set(in_use)
    names = [name for name in source.names if name not in tested]
    most = int(min(_BYSTANDER_VALUES // max(rows, 1), _MOST_BYSTANDERS))
    return (column for column in _readable(source, names[:most]) if column.type != "other")


def _readable(source: Source, names: Sequence[str]) -> Sequence[Column]:
    """A file is parsed anew for each call, so columns are read together where they can be."""
    try:
        return source.whole(names) if names else []
    except InputError:  # the user may have left one out because it cannot be read
        halves = (names[: len(names) // 2], names[len(names) // 2 :]) if len(names) > 1 else ()
        return [column for half in halves for column in _readable(source, half)]
