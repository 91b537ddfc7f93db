"""Charts drawn with Matplotlib. Users' text is never read as mathematics."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from covary._errors import require
from covary._present.charts import Bars, HeatMap
from covary._present.effect import effect_bars
from covary._present.grid import Grid, Grids
from covary._present.printout import plain, show_number
from covary._present.result_charts import Chart, charts
from covary._results.scan import ScanResult
from covary._results.shown import Shown
from covary._types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As in templates/style.css. Blue against orange holds under every common colour blindness.
_STRONG, _MORE, _FEWER, _MUTED = "#0b6e75", "#e8801a", "#3b82d6", "#9aa3ab"
_FAINT = "#d3e7e8"
_AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_LABEL = 36
_MOST_NUMBERED = 12  # cells along a side
_MOST_LABELLED = 100


def plot(result: Shown, ax: "Axes | None") -> "Axes":
    return _draw(charts(result)[0], ax)


def plot_pair(result: ScanResult, x: str, y: str, lag: int | None, ax: "Axes | None") -> "Axes":
    grids = Grids(result, private=False)
    grid = grids.of(result._pair(str(x), str(y), lag))
    effect = effect_bars(result, grid, private=False) if str(y) == result.target else None
    return _draw(effect or grid, ax)


def _draw(chart: Chart, ax: "Axes | None") -> "Axes":
    if isinstance(chart, Bars):
        return _bars(chart, ax or _new_axes(7.5, 1.6 + 0.32 * len(chart.bars)))
    if isinstance(chart, HeatMap):
        return _heat_map(chart, ax or _room_for(chart.columns, chart.rows, 0.11))
    return _grid(chart, ax or _room_for(chart.x.labels, chart.y.labels, 0.2))


def _new_axes(width: float, height: float) -> "Axes":
    pyplot = require("matplotlib.pyplot", "plot")
    ax: Axes = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    return ax


def _room_for(across: Sequence[str], down: Sequence[str], cell: float) -> "Axes":
    def side(cells: Sequence[str], beside: Sequence[str]) -> float:
        return min(max(4, cell * len(cells)), 12) + 0.07 * max(map(len, _short(beside)))

    return _new_axes(side(across, down) + 1.8, side(down, across) + 0.4)


def _bars(chart: Bars, ax: "Axes") -> "Axes":
    values = [bar.value for bar in chart.bars]
    colours = [
        _MUTED if bar.muted else (_MORE if bar.value > 0 else _FEWER) if chart.signed else _STRONG
        for bar in chart.bars
    ]
    ax.barh(range(len(values)), values, color=colours)
    for step, bar in enumerate(chart.bars):
        # Always on the right, where a negative bar's text cannot run into the labels.
        end = (max(bar.value, 0), step)
        ax.annotate(
            bar.text, end, (4, 0), textcoords="offset points", va="center", size=8, **_AS_TYPED
        )
    labels = _short([bar.label for bar in chart.bars], 60)
    wrapped = [textwrap.fill(label, _LONGEST_LABEL, break_long_words=False) for label in labels]
    ax.set_yticks(range(len(values)), wrapped, size=9, linespacing=0.95, **_AS_TYPED)
    low, high = min([0.0, *values]), max([chart.full or 0.0, *values])
    room = 0.08 * (high - low or 1)
    ax.set(xlim=(low - room * (low < 0), high + room), ylim=(max(len(values), 1) - 0.4, -0.6))
    ax.locator_params(axis="x", nbins=6)
    ax.spines[["top", "right"]].set_visible(False)
    _name(ax, chart.title, chart.measure, chart.caption)
    return ax


def _heat_map(chart: HeatMap, ax: "Axes") -> "Axes":
    quiet = ~chart.significant & ~np.isnan(chart.strength)
    _cells(ax, np.where(quiet, 0.12, np.nan), [ax.get_facecolor(), _MUTED], 0)
    strong = np.where(chart.significant, chart.strength, np.nan)
    image = _cells(ax, strong, [_FAINT, _STRONG], 0)
    ax.figure.colorbar(image, ax=ax, label="strength (grey: not significant)", shrink=0.7)
    _label_cells(ax, chart.columns, chart.rows)
    if max(strong.shape) <= _MOST_NUMBERED:
        for row, column in np.argwhere(chart.significant):
            value = float(strong[row, column])
            _number(ax, column, row, show_number(value), "white" if value > 0.6 else "black")
    _name(ax, chart.title, chart.across, chart.caption)
    return ax


def _grid(grid: Grid, ax: "Axes") -> "Axes":
    image = _cells(ax, grid.excess.T, [_FEWER, ax.get_facecolor(), _MORE], -1, origin="lower")
    scale = ax.figure.colorbar(image, ax=ax, shrink=0.7, label="rows, against independence")
    scale.set_ticks([-1, 0, 1], labels=["fewer", "as many", "more"])
    _label_cells(
        ax, [grid.x.labels[k] for k in grid.x_order], [grid.y.labels[k] for k in grid.y_order]
    )
    if max(grid.counts.shape) <= _MOST_NUMBERED:
        aside = 0.27 * bool(grid.trend_of)  # the trend passes through the cells' middles
        for i, j in np.argwhere(grid.counts):
            count = f"{grid.counts[i, j]:,.0f}"
            _number(
                ax, i - aside * (grid.trend_of == "y") * (len(count) < 4), j + aside, count, None
            )
    x, y = (
        f"{axis.name} ({plain(grid.reading)})" if grid.reading else axis.name
        for axis in (grid.x, grid.y)
    )
    _name(ax, f"{grid.x.name} and {grid.y.name}", x, _trend(grid, ax))
    ax.set_ylabel(y, **_AS_TYPED)
    return ax


def _trend(grid: Grid, ax: "Axes") -> str:
    """Returns the words that explain it."""
    if grid.trend_of is None:
        return ""
    along, of = (grid.x, grid.y) if grid.trend_of == "y" else (grid.y, grid.x)
    steps = np.arange(len(grid.trend))
    x, y = (steps, grid.trend) if grid.trend_of == "y" else (grid.trend, steps)
    ink = ax.xaxis.label.get_color()
    ax.plot(x[: along.ranked], y[: along.ranked], color=ink, linewidth=1.5, alpha=0.6)
    ax.plot(x, y, "o", color=ink, markersize=4)
    return f"Dots mark the average class of {of.name}."


def _cells(ax: "Axes", values: Floats, colours: list[Any], low: float, **options: Any) -> Any:
    scale = require("matplotlib.colors", "plot").LinearSegmentedColormap.from_list("", colours)
    return ax.imshow(
        values, scale, vmin=low, vmax=1, aspect="auto", interpolation="nearest", **options
    )


def _label_cells(ax: "Axes", across: Sequence[str], down: Sequence[str]) -> None:
    size = float(np.interp(max(len(across), len(down)), [15, 80], [9, 6]))
    fits = len(across) * max(map(len, across)) <= 48
    turned = {"ha": "right", "va": "center", "rotation_mode": "anchor"}
    slant: dict[str, Any] = {} if fits else turned | {"rotation": 45 if len(across) <= 30 else 90}
    for axis, labels, style in (ax.xaxis, across, slant), (ax.yaxis, down, {}):
        step = -(-len(labels) // _MOST_LABELLED)
        ticks = range(0, len(labels), step)
        axis.set_ticks(ticks, _short(labels[::step]), size=size, **style, **_AS_TYPED)
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, pad=6)


def _number(ax: "Axes", x: float, y: float, text: str, colour: str | None) -> None:
    ax.text(x, y, text, ha="center", va="center", size=8, color=colour, in_layout=False)


def _name(ax: "Axes", title: str, across: str, caption: str) -> None:
    ax.set_title(textwrap.fill(title, 60), **_AS_TYPED)
    ax.set_xlabel("\n".join([across, *textwrap.wrap(caption, 64)]).strip(), **_AS_TYPED)


def _short(labels: Sequence[str], longest: int = _LONGEST_LABEL) -> list[str]:
    """Cut in the middle, since like names often differ only at one end."""
    half = longest // 2
    return [
        text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}" for text in labels
    ]
