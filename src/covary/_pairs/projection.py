"""Count tables in the basis of their sides' features: the dependence, order by order."""

from dataclasses import dataclass

import numpy as np

from covary._compiled import LANES, add_scaled, kernel, signed, unsigned
from covary._pairs.counting import Classes, Tables
from covary._pairs.features import INVERSE, LEVERAGE, ORDERS, SLOTS, WIDTH, Features
from covary._pairs.sides import Sides
from covary._stats.moments import Floats
from covary._table.classes import RANK_CLASSES
from covary._table.tally import Counts

# What `Projection.extras` holds for each pair.
SECOND_ORDERS, Y_FROM_X, X_FROM_Y = range(3)


@dataclass(frozen=True)
class Projection:
    """With table N and features F and G, C = FᵀNG holds correlations between features."""

    energy: Floats  # pairs x 10 x 10: [a, b] is the sum of C² over the first a by b slots
    statistics: Floats  # pairs x corners: the U-centred inner product T
    extras: Floats  # C₂₂, and ΣN²/count for the classes of x and then of y
    trends: Floats  # pairs x 2 x classes: each class's sum of the other side's first feature


def project(tables: Tables, sides: Sides, features: Features, corners: Counts) -> Projection:
    """`corners` has a row for each test: the band of x and the band of y."""
    pairs = len(sides.x)
    result = Projection(
        np.zeros((pairs, SLOTS + 1, SLOTS + 1)),
        np.empty((pairs, len(corners))),
        np.empty((pairs, 3)),
        np.empty((pairs, 2, RANK_CLASSES + 1)),
    )
    by_x, by_y = np.zeros((2, np.diff(sides.starts).max(), WIDTH))
    _project(
        *tables.arrays,
        *(sides.x, sides.y, sides.starts, sides.rows),
        *(features.values, features.spans, features.dims, corners),
        *(by_x, by_y, np.empty((WIDTH + 1, LANES))),
        *(result.energy, result.statistics, result.extras, result.trends),
    )
    return result


@kernel
def _project(
    cells: Counts,
    x_class: Classes,
    y_class: Classes,
    counts: Counts,
    x: Counts,
    y: Counts,
    starts: Counts,
    rows: Counts,
    values: Floats,
    spans: Counts,
    dims: Floats,
    corners: Counts,
    by_x: Floats,
    by_y: Floats,
    small: Floats,
    energy: Floats,
    statistics: Floats,
    extras: Floats,
    trends: Floats,
) -> None:
    """by_x = NG and by_y = NᵀF. `small` takes C, then the leverages' product hᵀNl."""
    u = unsigned
    for pair in range(len(x)):
        sx, sy = x[pair], y[pair]
        x0, y0 = starts[sx], starts[sy]
        whole = y_from_x = x_from_y = 0.0
        for cell in range(u(cells[pair]), u(cells[pair + 1])):
            c, d, weight = signed(x_class[cell]), signed(y_class[cell]), float(counts[cell])
            add_scaled(by_x, c * WIDTH, weight, values, (y0 + d) * WIDTH)
            add_scaled(by_x, c * WIDTH + LANES, weight, values, (y0 + d) * WIDTH + LANES)
            add_scaled(by_y, d * WIDTH, weight, values, (x0 + c) * WIDTH)
            in_x, in_y = weight * values[u(x0 + c), INVERSE], weight * values[u(y0 + d), INVERSE]
            whole += in_x * in_y
            y_from_x += in_x * weight * (in_y > 0)
            x_from_y += in_y * weight * (in_x > 0)
        for a in range(WIDTH):
            for b in range(LANES):
                small[a, b] = 0.0
        total = energy[pair]
        for c in range(starts[sx + 1] - x0):
            for a in range(INVERSE):
                source = c * WIDTH + (LANES if a >= LEVERAGE else 0)
                add_scaled(small, a * LANES, values[u(x0 + c), a], by_x, source)
            for b in range(ORDERS):
                total[SLOTS, b + 1] += by_x[u(c), b] ** 2 * values[u(x0 + c), INVERSE]
            trends[pair, 0, min(c, RANK_CLASSES)] = by_x[u(c), 0]
            for b in range(WIDTH):
                by_x[u(c), b] = 0.0
        for d in range(starts[sy + 1] - y0):
            trends[pair, 1, min(d, RANK_CLASSES)] = by_y[u(d), 0]
            for a in range(ORDERS):
                total[a + 1, SLOTS] += by_y[u(d), a] ** 2 * values[u(y0 + d), INVERSE]
                by_y[u(d), a] = 0.0
        for a in range(ORDERS):
            total[SLOTS, a + 1] += total[SLOTS, a]
            total[a + 1, SLOTS] += total[a, SLOTS]
            running = 0.0
            for b in range(ORDERS):
                running += small[a, b] ** 2
                total[a + 1, b + 1] = total[a, b + 1] + running
        total[SLOTS, SLOTS] = whole - 1
        extras[pair, SECOND_ORDERS] = small[1, 1]
        extras[pair, Y_FROM_X], extras[pair, X_FROM_Y] = y_from_x, x_from_y
        n = float(rows[sx])
        for corner in range(len(corners)):
            p, q = u(corners[corner, 0]), u(corners[corner, 1])
            a0, a1 = u(spans[sx, p, 0]), u(spans[sx, p, 1])
            b0, b1 = u(spans[sy, q, 0]), u(spans[sy, q, 1])
            statistics[pair, corner] = (
                (total[a1, b1] - total[a0, b1] - total[a1, b0] + total[a0, b0])
                - small[u(LEVERAGE) + p, q] * (n / (n - 2))
                + dims[sx, p] * dims[sy, q] * (1 / ((n - 1) * (n - 2)))
            )
