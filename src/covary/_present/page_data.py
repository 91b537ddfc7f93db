"""What a scan's report holds for its script: charts, a row for each pair, and their pictures."""

from typing import Any

import numpy as np

from covary._present.axes import FEWEST_SHOWN_ROWS, Axis
from covary._present.charts import Bars, HeatMap
from covary._present.effect import effect_bars
from covary._present.grid import Grid, Grids
from covary._present.overview import Overview, Row
from covary._present.printout import plain, show_number, show_p
from covary._table.kept import KeptChunks
from covary._types import Counts

Json = dict[str, Any]

_MOST_LISTED, _LISTED_OF_MORE, _MISSED_OF_MORE = 5000, 2000, 500
# Pictures stop at about 3 MB, or after a second or two of counting.
_MOST_CELLS, _CELLS_TO_A_BAR = 600_000, 20
_MOST_ROWS_COUNTED = 1_000_000_000
_FEWEST_PICTURES = 50
# An excess travels as one letter: "a" is the fullest shortage, "m" none and "y" the fullest excess.
_NO_EXCESS, _EXCESS_STEPS = ord("m"), 12


def scan_data(overview: Overview) -> Json:
    charts = overview.charts()
    listed = _listed(overview, charts)
    rows, missed = overview.rows(listed), np.isin(listed, overview.missed)
    pictures = _Pictures(overview)
    # Those that the findings name come first, so that they are never the ones left out.
    for at in dict.fromkeys([*np.flatnonzero(missed)[:10].tolist(), *range(len(rows))]):
        rows[at]["grid"] = None if rows[at]["pvalue"] is None else pictures.of(listed[at])
        rows[at]["changes"] = overview.as_changes(listed[at]) or None
    position = {name: column for column, name in enumerate(overview.result._names)}
    return {
        "names": overview.names,
        "target": position.get(overview.result.target or ""),
        "significant": overview.result.n_significant,
        "lags": overview.reach,
        "scope": _scope(overview, len(listed)),
        "fewest": FEWEST_SHOWN_ROWS,
        "charts": [_chart(chart) for chart in charts],
        "pairs": [
            _pair(row, position) | {"id": pair} | ({"missed": True} if is_missed else {})
            for pair, row, is_missed in zip(listed.tolist(), rows, missed, strict=True)
        ],
        "axes": [
            {"name": axis.name, "labels": axis.labels, "ranked": axis.ranked}
            for axis in pictures.axes
        ],
    }


def _listed(overview: Overview, charts: list[Bars | HeatMap]) -> Counts:
    if (kept := len(overview.findings["x"])) <= _MOST_LISTED:
        return np.arange(kept)
    charted = [
        chart.pairs[chart.pairs >= 0] if isinstance(chart, HeatMap) else overview.best[:100]
        for chart in charts
    ]
    leading = overview.best[:_LISTED_OF_MORE], overview.missed[:_MISSED_OF_MORE]
    return np.unique(np.concatenate([*leading, *charted]))


def _scope(overview: Overview, listed: int) -> str:
    kept = len(overview.findings["x"])
    if listed < kept:
        strongest = min(_LISTED_OF_MORE, len(overview.best))
        return (
            f"To stay small, this report holds the strongest {strongest:,} pairs, the strongest "
            f"that correlation misses, and those in its charts: {listed:,} of {kept:,}."
        )
    if kept < overview.result.n_pairs:
        return f"The scan kept the strongest {kept:,} of {overview.result.n_pairs:,} pairs."
    return ""


def _chart(chart: Bars | HeatMap) -> Json:
    if isinstance(chart, Bars):
        return vars(chart)
    words = {key: getattr(chart, key) for key in ("title", "rows", "columns", "caption", "across")}
    return words | {"pairs": chart.pairs.tolist()}


def _pair(row: Row, position: dict[str, int]) -> Json:
    """Figures go as the texts that the terminal shows. What is absent is left out."""
    facts = {
        "x": position[row["x"]],
        "y": position[row["y"]],
        "strength": show_number(row["strength"]),
        "shape": row["shape"],
        "changes": row["changes"],
        "p": show_p(row["adjusted_pvalue"]),
        "r": show_number(row["correlation"]),
        "n": row["n"],
        "lag": row.get("lag"),
        "iv": show_number(row.get("information_value")),
        "note": row["note"] and plain(row["note"]),
        "grid": row["grid"],
    }
    return {key: value for key, value in facts.items() if value is not None and value != ""}


class _Pictures:
    def __init__(self, overview: Overview) -> None:
        self._overview, self._grids = overview, Grids(overview.result, private=True)
        chunks = overview.result._table.chunks
        counted_ahead = isinstance(chunks, KeptChunks) and chunks.tables and not overview.lagged
        rows = 1 if counted_ahead else overview.result.n_rows
        self._left = max(_MOST_ROWS_COUNTED // rows, _FEWEST_PICTURES)
        self._cells_left = _MOST_CELLS
        self.axes: dict[Axis, int] = {}

    def of(self, pair: int) -> Json | None:
        if self._left <= 0 or self._cells_left <= 0:
            return None
        grid = self._grids.of(self._overview.table(pair))
        self._left, self._cells_left = self._left - 1, self._cells_left - grid.counts.size
        axes = [self.axes.setdefault(axis, len(self.axes)) for axis in (grid.x, grid.y)]
        effect = effect_bars(self._overview.result, grid, private=True)
        self._cells_left -= _CELLS_TO_A_BAR * len(effect.bars) if effect else 0
        return {"axes": axes} | _grid(grid) | ({"effect": vars(effect)} if effect else {})


def _grid(grid: Grid) -> Json:
    counts = grid.counts.astype(np.int64)
    # Exact totals would give the small cells away.
    totals = [
        [(total + 2) // 5 * 5 for total in counts.sum(axis=across).tolist()] for across in (1, 0)
    ]
    counts[counts < FEWEST_SHOWN_ROWS] = 0
    letters = (grid.excess * _EXCESS_STEPS + (_NO_EXCESS + 0.5)).astype(np.uint8)
    packed: Json = {
        "counts": counts.ravel().tolist(),
        "totals": totals,
        "excess": letters.tobytes().decode(),
    }
    if not (grid.x.ranked and grid.y.ranked):
        packed["orders"] = [grid.x_order.tolist(), grid.y_order.tolist()]
    if grid.trend_of:
        packed["trendOf"] = grid.trend_of
        packed["trend"] = [mean if mean == mean else None for mean in grid.trend.round(1).tolist()]
    if grid.reading:
        packed["reading"] = plain(grid.reading)
    return packed
