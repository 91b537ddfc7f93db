"""The two sides of HSIC: each one's kernel and bandwidth, and the route that compares them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covary._blocks.bands import for_both_sides
from covary._blocks.bandwidth import median_distance
from covary._blocks.columns import MOST_CELLS_HELD, KernelColumn, compare_columns
from covary._blocks.compare import WHOLE_ROWS, Comparison, compare
from covary._blocks.gram import Gram, kernel_gram
from covary._blocks.points import Points
from covary._errors import InputError
from covary._stats.arrays import Array
from covary._stats.kernels import UNIT_POWERS, KernelName
from covary._threads import thread_map
from covary._workers import Workers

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


def compare_sides(x: Side, y: Side, workers: Workers) -> Comparison:
    if x.points.width > 1 or y.points.width > 1 or x.points.n <= WHOLE_ROWS:
        return compare([(x.gram(), y.gram())], workers)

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
