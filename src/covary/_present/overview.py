"""A scan at a glance: which pairs stand out, and the charts of them all."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import leaves_list, linkage

from covary._adjust.pair_tables import PairTable
from covary._present.charts import Bar, Bars, HeatMap
from covary._present.printout import plain, show_number
from covary._results.frames import records
from covary._results.scan import ScanResult
from covary._types import Counts

Row = dict[str, Any]

# Correlation misses a dependent pair when |r| is under this share of its strength.
MISSED_BELOW = 0.5

_MOST_MAPPED, _MAPPED_OF_MORE = 100, 60
_MOST_RANKED = 30
_MOST_LAGGED = 20


class Overview:
    """Pairs are given as positions in `result.pairs`, where the significant come first."""

    def __init__(self, result: ScanResult) -> None:
        self.result, self.findings = result, result._findings
        self.names = [plain(name) for name in result._names]
        self.reach: int = result.lags
        self.lagged = self.reach > 0

    def rows(self, pairs: Sequence[int] | Counts) -> list[Row]:
        frame, at = self.result.pairs, np.asarray(pairs, np.intp)
        return records(frame[at] if isinstance(frame, pl.DataFrame) else frame.iloc[at])

    def as_changes(self, pair: int) -> bool:
        return "changes" in self.findings and bool(self.findings["changes"][pair])

    def table(self, pair: int) -> PairTable:
        """As `ScanResult._pair`, without its search through all the pairs."""
        x, y = (int(self.findings[side][pair]) for side in "xy")
        lag = int(self.findings["lag"][pair]) if self.lagged else 0
        return self.result._tables.pair(x, y, lag, self.as_changes(pair))

    @cached_property
    def best(self) -> Counts:
        """Each pair of columns once, at its best lag."""
        x, y = self.findings["x"], self.findings["y"]
        if not self.lagged:
            return np.arange(len(x))
        return np.sort(np.unique(x.astype(np.int64) << 32 | y, return_index=True)[1])

    @cached_property
    def dependent(self) -> Counts:
        return self.best[: self.best.searchsorted(self.result.n_significant)]

    @cached_property
    def missed(self) -> Counts:
        """Dependent pairs that Pearson's r makes look weak."""
        r, strength = (self.findings[key][self.dependent] for key in ("correlation", "strength"))
        missed: Counts = self.dependent[np.abs(r) < MISSED_BELOW * strength]
        return missed

    def charts(self) -> list[Bars | HeatMap]:
        whole = self._ranking() if self.result.target else self._map()
        return [whole, self._by_lag()] if self.lagged else [whole]

    def _ranking(self) -> Bars:
        pairs = self.best[:_MOST_RANKED].tolist()
        bars = [
            Bar(
                plain(row["x"]) + (f" (lag {row['lag']})" if self.lagged else ""),
                row["strength"] or 0.0,
                show_number(row["strength"]) or "not tested",
                pair >= self.result.n_significant,
                pair,
            )
            for pair, row in zip(pairs, self.rows(pairs), strict=True)
        ]
        features = len(self.names) - 1
        caption = f"The first {len(bars)} of {features:,} columns. " * (len(bars) < features)
        caption += "Grey bars are not significant." * any(bar.muted for bar in bars)
        title = f"What goes with {plain(self.result.target or '')}"
        return Bars(title, "strength", bars, caption.strip(), full=1.0)

    def _map(self) -> HeatMap:
        columns = self._mapped_columns()
        place = np.full(len(self.names), -1)
        place[columns] = np.arange(len(columns))
        x, y = (place[self.findings[side][self.best]] for side in "xy")
        inside = (x >= 0) & (y >= 0)
        pairs = np.full((len(columns),) * 2, -1)
        pairs[x[inside], y[inside]] = pairs[y[inside], x[inside]] = self.best[inside]
        order = _related_together(self._heat_map("", [], [], pairs))
        names = [self.names[column] for column in columns[order]]
        caption = "Related columns are placed together."
        if len(columns) < len(self.names):
            part = f"{len(columns)} of {len(self.names):,} columns"
            caption = f"{part}, those of the strongest pairs. {caption}"
        title = "Strength of each pair" + " at its best lag" * self.lagged
        return self._heat_map(title, names, names, pairs[order][:, order], caption)

    def _mapped_columns(self) -> Counts:
        absent = len(self.findings["x"])
        first = np.full(len(self.names), absent)
        for side in "xy":
            np.minimum.at(first, self.findings[side], np.arange(absent))
        columns = first.argsort(kind="stable")[: np.count_nonzero(first < absent)]
        return np.sort(columns if len(columns) <= _MOST_MAPPED else columns[:_MAPPED_OF_MORE])

    def _by_lag(self) -> HeatMap:
        x, y, lag = (self.findings[key] for key in ("x", "y", "lag"))
        leading, reach = self.best[:_MOST_LAGGED], self.reach
        pairs = np.full((len(leading), 2 * reach + 1), -1)
        for row, pair in zip(pairs, leading, strict=True):
            own = np.flatnonzero((x == x[pair]) & (y == y[pair]))
            row[lag[own] + reach] = own
        names = [f"{self.names[x[pair]]} and {self.names[y[pair]]}" for pair in leading]
        lags = [str(step) for step in range(-reach, reach + 1)]
        caption = f"The {len(leading)} strongest pairs. " * (len(leading) < len(self.best))
        caption += "At a positive lag, the first column of the pair comes first."
        return self._heat_map("Strength by lag", names, lags, pairs, caption, "lag")

    def _heat_map(
        self, title: str, rows: list[str], columns: list[str], pairs: Counts, *words: str
    ) -> HeatMap:
        strength = np.where(pairs < 0, np.nan, self.findings["strength"][pairs])
        significant = (pairs >= 0) & (pairs < self.result.n_significant)
        return HeatMap(title, rows, columns, pairs, strength, significant, *words)


def _related_together(chart: HeatMap) -> Counts:
    distances = 1 - np.where(chart.significant, np.clip(chart.strength, 0, 1), 0)
    tree = linkage(distances[np.triu_indices(len(distances), 1)], "average", optimal_ordering=True)
    order: Counts = leaves_list(tree)
    # The stronger end goes first, where it is read first.
    return (
        order[::-1] if distances.sum(axis=1)[order] @ np.linspace(-1, 1, len(order)) < 0 else order
    )
