"""A feature's effect on a two-valued target: its weight of evidence, class by class."""

import numpy as np

from covary._pairs.evidence import weight_of_evidence
from covary._present.axes import FEWEST_SHOWN_ROWS
from covary._present.charts import Bar, Bars
from covary._present.grid import Grid
from covary._results.scan import ScanResult


def effect_bars(result: ScanResult, grid: Grid, private: bool) -> Bars | None:
    """None unless the grid's y is a two-valued target, as it came."""
    if result.target is None or grid.reading or len(grid.x.labels) < 2:
        return None
    outcomes = result._table.profiles[result._position(result.target)].counts
    if len(outcomes) != 2 or grid.y.groups[:2].tolist() != [0, 1]:
        return None
    counts, (first, second) = grid.counts[:, grid.y_order.argsort()[:2]], grid.y.labels[:2]
    small = (counts < FEWEST_SHOWN_ROWS) & private
    # A small count is taken at its greatest, which gives a bound that does not reveal it.
    bounds = weight_of_evidence(np.where(small, FEWEST_SHOWN_ROWS - 1, counts))
    weights = np.where(small.any(axis=1), bounds, weight_of_evidence(counts)).round(2)
    bars = [
        _bar(grid.x.labels[k], weight, cells, hidden, second)
        for k, weight, cells, hidden in zip(
            grid.x_order, weights.tolist(), counts.tolist(), small.tolist(), strict=True
        )
    ]
    return Bars(
        f"Effect of {grid.x.name} on {grid.y.name}",
        "weight of evidence",
        bars if grid.x.ranked else sorted(bars, key=lambda bar: -bar.value),
        f"Above 0, a class leans to {second}; below 0, to {first}.",
        full=0.5,
        signed=True,
    )


def _bar(label: str, weight: float, cells: list[float], hidden: list[bool], second: str) -> Bar:
    text = f"{weight:+z.2f}"
    if sum(cells) and not any(hidden):
        return Bar(label, weight, f"{text} ({_share(cells[1] / sum(cells))} {second[:12]})")
    if hidden == [weight > 0, weight < 0] and weight:
        return Bar(label, weight, f"{'≥' if weight > 0 else '≤'} {text}")
    return Bar(label, 0.0, "too few rows", muted=True)


def _share(share: float) -> str:
    """Rare outcomes need a decimal."""
    return f"{share:.0%}" if 0.05 < share < 0.95 else f"{share:.1%}"
