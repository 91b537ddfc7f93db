"""HSIC for two numeric blocks: each side's kernel, the statistic, and the three nulls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr

from covary._adjust.plan import TimeSeries
from covary._blocks.bands import for_both_sides
from covary._blocks.bandwidth import median_distance
from covary._blocks.block import Block
from covary._blocks.gram import Gram, kernel_gram
from covary._blocks.memory_check import kernel_lines, memory_pvalue
from covary._blocks.null import default_pvalues
from covary._blocks.points import Points
from covary._blocks.resampling import Resampling, counted_pvalue
from covary._blocks.series import are_series, either_reading
from covary._blocks.spectrum import spectral_pvalues
from covary._blocks.tiles import WHOLE_ROWS, Comparison, compare
from covary._errors import InputError
from covary._stats.arrays import Array
from covary._stats.kernels import UNIT_POWERS, KernelName
from covary._stats.tail import SMALLEST_P
from covary._threads import thread_map
from covary._workers import Workers

NullName = Literal["moments", "normal", "permutation"]

# Below this many multiplications, starting a thread takes longer than the work.
_WORTH_A_THREAD = 1e7
_BANDWIDTH_RANGE = 1e100


@dataclass(frozen=True)
class KernelChoice:
    kernel: KernelName = "gaussian"
    bandwidth: float | None = None  # None for the median distance
    scale: float = 1.0


@dataclass(frozen=True)
class Side:
    points: Points
    kernel: KernelName
    width: float  # the bandwidth in the points' unit; 0 if all rows are equal

    @classmethod
    def fit(cls, values: Array, choice: KernelChoice, workers: Workers) -> "Side":
        points = Points(values)
        if choice.kernel in UNIT_POWERS:
            return cls(points, choice.kernel, 1.0)
        given = choice.bandwidth and choice.bandwidth / points.unit
        width = choice.scale * (given or median_distance(points, workers))
        if width and not 1 / _BANDWIDTH_RANGE < width < _BANDWIDTH_RANGE:
            raise InputError(
                f"A bandwidth of {width * points.unit:g} is out of all proportion to the data. "
                'Try bandwidth="median" with bandwidth_scale=1.'
            )
        return cls(points, choice.kernel, width)

    @property
    def bandwidth(self) -> float | None:
        return None if self.kernel in UNIT_POWERS else self.width * self.points.unit

    def gram(self) -> Gram:
        return kernel_gram(self.points, self.kernel, self.width or 1.0)


def fit_sides(
    blocks: Sequence[Array], choices: Sequence[KernelChoice], workers: Workers
) -> list[Side]:
    """Each side gets its own bandwidth, so a change of its units cannot change the answer."""
    shapes = [block.shape for block in blocks]
    return for_both_sides(lambda k: Side.fit(blocks[k], choices[k], workers), shapes, workers)


def workers_worth_using(x: Array, y: Array, workers: Workers) -> Workers:
    n = x.shape[0]
    worth = n * n * (n + x.shape[1] + y.shape[1]) > _WORTH_A_THREAD
    return workers if worth else replace(workers, threads=1)


def compare_sides(x: Side, y: Side, workers: Workers) -> Comparison:
    if x.points.width > 1 or y.points.width > 1 or x.points.n <= WHOLE_ROWS:
        return compare([(x.gram(), y.gram())], workers)
    from covary._blocks.columns import MOST_CELLS_HELD, KernelColumn, compare_columns

    def prepare(side: Side) -> KernelColumn:
        hold = 2 * side.points.n <= MOST_CELLS_HELD
        return KernelColumn.of_numbers(side.points, side.kernel, side.width, hold)

    columns = list(thread_map(prepare, (x, y), workers.threads))
    return compare_columns(columns, np.array([0]), np.array([1]), workers)


def unbiased_hsic(inner: float, x: Side, y: Side) -> float:
    """T/(n(n-3)), in the data's own units."""
    hsic: float = float(inner) / (x.points.n * (x.points.n - 3))
    for side in (x, y):
        for _ in range(UNIT_POWERS.get(side.kernel, 0)):
            hsic *= side.points.unit  # a power would raise on overflow
    return hsic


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
        return memory_pvalue([kernel_lines(sides[side].gram())])

    if not are_series(time_series, blocks, memory, plain_pvalue, blocks[0].bystanders):
        return None

    def widened(x: Side, y: Side, pvalue: float) -> float:
        return max(pvalue, float(spectral_pvalues([(x.gram(), y.gram())], resampling.workers)[0]))

    steps = [side.points.values[1:, :] - side.points.values[:-1, :] for side in sides]
    x, y = fit_sides(steps, [KernelChoice(side.kernel) for side in sides], resampling.workers)
    of_steps, _ = hsic_pvalue(x, y, compare_sides(x, y, resampling.workers), "moments", resampling)
    return either_reading(widened(sides[0], sides[1], plain_pvalue), widened(x, y, of_steps))


def _permutation_pvalue(x: Side, y: Side, inner: float, sd: float, resampling: Resampling) -> float:
    from covary._blocks.permutation import can_hold, shuffled_pvalue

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
