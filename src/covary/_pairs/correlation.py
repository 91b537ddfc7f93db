"""Pearson's r of chosen pairs, each over its own complete rows, by matrix products."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from covary._stats.moments import Floats
from covary._table.column import Column
from covary._table.profile import Profile
from covary._table.source import Source
from covary._table.tally import Counts
from covary._threads import thread_map

_BAND = 128  # columns whose products with all others are held at once
_SLAB = 1 << 19  # values standardised at once


def correlations(source: Source, profiles: Sequence[Profile], x: Counts, y: Counts) -> Floats:
    """NaN where either column is not a number, or holds an infinity."""
    scales = np.array([_centre_and_scale(profile) for profile in profiles])
    usable = np.isfinite(scales[:, 0])
    band = np.where(usable[x] & usable[y], x // _BAND + 1, 0).astype(np.uint16)
    result = np.full(len(x), np.nan)
    for pairs in np.split(band.argsort(kind="stable"), np.bincount(band).cumsum())[1:]:
        if len(pairs):
            result[pairs] = _band(source, profiles, scales, x[pairs], y[pairs])
    return result


def _band(
    source: Source, profiles: Sequence[Profile], scales: Floats, x: Counts, y: Counts
) -> Floats:
    role = np.zeros(len(profiles), np.intp)
    role[y], role[x] = 1, 2
    # The x columns come first, so that they are a slice of the stacked block.
    order = np.argsort(-role, kind="stable")[: np.count_nonzero(role)]
    place = np.zeros(len(profiles), np.intp)
    place[order] = np.arange(len(order))
    used, lead = [profiles[position] for position in order], int(np.sum(role == 2))
    x, y = place[x], place[y]
    scales = scales[order]
    gappy = any(profile.missing for profile in used)

    def slab_sums(slab: tuple[list[Column], slice]) -> Floats:
        columns, rows = slab
        block = np.stack([column.values[rows] for column in columns], dtype=np.float64)
        block -= scales[:, :1]
        block *= scales[:, 1:]
        return _gappy_sums(block, lead, x, y) if gappy else _plain_sums(block, lead, x, y)

    step = max(256, _SLAB // len(used))
    slabs = (
        ([by_name[profile.name] for profile in used], slice(start, start + step))
        for chunk in source.chunks()
        for by_name in [{column.name: column for column in chunk}]
        for start in range(0, len(chunk[0].values), step)
    )
    threads = source.workers.threads if used[0].rows > step else 1
    return _pearson(*reduce(np.add, thread_map(slab_sums, slabs, threads)))


def _centre_and_scale(profile: Profile) -> tuple[float, float]:
    """Near the median, so that an offset cancels exactly; and no square overflows."""
    if profile.type not in ("numeric", "boolean"):
        return np.nan, np.nan
    middle = profile.counts.cumsum().searchsorted(profile.counts.sum() / 2)
    width = float(profile.highs[-1]) / 2 - float(profile.lows[0]) / 2
    if not np.isfinite(width):
        return np.nan, np.nan
    return profile.lows[middle] / 2 + profile.highs[middle] / 2, 1 / max(width, 1e-300)


def _plain_sums(block: Floats, lead: int, x: Counts, y: Counts) -> Floats:
    totals, squares = block.sum(axis=1), np.einsum("ij,ij->i", block, block)
    # A matrix times its own transpose takes half the work.
    products = (block if 2 * lead > len(block) else block[:lead]) @ block.T
    n = np.full(len(x), block.shape[1])
    return np.stack([n, totals[x], totals[y], squares[x], squares[y], products[x, y]])


def _gappy_sums(block: Floats, lead: int, x: Counts, y: Counts) -> Floats:
    gaps = np.isnan(block)
    block[gaps] = 0
    present, squares = (~gaps).astype(np.float64), block * block
    factors = [(present, present), (block, present), (present, block)]
    factors += [(squares, present), (present, squares), (block, block)]
    return np.stack([(a[:lead] @ b.T)[x, y] for a, b in factors])


def _pearson(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    varies = (spread_x > 1e-13 * n * xx) & (spread_y > 1e-13 * n * yy)
    scale = np.sqrt(np.where(varies, spread_x, np.nan)) * np.sqrt(np.abs(spread_y))
    r: Floats = np.clip((n * xy - x * y) / scale, -1, 1)
    return r
