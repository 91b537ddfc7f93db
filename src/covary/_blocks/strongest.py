"""The scan of x's columns against y's: one p-value for the strongest pair, and the drivers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covary._adjust.plan import TimeSeries, make_plan
from covary._adjust.reading import Method, Reading
from covary._adjust.recode import recode
from covary._blocks.points import Indices
from covary._blocks.ranks import RankedBlock
from covary._blocks.reading import BlockReading
from covary._blocks.screen import promising_pairs
from covary._pairs.tile import Findings, Note, Tile
from covary._stats.corrections import adjust_sorted
from covary._table.source import Source
from covary._threads import thread_map
from covary._types import Floats
from covary._workers import Workers

MOST_DRIVERS = 20
DRIVER_RATE = 0.05  # of false discoveries
_FEWEST_CANDIDATES = 5
_ALWAYS_TESTED = 36


class Strongest(NamedTuple):
    pvalue: float  # the least, corrected for the number of pairs; NaN if none could be tested
    drivers: Findings
    as_rows: float | None  # for series, the p-value if the rows were independent
    hindrance: Note | None


def strongest_pair(
    readings: Sequence[BlockReading], method: Method, time_series: TimeSeries, workers: Workers
) -> Strongest:
    """Each reading puts pairs forward, and the scan's test judges them on the first.

    Pairs that the screen passes over still count in the correction, so it can only cost power.
    """
    x, y = readings[0].sides
    pairs, width = len(x.usable) * len(y.usable), y.block.values.shape[1]
    candidates = [_ordered_candidates(*reading.sides) for reading in readings]
    candidates += [_grid(x.categorical, y.usable), _grid(x.varying, y.categorical)]
    i, j = np.divmod(np.unique([width, 1] @ np.concatenate(candidates, axis=1)), width)
    found = _test(readings[0], i, j, method, time_series, workers)
    order = np.lexsort([-found["strength"], found["pvalue"]])
    adjusted = adjust_sorted(np.nan_to_num(found["pvalue"][order], nan=1.0), pairs, "bh")
    kept = min(np.count_nonzero(adjusted <= DRIVER_RATE), MOST_DRIVERS)
    drivers = {key: found[key][order[:kept]] for key in ("x", "y", "strength", "pvalue")}
    as_rows = _sidak(found["plain_pvalue"], pairs) if "plain_pvalue" in found else None
    return Strongest(
        _sidak(found["pvalue"], pairs),
        drivers | {"adjusted_pvalue": adjusted[:kept]},
        as_rows,
        _hindrance(found),
    )


def _sidak(pvalues: Floats, tests: int) -> float:
    least = float(np.fmin.reduce(pvalues))
    return 1.0 if least >= 1 else float(-np.expm1(tests * np.log1p(-least)))


def _hindrance(found: Findings) -> Note | None:
    if (found["note"] == Note.POOR_FIT.code).any():
        return Note.POOR_FIT
    for note in Note.ROWS_USED_UP, Note.DETERMINED:
        if np.isnan(found["pvalue"]).all() and (found["note"] == note.code).any():
            return note
    return None


def _grid(x: Indices, y: Indices) -> Indices:
    return np.array([np.repeat(x, len(y)), np.tile(y, len(x))])


def _ordered_candidates(x: RankedBlock, y: RankedBlock) -> Indices:
    n, pairs = x.block.n, len(x.varying) * len(y.varying)
    # With many rows, testing every pair costs little beside the other views.
    if pairs <= max(_ALWAYS_TESTED, min(n * n / 100, 10 * n)):
        return _grid(x.varying, y.varying)
    i, j, scores = promising_pairs(x.ranked, y.ranked, MOST_DRIVERS)
    hopeful = np.exp(-scores / 2) * pairs < 10 * DRIVER_RATE * np.arange(1, len(scores) + 1)
    count = max(_FEWEST_CANDIDATES, np.flatnonzero(hopeful).max(initial=0) + 1)
    varies = (x.ranked.peaks[0, i] > 0) & (y.ranked.peaks[0, j] > 0)
    found = np.array([x.ordered[i], y.ordered[j]])[:, varies][:, :count]
    return found if found.size else _grid(x.varying[:1], y.varying[:1])


def _test(
    reading: BlockReading,
    i: Indices,
    j: Indices,
    method: Method,
    time_series: TimeSeries,
    workers: Workers,
) -> Findings:
    (xs, in_x), (ys, in_y) = np.unique(i, return_inverse=True), np.unique(j, return_inverse=True)
    x, y = reading.blocks
    own = [*map(x.column, xs.tolist()), *map(y.column, ys.tolist()), *reading.given]
    # The blocks may share names. A name may tell a calendar from a group, so it stays.
    by_name = {f"{c.name} #{k}": replace(c, name=f"{c.name} #{k}") for k, c in enumerate(own)}
    names, tested = list(by_name), list(by_name.values())[: len(xs) + len(ys)]
    source = Source("x and y", names, lambda: [tested], by_name.__getitem__, workers=workers)
    table = recode(tested, method.rules, workers.threads if x.n > 50_000 else 1)
    plan = make_plan(Reading(method, source, table), names[len(tested) :], time_series, None, True)
    test = plan.test(DRIVER_RATE, 0)
    starts = range(0, len(i), step := test.tile_side**2)
    tiles = [Tile(in_x[k : k + step], in_y[k : k + step] + len(xs), 0.0) for k in starts]
    parts = list(thread_map(test, tiles, workers.threads if len(tiles) > 1 else 1))
    return {"x": i, "y": j} | {key: np.concatenate([p[key] for p in parts]) for key in parts[0]}
