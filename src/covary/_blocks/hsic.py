"""The p-value of HSIC: under each of its three nulls, and for series."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import ndtr

from covary._adjust.plan import TimeSeries
from covary._blocks.block import Block
from covary._blocks.compare import Comparison
from covary._blocks.memory_check import kernel_lines, memory_pvalue, uncommon_rows
from covary._blocks.null import default_pvalues
from covary._blocks.permutation import can_hold, shuffled_pvalue
from covary._blocks.resampling import Resampling, counted_pvalue
from covary._blocks.series import are_series
from covary._blocks.sides import KernelChoice, Side, compare_sides, fit_sides
from covary._blocks.spectrum import spectral_pvalues
from covary._stats.combine import either_reading
from covary._stats.tail import SMALLEST_P

NullName = Literal["moments", "normal", "permutation"]


def hsic_pvalue(
    x: Side, y: Side, found: Comparison, null: NullName, resampling: Resampling
) -> tuple[float, str]:
    """The p-value, and the null that really gave it."""
    n = x.points.n
    sd = np.sqrt(2 * found.sums_x[0, 0] / (n * (n - 3))) * np.sqrt(found.sums_y[0, 0])
    if sd == 0:
        return 1.0, null
    if null == "normal":
        return max(float(ndtr(-found.correlation()[0] * n / np.sqrt(2))), SMALLEST_P), null
    if null == "permutation":
        return _permutation_pvalue(x, y, float(found.inner[0]), sd, resampling), null
    pvalues, names = default_pvalues([(x.gram(), y.gram())], found, resampling)
    return float(pvalues[0]), names[0]


def series_pvalue(
    time_series: TimeSeries,
    blocks: Sequence[Block],
    sides: Sequence[Side],
    plain_pvalue: float,
    resampling: Resampling,
) -> float | None:
    """None unless both sides are series.

    Each reading must pass the plain null, which knows of rare values, and the spectral one.
    """

    def memory(side: int) -> float:
        return memory_pvalue([kernel_lines(sides[side].gram()), uncommon_rows(sides[side].points)])

    if not are_series(time_series, blocks, memory, plain_pvalue, blocks[0].bystanders):
        return None

    def widened(x: Side, y: Side, pvalue: float) -> float:
        return max(pvalue, float(spectral_pvalues([(x.gram(), y.gram())], resampling.workers)[0]))

    steps = [side.points.values[1:, :] - side.points.values[:-1, :] for side in sides]
    x, y = fit_sides(steps, [KernelChoice(side.kernel) for side in sides], resampling.workers)
    of_steps, _ = hsic_pvalue(x, y, compare_sides(x, y, resampling.workers), "moments", resampling)
    of_levels = widened(sides[0], sides[1], plain_pvalue)
    return float(either_reading(of_levels, widened(x, y, of_steps)))


def _permutation_pvalue(x: Side, y: Side, inner: float, sd: float, resampling: Resampling) -> float:
    if can_hold(x.gram(), y.gram()):
        return shuffled_pvalue(x.gram(), y.gram(), sd, resampling)
    rng = resampling.generator()
    orders = (rng.permutation(y.points.n) for _ in range(resampling.count))
    shuffled = (Side(y.points.reordered(order), y.kernel, y.width) for order in orders)
    quiet = replace(resampling.workers, progress=False)
    batches = (compare_sides(x, side, quiet).inner for side in shuffled)
    return counted_pvalue(
        inner, sd, resampling.workers.track("Permuting", batches, resampling.count)
    )
