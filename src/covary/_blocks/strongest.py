"""The scan of x's columns against y's: one p-value for the strongest pair, and the drivers."""

from dataclasses import dataclass, replace

import numpy as np

from covary._blocks.block import Block
from covary._blocks.points import Indices
from covary._blocks.ranks import Ranked
from covary._blocks.screen import promising_pairs
from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.tile import Findings, Tile
from covary._stats.corrections import adjust_sorted
from covary._stats.moments import Floats
from covary._table.classes import rank_classes
from covary._table.encode import CodedTable, encode
from covary._table.profile import Rules, profile_column
from covary._threads import thread_map

MOST_DRIVERS = 20
DRIVER_RATE = 0.05  # of false discoveries
_FEWEST_CANDIDATES = 5
_ALWAYS_TESTED = 36


@dataclass(frozen=True)
class RankedBlock:
    """A block's usable columns: the ranks of those that have an order, and the others."""

    block: Block
    ranked: Ranked
    ordered: Indices  # the block's column for each ranked one
    categorical: Indices

    @property
    def varying(self) -> Indices:
        return self.ordered.compress(self.ranked.peaks[0] > 0)

    @property
    def usable(self) -> Indices:
        return np.append(self.varying, self.categorical)


def strongest_pair(x: RankedBlock, y: RankedBlock, threads: int) -> tuple[float, Findings]:
    """The least p-value, corrected for the number of pairs, and the pairs that are discoveries.

    Pairs that the screen passes over still count in the correction, so it can only cost power.
    """
    pairs = len(x.usable) * len(y.usable)
    candidates = [_ordered_candidates(x, y), _grid(x.categorical, y.usable)]
    candidates.append(_grid(x.varying, y.categorical))
    i, j = np.concatenate(candidates, axis=1)
    findings = _test(x.block, y.block, i, j, threads)
    order = np.lexsort([-findings["strength"], findings["pvalue"]])
    rising = findings["pvalue"][order]
    adjusted = adjust_sorted(rising, pairs, "bh")
    kept = min(np.count_nonzero(adjusted <= DRIVER_RATE), MOST_DRIVERS)
    drivers = {key: values[order[:kept]] for key, values in findings.items()}
    return _sidak(rising[0], pairs), drivers | {"adjusted_pvalue": adjusted[:kept]}


def _sidak(least: float, tests: int) -> float:
    return 1.0 if least >= 1 else float(-np.expm1(tests * np.log1p(-least)))


def _grid(x: Indices, y: Indices) -> Indices:
    return np.array([np.repeat(x, len(y)), np.tile(y, len(x))])


def _ordered_candidates(x: RankedBlock, y: RankedBlock) -> Indices:
    n, pairs = len(x.block.values), len(x.varying) * len(y.varying)
    # With many rows, testing every pair costs little beside the other views.
    if pairs <= max(_ALWAYS_TESTED, min(n * n / 100, 10 * n)):
        return _grid(x.varying, y.varying)
    i, j, scores = promising_pairs(x.ranked, y.ranked, MOST_DRIVERS)
    hopeful = np.exp(-scores / 2) * pairs < 10 * DRIVER_RATE * np.arange(1, len(scores) + 1)
    count = max(_FEWEST_CANDIDATES, np.flatnonzero(hopeful).max(initial=0) + 1)
    varies = (x.ranked.peaks[0, i] > 0) & (y.ranked.peaks[0, j] > 0)
    found = np.array([x.ordered[i], y.ordered[j]])[:, varies][:, :count]
    return found if found.size else _grid(x.varying[:1], y.varying[:1])


def _test(x: Block, y: Block, i: Indices, j: Indices, threads: int) -> Findings:
    (xs, in_x), (ys, in_y) = np.unique(i, return_inverse=True), np.unique(j, return_inverse=True)
    own = [block.column(k) for block, used in ((x, xs), (y, ys)) for k in used.tolist()]
    # The two blocks may share names.
    columns = [replace(column, name=str(k)) for k, column in enumerate(own)]
    rules = Rules(rank_classes, keep={column.name for column in columns})
    profiles = [profile_column([column], rules) for column in columns]
    test = AdaptiveTest(CodedTable(profiles, [encode(columns, profiles, threads)]), alpha=0.0)
    step = test.tile_side**2
    tiles = [Tile(in_x[k : k + step], in_y[k : k + step] + len(xs)) for k in range(0, len(i), step)]
    parts = list(thread_map(test, tiles, threads if len(tiles) > 1 else 1))

    def joined(key: str, untested: float) -> Floats:
        values = np.concatenate([part[key] for part in parts])
        return np.where(np.isnan(values), untested, values)

    return {"x": i, "y": j, "strength": joined("strength", 0), "pvalue": joined("pvalue", 1)}
