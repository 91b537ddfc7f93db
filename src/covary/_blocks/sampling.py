"""The sums that cost O(n³), from a sample that is sure to hold outliers and common rows."""

from typing import NamedTuple

import numpy as np

from covary._blocks.gram import Gram
from covary._stats.grouped_sums import matrix_sums, rescaled, subtract_offsets
from covary._stats.moments import SUMS
from covary._types import Floats

FEWEST_DRAWN, _MOST_DRAWN = 600, 1800


class Margins(NamedTuple):
    """What one pass over a whole matrix tells of it."""

    offsets: Floats  # they U-centre it
    weight: Floats  # roughly each row's share of ΣA²
    s2: float  # ΣA², and 0 if that is only rounding error


def sampled_sums(gram: Gram, margins: Margins, most: int = _MOST_DRAWN) -> Floats:
    """The `SUMS`. With few distinct rows, all are drawn and the sums are exact."""
    if not margins.s2:
        return np.zeros(len(SUMS))
    rows, counts = gram.points.distinct()
    size = min(max(gram.points.n // 4, FEWEST_DRAWN), most)
    chances = _chances(margins.weight[rows] * counts, size)
    # Even steps from the centre outwards vary far less than independent draws.
    drawn = (np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0) > 0) | (chances == 1)
    rows, counts, chances = rows[drawn], counts[drawn], chances[drawn]
    centred = gram.host_tile(rows, rows)
    # A row that stands for others, which it does not equal, has no diagonal.
    subtract_offsets(centred, margins.offsets[rows], counts * (chances == 1))
    return rescaled(matrix_sums(centred, counts, chances, gram.points.values), margins.s2)


def _chances(weight: Floats, size: int) -> Floats:
    """Chances that add up to about `size` and grow with the weight, but are never tiny."""
    if len(weight) <= size:
        return np.ones(len(weight))
    chances = np.full(len(weight), size / len(weight) / 4)
    for _ in range(4):  # What the certain rows cannot use goes to the others.
        open_weight = weight[chances < 1].sum()
        if open_weight > 0:
            chances = np.minimum(chances + (size - chances.sum()) * weight / open_weight, 1.0)
    return chances
