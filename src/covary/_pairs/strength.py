"""How strong a dependence is: the root of the largest share of one column that the other explains.

The explained part is one feature of an ordered column, or the classes as a whole (Goodman and
Kruskal's τ). The explaining part is one band. Each share is corrected for what chance would give.
"""

from typing import NamedTuple

import numpy as np

from covary._compiled import kernel, unsigned
from covary._pairs.counted import Counted
from covary._pairs.features import BAND_COUNT
from covary._pairs.projection import Y_FROM_X
from covary._types import Counts, Floats

# A feature may lean on this many times fewer rows than the first before it counts for less.
_CONCENTRATION = 5.0


class Explainers(NamedTuple):
    """An entry for each side, as in `Features`."""

    rows: Floats
    guessed: Floats  # the rows whose class a guess by the shares alone gets right
    fourths: Floats
    dims: Floats
    orders: Counts
    spans: Counts


def strengths(counted: Counted) -> Floats:
    sides, features, projection = counted.sides, counted.features, counted.projection
    rows = np.maximum(sides.rows, 2.0)
    guessed = np.add.reduceat(sides.margins**2, sides.starts[:-1]) / rows
    known = features.fourths, features.dims, features.orders, features.spans
    explainers = Explainers(rows, guessed, *known)
    return best_strengths(sides.x, sides.y, explainers, projection.energy, projection.extras)


def best_strengths(
    x: Counts, y: Counts, sides: Explainers, energy: Floats, extras: Floats
) -> Floats:
    """`energy` and `extras` are as in `Projection`."""
    rows, guessed, fourths, dims, orders, spans = sides
    # High orders can single out a rare class, whose few rows must not make a strength of 1.
    weights = np.minimum(1, _CONCENTRATION * fourths[:, :1] / np.maximum(fourths, 1e-300))
    chance, best = chance_share(dims, rows[:, None]), np.zeros(len(x))
    _best_shares(x, y, rows, guessed, weights, chance, orders, spans, energy, extras, best)
    # Rounding makes equal strengths equal, so that the order of a result is repeatable.
    return np.sqrt(np.minimum(best, 1).round(12))


def chance_share(dims: Floats, rows: Floats) -> Floats:
    """A share that `dims` unrelated features seldom exceed. For one, it is the adjusted R²'s."""
    share: Floats = (dims + 2.5 * np.sqrt(2 * np.maximum(dims, 0)) * (dims > 1)) / (rows - 1)
    return share


@kernel
def _best_shares(
    x: Counts,
    y: Counts,
    rows: Floats,
    guessed: Floats,
    weights: Floats,
    chance: Floats,
    orders: Counts,
    spans: Counts,
    energy: Floats,
    extras: Floats,
    best: Floats,
) -> None:
    u = unsigned
    for pair in range(len(x)):
        for reverse in range(2):
            source, target = (u(y[pair]), u(x[pair])) if reverse else (u(x[pair]), u(y[pair]))
            n = rows[source]
            tau = (extras[pair, Y_FROM_X + reverse] - guessed[target]) / (n - guessed[target])
            if chance[source, 0] < min(tau, 1 - 1e-9):
                best[pair] = max(best[pair], (tau - chance[source, 0]) / (1 - chance[source, 0]))
            # Higher orders pay for being many.
            price = 3 / (n - 1)
            for band in range(BAND_COUNT):
                end, before = u(spans[source, band, 1]), 0.0
                for order in range(u(orders[target] * (spans[source, band, 0] == 0))):
                    after = order + u(1)
                    total = energy[pair, after, end] if reverse else energy[pair, end, after]
                    share, before = (total - before) * weights[target, order], total
                    luck = chance[source, band] + price * min(order, u(3))
                    if share - luck > best[pair] * (1 - luck) and luck < 1 - 1e-9:
                        best[pair] = (share - luck) / (1 - luck)
