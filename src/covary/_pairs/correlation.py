"""Pearson's r of chosen pairs, each over its own complete rows, by matrix products."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from covary._stats.moments import Floats
from covary._table.parts import Parts
from covary._table.products import centre_and_scale, chunk_sums, pair_sums, pearson, slabs
from covary._table.profile import Profile
from covary._table.source import Source
from covary._table.tally import Counts
from covary._threads import thread_map

_BAND = 64  # columns whose products with all others are held at once
_PAIRS_IN_A_PASS = 1 << 19  # over a table that has to be read again


def correlations(source: Source, profiles: Sequence[Profile], x: Counts, y: Counts) -> Floats:
    """NaN where either column is not a number, or holds an infinity."""
    scales = np.array([_centre_and_scale(profile) for profile in profiles])
    usable = np.isfinite(scales[:, 0])
    result, width = np.full(len(x), np.nan), _BAND
    waiting = usable[x] & usable[y]
    if isinstance(parts := source.chunks, Parts):
        for pair in np.flatnonzero(waiting) if parts.correlations else ():
            names = frozenset((profiles[x[pair]].name, profiles[y[pair]].name))
            result[pair] = parts.correlations.get(names, np.nan)
        waiting &= np.isnan(result)
        width = max(width, _PAIRS_IN_A_PASS // len(profiles))
    band = np.where(waiting, x // width + 1, 0).astype(np.uint16)
    bands = np.flatnonzero(np.bincount(band)[1:]) + 1
    for number in source.workers.track("Correlating", bands.tolist(), len(bands)):
        pairs = np.flatnonzero(band == number)
        result[pairs] = _band(source, profiles, scales, x[pairs], y[pairs])
    return result


def _band(
    source: Source, profiles: Sequence[Profile], scales: Floats, x: Counts, y: Counts
) -> Floats:
    role = np.zeros(len(profiles), np.intp)
    role[y], role[x] = 1, 2
    order = np.argsort(-role, kind="stable")[: np.count_nonzero(role)]
    place = np.zeros(len(profiles), np.intp)
    place[order] = np.arange(len(order))
    names = [profiles[position].name for position in order]
    return pearson(*reduce(np.add, _sums(source, names, scales[order], place[x], place[y])))


def _sums(
    source: Source, names: list[str], scales: Floats, x: Counts, y: Counts
) -> Iterator[Floats]:
    if isinstance(source.chunks, Parts):
        yield from source.chunks.visit(
            lambda chunk: chunk_sums([column.values for column in chunk], scales, x, y),
            names,
            "Reading for correlations",
        )
        return
    for chunk in source.chunks():
        by_name = {column.name: column.values for column in chunk}
        yield from _slab_sums([by_name[name] for name in names], scales, x, y, source)


def _slab_sums(
    columns: list[Floats], scales: Floats, x: Counts, y: Counts, source: Source
) -> Iterator[Floats]:
    tasks = list(slabs(len(columns), len(columns[0])))
    threads = source.workers.threads if len(tasks) > 1 else 1
    return thread_map(lambda rows: pair_sums(columns, rows, scales, x, y), tasks, threads)


def _centre_and_scale(profile: Profile) -> tuple[float, float]:
    if profile.type not in ("numeric", "boolean"):
        return np.nan, np.nan
    low, high = profile.lows[0], profile.highs[-1]
    if np.isinf(low) or np.isinf(high):
        return np.nan, np.nan
    middle = profile.counts.cumsum().searchsorted(profile.counts.sum() / 2)
    return centre_and_scale(low, profile.lows[middle] / 2 + profile.highs[middle] / 2, high)
