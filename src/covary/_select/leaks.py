"""Columns that all but determine a target, and so may have been recorded after it."""

from dataclasses import replace

import numpy as np

from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.counted import Counted
from covary._select.determination import counted_pairs, determination, scan_pairs
from covary._table.encode import CodedTable
from covary._table.profile import Profile
from covary._types import Counts, Floats

# A leak explains 90% of the target, or sorts its two classes with an AUC above 0.98.
_DETERMINES = 0.95
_SEPARATES = 0.965
_FALSE_ALARMS = 0.01
# Two trends all but determine each other, so as series the link needs a p-value below this.
CERTAIN = 0.001


def possible_leaks(table: CodedTable, others: Counts, target: int) -> Counts:
    """Those of the `others` that all but determine the target, if the rows are independent.

    Being missing counts as a value, since a field filled in for one outcome alone is the commonest
    leak. So the pairs are counted afresh, which costs less than a scan with this target.
    """
    profiles = [p if c == target else _gaps_as_class(p) for c, p in enumerate(table.profiles)]
    table = replace(table, profiles=profiles)
    suspect = [
        (determination(counted) >= _DETERMINES) | (_separation(counted) >= _SEPARATES)
        for counted in counted_pairs(table, others, np.full(len(others), target))
    ]
    found = others[np.concatenate([np.zeros(0, bool), *suspect])]
    chances = scan_pairs(AdaptiveTest(table, 0.0), found, target)["pvalue"]
    return np.extract(chances * len(others) <= _FALSE_ALARMS, found)


def _gaps_as_class(profile: Profile) -> Profile:
    if not profile.missing:
        return profile
    return replace(profile, counts=np.append(profile.counts, profile.missing), missing=0)


def _separation(counted: Counted) -> Floats:
    """|2·AUC - 1| of an ordered x for a two-valued y.

    A rare outcome cut from the top of x fills only part of a class, which then explains little.
    """
    sides, n = counted.sides, np.maximum(counted.n, 1.0)
    squares, cubes = (np.add.reduceat(sides.margins**k, sides.starts[:-1]) for k in (2, 3))
    rank_variance, balance = (1 - cubes[sides.x] / n**3) / 12, (1 - squares[sides.y] / n**2) / 2
    square = 4 * counted.projection.energy[:, 1, 1] * rank_variance / np.maximum(balance, 1e-300)
    return np.where(counted.classes[1] == 2, np.sqrt(np.maximum(square, 0)), 0)
