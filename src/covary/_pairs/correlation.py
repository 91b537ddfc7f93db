"""Pearson's r of chosen pairs, each over its own complete rows, by matrix products."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from covary._table.parts import Parts
from covary._table.products import (
    centre_and_scale,
    chunk_sums,
    pair_sums,
    pearson,
    slabs,
    standardised,
)
from covary._table.profile import Profile
from covary._table.source import Source
from covary._threads import thread_map
from covary._types import Counts, Floats

_PAIRS_IN_A_BAND = 1 << 16  # A band is some columns, whose products with all others are held.
_PAIRS_IN_A_READING = 1 << 19
_FEWEST_IN_A_BAND = 32
_SMALL_TABLE = 1 << 22  # values, which are then standardised only once


def correlations(source: Source, profiles: Sequence[Profile], x: Counts, y: Counts) -> Floats:
    """NaN where either column is not a number, or holds an infinity."""
    scales = np.array([_centre_and_scale(profile) for profile in profiles])
    usable, names = np.isfinite(scales[:, 0]), [profile.name for profile in profiles]
    result, waiting, held = np.full(len(x), np.nan), usable[x] & usable[y], _PAIRS_IN_A_BAND
    if isinstance(parts := source.chunks, Parts):
        for pair in np.flatnonzero(waiting) if parts.correlations else ():
            result[pair] = parts.correlations.get(
                frozenset((names[x[pair]], names[y[pair]])), np.nan
            )
        waiting, held = waiting & np.isnan(result), _PAIRS_IN_A_READING
    band = (x // max(_FEWEST_IN_A_BAND, held // len(profiles)) + 1).astype(np.uint16) * waiting
    bands = [number for number in range(1, int(band.max(initial=0)) + 1) if number in band]
    if len(bands) > 1 and len(names) * profiles[0].rows <= _SMALL_TABLE:
        block = standardised([own.values for own in source.whole(names)], slice(None), scales)
        sums, threads = partial(_block_sums, block), source.workers.threads
    else:
        sums, threads = partial(_source_sums, source, names, scales), 1

    def fill(number: int) -> None:
        pairs = np.flatnonzero(band == number)
        result[pairs] = pearson(*sums(*_renumbered(x[pairs], y[pairs], len(names))))

    list(source.workers.track("Correlating", thread_map(fill, bands, threads), len(bands)))
    return result


def _renumbered(x: Counts, y: Counts, columns: int) -> tuple[Counts, Counts, Counts]:
    """The columns in use, those of x first, and the pairs as places among them."""
    role, place = np.zeros((2, columns), np.intp)
    role[y], role[x] = 1, 2
    used = np.argsort(-role, kind="stable")[: np.count_nonzero(role)]
    place[used] = np.arange(len(used))
    return used, place[x], place[y]


def _block_sums(block: Floats, used: Counts, x: Counts, y: Counts) -> Floats:
    return pair_sums(block[used], x, y)


def _source_sums(
    source: Source, names: Sequence[str], scales: Floats, used: Counts, x: Counts, y: Counts
) -> Floats:
    names, scales = [names[position] for position in used.tolist()], scales[used]
    if isinstance(source.chunks, Parts):
        found = source.chunks.visit(
            lambda chunk: chunk_sums([column.values for column in chunk], scales, x, y),
            names,
            "Reading for correlations",
        )
        return reduce(np.add, found)
    columns = [column.values for column in source.whole(names)]
    tasks = list(slabs(len(columns), len(columns[0])))
    threads = source.workers.threads if len(tasks) > 1 else 1
    found = thread_map(
        lambda rows: pair_sums(standardised(columns, rows, scales), x, y), tasks, threads
    )
    return reduce(np.add, found)


def _centre_and_scale(profile: Profile) -> tuple[float, float]:
    if profile.type not in ("numeric", "boolean"):
        return np.nan, np.nan
    low, high = profile.lows[0], profile.highs[-1]
    if np.isinf(low) or np.isinf(high):
        return np.nan, np.nan
    middle = profile.counts.cumsum().searchsorted(profile.counts.sum() / 2)
    return centre_and_scale(low, profile.lows[middle] / 2 + profile.highs[middle] / 2, high)
