"""Naming the shape of a dependence: the simplest reading that explains nearly as much as any."""

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel
from covary._pairs.counted import Counted
from covary._pairs.counting import Classes
from covary._pairs.features import ORDERS, SLOTS
from covary._pairs.projection import SECOND_ORDERS
from covary._pairs.tile import NO_SHAPE, SHAPES
from covary._table.classes import RANK_CLASSES
from covary._types import Counts, Floats, Mask

# Each reading: its shape, the χ² that it gains from noise alone, and the share of its fit that
# counts. Freer readings count for less, so that a faint wiggle on a rise is still a rise.
_READINGS = (
    ("increasing", 5, 1.0),
    ("decreasing", 5, 1.0),
    ("curved", 12, 0.9),
    ("wavy", 5, 0.85),
    ("curved", 12, 0.9),  # x as a function of y
    ("wavy", 10, 0.8),  # likewise
    ("spread", 3, 0.85),
    ("complex", 9, 0.8),
)
_CODES = np.array([SHAPES.index(shape) for shape, _, _ in _READINGS], np.int8)
_PRICES, _SHARES = np.array([reading[1:] for reading in _READINGS]).T
# A U lying on its side is also a changing spread. It is called a U only when it is this tight.
_TIGHT = 0.7
_PRICE_OF_AN_ORDER = 1.5


def shapes(counted: Counted, wanted: Mask, ordered: Mask) -> NDArray[np.int8]:
    codes = np.where(wanted, SHAPES.index("groups"), NO_SHAPE).astype(np.int8)
    if len(pairs := np.flatnonzero(wanted & ordered)):
        fits = _fits(counted, pairs)
        # The prices are for the noise that the best reading leaves.
        noise = np.clip(1 - fits.max(axis=1), 1e-6, 1) / counted.n[pairs]
        codes[pairs] = _CODES[(fits * _SHARES - noise[:, None] * _PRICES).argmax(axis=1)]
    return codes


def _fits(counted: Counted, pairs: Counts) -> Floats:
    """Pairs x readings: the share of one feature's variance that each explains."""
    sides, projection = counted.sides, counted.projection
    curves = np.empty((len(pairs), 2, 3))
    _fit_curves(
        *counted.tables.arrays,
        *(pairs, sides.x, sides.y, sides.starts),
        *(sides.margins, counted.features.values),
        *(np.empty((8, RANK_CLASSES + 2)), curves),
    )
    rise, fall, turn = curves.T  # each is direction x pairs
    energy = projection.energy[pairs]
    unit = _PRICE_OF_AN_ORDER / counted.n[pairs, None, None]
    spent = unit * np.append(np.arange(ORDERS), RANK_CLASSES)[:, None]
    # For each order of one column, the best that a run of the other's orders does.
    of_y, of_x = ((np.diff(e[:, 1:, :SLOTS]) - spent).max(axis=1) for e in (energy, energy.mT))
    # Extremes that avoid each other, as on a ring, are more than a spread.
    ring = np.minimum(projection.extras[pairs, SECOND_ORDERS], 0) ** 2
    higher = np.maximum(of_y[:, 2:], of_x[:, 2:]).max(axis=1)
    return np.column_stack(
        [
            np.maximum(*rise),
            np.maximum(*fall),
            turn[0],
            of_y[:, 0],
            np.where(turn[1] > _TIGHT, turn[1], 0),
            np.where(of_x[:, 0] > turn[1], of_x[:, 0], 0),
            of_y[:, 1] - ring,
            np.maximum(higher, ring),
        ]
    )


@kernel
def _fit_curves(
    cells: Counts,
    x_class: Classes,
    y_class: Classes,
    counts: Counts,
    pairs: Counts,
    x: Counts,
    y: Counts,
    starts: Counts,
    margins: Floats,
    values: Floats,
    work: Floats,
    fits: Floats,
) -> None:
    """The best rising, falling and once-turning fit to each side's trend, by pooling neighbours.

    work[2 * backwards + negated, k] is the fit of a rising curve to the first k classes.
    """
    totals, rows, before, trend = work[4], work[5], work[6], work[7]
    for i in range(len(pairs)):
        for direction in range(2):
            pair = pairs[i]
            side, other = (y[pair], x[pair]) if direction else (x[pair], y[pair])
            size = starts[side + 1] - starts[side]
            for c in range(size):
                trend[c] = 0.0
            for cell in range(cells[pair], cells[pair + 1]):
                c, d = x_class[cell], y_class[cell]
                trend[d if direction else c] += (
                    counts[cell] * values[starts[other] + (c if direction else d), 0]
                )
            for run in range(4):
                pools, work[run, 0] = 0, 0.0
                for k in range(size):
                    c = size - 1 - k if run >= 2 else k
                    count, fit = margins[starts[side] + c], work[run, k]
                    total = trend[c] * (-1.0 if run % 2 else 1.0)
                    if count > 0:
                        while pools and totals[pools - 1] * count > total * rows[pools - 1]:
                            pools -= 1
                            total, count, fit = (
                                total + totals[pools],
                                count + rows[pools],
                                before[pools],
                            )
                        totals[pools], rows[pools], before[pools] = total, count, fit
                        pools += 1
                        fit += total * total / count
                    work[run, k + 1] = fit
            turn = 0.0
            for k in range(size + 1):
                turn = max(turn, work[0, k] + work[2, size - k], work[1, k] + work[3, size - k])
            fits[i, direction, 0], fits[i, direction, 1] = work[0, size], work[1, size]
            fits[i, direction, 2] = turn
