"""Count tables in the basis of their sides' features: the dependence, order by order."""

from dataclasses import dataclass

import numpy as np

from covary._compiled import kernel, signed, unsigned
from covary._pairs.counting import Classes, Tables
from covary._pairs.features import IN_USE, INVERSE, LEVERAGE, ORDERS, SLOTS, WIDTH, Features
from covary._pairs.lanes import LANES, add_product, aligned_zeros, load, spread, store
from covary._pairs.sides import Sides
from covary._types import Counts, Floats

# What `Projection.extras` holds for each pair.
SECOND_ORDERS, Y_FROM_X, X_FROM_Y = range(3)


@dataclass(frozen=True)
class Projection:
    """With table N and features F and G, C = FᵀNG holds correlations between features."""

    energy: Floats  # pairs x 10 x 10: [a, b] is the sum of C² over the first a by b slots
    statistics: Floats  # pairs x corners: the U-centred inner product T
    extras: Floats  # C₂₂, and ΣN²/count for the classes of x and then of y


def project(tables: Tables, sides: Sides, features: Features, corners: Counts) -> Projection:
    """`corners` has a row for each test: the band of x and the band of y."""
    pairs = len(sides.x)
    result = Projection(
        np.empty((pairs, SLOTS + 1, SLOTS + 1)),
        np.empty((pairs, len(corners))),
        np.empty((pairs, 3)),
    )
    by_class = aligned_zeros(2 * np.diff(sides.starts).max(), WIDTH)
    _project(
        *tables.arrays,
        *(sides.x, sides.y, sides.starts, sides.rows),
        *(features.values, features.spans, features.dims, corners),
        *(by_class, aligned_zeros(WIDTH + 3, LANES)),
        *(result.energy, result.statistics, result.extras),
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
    by_class: Floats,
    small: Floats,
    energy: Floats,
    statistics: Floats,
    extras: Floats,
) -> None:
    """`by_class` takes NG, then NᵀF. `small` takes C, the leverages' hᵀNl, and two edges."""
    u, zero, half = unsigned, spread(0.0), by_class.size // 2
    for pair in range(len(x)):
        sx, sy = x[pair], y[pair]
        x0, y0 = starts[sx], starts[sy]
        whole = y_from_x = x_from_y = 0.0
        for cell in range(u(cells[pair]), u(cells[pair + 1])):
            c, d, count = signed(x_class[cell]), signed(y_class[cell]), float(counts[cell])
            at, source, weight = c * WIDTH, (y0 + d) * WIDTH, spread(count)
            store(by_class, at, add_product(load(by_class, at), weight, load(values, source)))
            at, source = at + LANES, source + LANES
            store(by_class, at, add_product(load(by_class, at), weight, load(values, source)))
            at, source = half + d * WIDTH, (x0 + c) * WIDTH
            store(by_class, at, add_product(load(by_class, at), weight, load(values, source)))
            in_x, in_y = count * values[u(x0 + c), INVERSE], count * values[u(y0 + d), INVERSE]
            whole += in_x * in_y
            y_from_x += in_x * count * values[u(y0 + d), IN_USE]
            x_from_y += in_y * count * values[u(x0 + c), IN_USE]
        for a in range(0, WIDTH, 4):
            first = second = third = fourth = zero
            for c in range(starts[sx + 1] - x0):
                row, sums = u(x0 + c), load(by_class, c * WIDTH + a // LANES * LANES)
                first = add_product(first, spread(values[row, u(a)]), sums)
                second = add_product(second, spread(values[row, u(a + 1)]), sums)
                third = add_product(third, spread(values[row, u(a + 2)]), sums)
                fourth = add_product(fourth, spread(values[row, u(a + 3)]), sums)
            store(small, a * LANES, first)
            store(small, (a + 1) * LANES, second)
            store(small, (a + 2) * LANES, third)
            store(small, (a + 3) * LANES, fourth)
        # Each polynomial against the other side's whole classes. This also clears the sums.
        for reverse in range(2):
            side, at, edge = (sy, half, zero) if reverse else (sx, 0, zero)
            for c in range(starts[side + 1] - starts[side]):
                sums, inverse = load(by_class, at), values[u(starts[side] + c), INVERSE]
                edge = add_product(edge, add_product(zero, sums, spread(inverse)), sums)
                store(by_class, at, zero)
                store(by_class, at + LANES, zero)
                at += WIDTH
            store(small, (WIDTH + reverse) * LANES, edge)
        below = beside = 0.0
        above = zero
        for a in range(ORDERS):
            below, beside = below + small[WIDTH, a], beside + small[WIDTH + 1, a]
            above = add_product(above, load(small, a * LANES), load(small, a * LANES))
            store(small, (WIDTH + 2) * LANES, above)
            energy[pair, 0, a + 1] = energy[pair, a + 1, 0] = running = 0.0
            energy[pair, SLOTS, a + 1], energy[pair, a + 1, SLOTS] = below, beside
            for b in range(ORDERS):
                running += small[WIDTH + 2, b]
                energy[pair, a + 1, b + 1] = running
        energy[pair, 0, 0] = energy[pair, 0, SLOTS] = energy[pair, SLOTS, 0] = 0.0
        energy[pair, SLOTS, SLOTS] = whole - 1
        extras[pair, SECOND_ORDERS] = small[1, 1]
        extras[pair, Y_FROM_X], extras[pair, X_FROM_Y] = y_from_x, x_from_y
        n = float(rows[sx])
        for corner in range(len(corners)):
            p, q = u(corners[corner, 0]), u(corners[corner, 1])
            a0, a1 = u(spans[sx, p, 0]), u(spans[sx, p, 1])
            b0, b1 = u(spans[sy, q, 0]), u(spans[sy, q, 1])
            statistics[pair, corner] = (
                (energy[pair, a1, b1] - energy[pair, a0, b1])
                - (energy[pair, a1, b0] - energy[pair, a0, b0])
                - small[u(LEVERAGE) + p, q] * (n / (n - 2))
                + dims[sx, p] * dims[sy, q] * (1 / ((n - 1) * (n - 2)))
            )
