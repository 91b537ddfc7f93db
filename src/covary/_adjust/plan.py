"""From a scan's options to the test that runs at each lag."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from covary._adjust.bystanders import bystanders
from covary._adjust.dating import REVERSED, order_by_dates, reordered
from covary._adjust.pair_tables import Changes, PairTables
from covary._adjust.reading import Reading, lagged_columns
from covary._adjust.remembered import places_among
from covary._adjust.seriality import Seriality, find_series
from covary._adjust.series import Series
from covary._files.wording import listed
from covary._pairs.correlation import correlations
from covary._pairs.tile import Findings, PairTest
from covary._table.column import Column
from covary._table.encode import CodedTable, encode_source
from covary._types import Floats

TimeSeries = Literal["auto"] | bool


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

    def notices(self, target: int | None, lags: int) -> Iterator[str]:
        if lags and target is not None and not self.series and self.seriality.evident.any():
            series = [self.reading.names[c] for c in np.flatnonzero(self.seriality.evident)]
            yield (
                f"The target does not remember its past, so {listed(series)} went in as levels. "
                "To test whether their changes lead it, scan those."
            )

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
    seriality = seriality_of(controlled, time_series)
    if len(seriality.involved(target)) and not ordered:
        # Only now does it matter which end is the oldest.
        dated = [profile.name for profile in reading.table.profiles if profile.type == "date"]
        dates = source.whole([*dated, *filter(None, [source.index])])
        if order_by_dates(dates, (), 0) is REVERSED:
            source = reordered(source, source.whole(reading.names), REVERSED)
            table = encode_source(source, reading.table.profiles)
            return make_plan(
                Reading(reading.method, source, table), given, time_series, target, True
            )
    return Plan(controlled, reading.table, seriality, Series.of(controlled, seriality, target))


def seriality_of(
    reading: Reading,
    time_series: TimeSeries,
    values: Callable[[int], Column] | None = None,
    maybe_sorted: bool = True,
) -> Seriality:
    """`values` stands in for the reading's columns. Unless `maybe_sorted`, no others are read."""
    source, table = reading.source, reading.table
    if time_series != "auto":
        return Seriality.uniform(len(table.profiles), time_series is True)
    others = partial(bystanders, source, reading.names, table.rows)
    gaps_count = reading.method.rules.gaps_count
    return find_series(
        table, values or reading.column, gaps_count, others if maybe_sorted else tuple
    )
