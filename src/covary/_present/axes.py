"""A column's classes, merged until they are few enough to read and none stands for a few rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covary._present.bounds import Span, range_labels
from covary._present.printout import plain
from covary._table.profile import Profile
from covary._types import Counts, Floats

# A report names no class, and gives no count, of fewer rows.
FEWEST_SHOWN_ROWS = 5

_MOST_LEVELS = 30
_FEWEST_RANGES, _MOST_RANGES = 4, 11
# Among more values than this an exact bound is long, so a round one may pass a few of the rows.
_MOST_EXACT, _ROWS_PASSED = 1000, 0.003


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    labels: list[str]
    ranked: int  # this many of the first classes have an order
    groups: Counts  # where each class of the scan goes; -1 leaves it out

    @cached_property
    def merge(self) -> Floats:
        """Multiplying counts by this merges them."""
        merge: Floats = 1.0 * (self.groups[:, None] == np.arange(len(self.labels)))
        return merge


def make_axis(profile: Profile, gaps_count: bool, fewest: int) -> Axis:
    """No class that is named has under `fewest` rows."""
    groups, labels = (_ranges if profile.ordered else _levels)(profile, fewest)
    ranked = len(labels) * profile.ordered
    if profile.missing:
        groups = np.append(groups, len(labels) if gaps_count else -1)
        labels += ["(missing)"] * gaps_count
    return Axis(plain(profile.name), [plain(label) for label in labels], ranked, groups)


def _levels(profile: Profile, fewest: int) -> tuple[Counts, list[str]]:
    counts = profile.counts[: len(profile.levels)]
    common = np.argsort(-counts, kind="stable")[: _MOST_LEVELS - (len(counts) > _MOST_LEVELS)]
    kept = np.sort(common[counts[common] >= fewest])
    pooled = profile.counts.sum() - counts[kept].sum() >= fewest or not len(kept)
    groups = np.full(len(profile.counts), len(kept) if pooled else -1)
    groups[kept] = np.arange(len(kept))
    return groups, [profile.levels[k] for k in kept] + ["(other)"] * int(pooled)


def _ranges(profile: Profile, fewest: int) -> tuple[Counts, list[str]]:
    counts, lows, highs = profile.counts, profile.lows, profile.highs
    most = int(np.clip(round(np.sqrt(counts.sum() / 8)), _FEWEST_RANGES, _MOST_RANGES))
    # A scale of a few values, such as the months, is worth showing whole.
    if len(counts) <= 1.5 * most and (lows == highs).all():
        most = len(counts)
    starts = _merged_starts(counts.tolist(), most, fewest)
    ends = np.append(starts[1:], len(counts)) - 1
    spans = [
        Span(float(lows[start]), float(highs[end]), _latest_start(profile, start))
        for start, end in zip(starts, ends, strict=True)
    ]
    return np.repeat(np.arange(len(starts)), ends - starts + 1), range_labels(profile, spans)


def _latest_start(profile: Profile, position: int) -> float:
    """A common value has a class of its own, of no width, so no bound passes it."""
    low, high = float(profile.lows[position]), float(profile.highs[position])
    if profile.distinct <= _MOST_EXACT or not abs(high - low) < np.inf:
        return low
    share = float(profile.counts[position] / profile.counts.sum())
    return low + min(_ROWS_PASSED / share, 0.1) * (high - low)


def _merged_starts(counts: list[int], most: int, fewest: int) -> Counts:
    """Cut where the running count comes nearest to an equal share of the rows that are left."""
    # A value that fills a range alone, as a column's zeros may, must not use up the others' share.
    weights = np.array(counts, np.float64)
    for _ in range(most):
        weights = np.minimum(weights, weights.sum() / min(most, len(counts)))
    starts, rows, filled, left = [0], 0, 0.0, float(weights.sum())
    for position, (count, weight) in enumerate(zip(counts, weights.tolist(), strict=True)):
        room = most - len(starts)
        due = filled + weight / 2 > left / (room + 1) or room >= len(counts) - position
        if room and due and min(rows, sum(counts[position:])) >= fewest:
            starts.append(position)
            rows, filled, left = 0, 0.0, left - filled
        rows, filled = rows + count, filled + weight
    return np.array(starts)
